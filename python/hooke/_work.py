"""What all long work shares: threads, progress, checkpoints and warnings."""

import os
import sys
import time
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import HookeWarning

if TYPE_CHECKING:
    from ._core import Remarks

PathLike: TypeAlias = str | os.PathLike[str]

# Work that ends sooner shows no bar.
_DELAY = 0.5
_BETWEEN_BARS = 0.2
_WIDTH = 30
_MOST_THREADS = 1024


@dataclass(slots=True)
class Options:
    """Settings for all the work of this process, as `hooke.options`.

    Attributes:
        threads: How many to use. `None` is all cores. Results are the same for any number.
        progress: Whether long work shows a bar. `None` shows it in a terminal or a notebook.
    """

    threads: int | None = None
    progress: bool | None = None


options = Options()


class Work:
    """The threads and the progress bar of one call. Leaving it takes the bar away."""

    def __init__(self, threads: int | None = None, is_quiet: bool = False) -> None:
        threads = options.threads if threads is None else threads
        if threads is not None and not 1 <= threads <= _MOST_THREADS:
            raise ValueError(f"hooke.options.threads must be from 1 to {_MOST_THREADS}, or None")
        self.threads = threads or 0
        self._is_quiet = is_quiet
        self._due = time.monotonic() + _DELAY
        self._first: tuple[float, float] | None = None
        self._shown = 0

    def report(self, share: float) -> None:
        now = time.monotonic()
        # A resumed run does not begin at zero.
        since, first = self._first = self._first or (now, share)
        if now < self._due or self._is_quiet or not _shows_progress():
            return
        self._due = now + _BETWEEN_BARS
        share = min(share, 1.0) if share > 0 else 0.0
        line = f"[{'#' * round(_WIDTH * share):{_WIDTH}}] {share:4.0%}"
        if share > first:
            line += f", {(now - since) * (1 - share) / (share - first):.0f} s left"
        self._shown = max(self._shown, len(line))
        print(f"\r{line:{self._shown}}", end="", file=self._stream(), flush=True)

    @staticmethod
    def _stream() -> Any:
        # A notebook shows standard error in red.
        return sys.stdout if "ipykernel" in sys.modules else sys.stderr

    def __enter__(self) -> "Work":  # noqa: PYI034 - Python 3.10 has no `Self`
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print(f"\r{'':{self._shown}}\r", end="", file=self._stream(), flush=True)


def _shows_progress() -> bool:
    if options.progress is not None:
        return options.progress
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def saving(path: PathLike | None, every: float, resume: bool) -> tuple[str, float, bool] | None:
    if path is None and resume:
        raise ValueError("resume needs a checkpoint: give its path")
    if not every >= 0:
        raise ValueError("checkpoint_every must be a number of seconds, and not negative")
    return None if path is None else (os.fspath(path), every, resume)


def warn(message: str, category: type[Warning] = HookeWarning) -> None:
    """From the line that called into this package."""
    frame, level = sys._getframe(1), 2
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def notes_of(remarks: "Remarks") -> tuple[str, ...]:
    """Issues the warnings."""
    for warning in dict.fromkeys(remarks["warnings"]):
        warn(warning)
    return tuple(dict.fromkeys(remarks["notes"]))
