"""A quantity as sound."""

import base64
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from . import _core
from ._scene import Keys, Scene, SceneLike
from ._table import Floats
from ._work import Work, notes_of


@dataclass(repr=False, eq=False)
class Sound:
    """One channel of sound. In a notebook it shows as a player.

    Attributes:
        samples: The largest is ±0.9.
        rate: The samples in a second.
        wav: The bytes of a WAV file, with 16 bits to a sample.
    """

    samples: Floats
    rate: int
    wav: bytes
    notes: tuple[str, ...] = ()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it as a WAV file."""
        Path(path).write_bytes(self.wav)

    def __repr__(self) -> str:
        return f"{len(self.samples) / self.rate:.3g} s of sound"

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.wav).decode()
        return f'<audio controls src="data:audio/wav;base64,{data}"></audio>'


def sound(scene: SceneLike, of: str, speed: float = 1, set: Keys = None) -> Sound:
    """One quantity of a run, such as `"y0"`, as sound that is free of aliases.

    Args:
        speed: Simulated seconds for each one of sound. It multiplies the pitch.
    """
    with Work() as work:
        samples, rate, wav, remarks = _core.sound(Scene(scene, set)._draft, of, speed, work)
    return Sound(samples, rate, wav, notes_of(remarks))
