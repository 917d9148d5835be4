"""Spreading a sweep's members over an executor's workers."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

import numpy

from . import _core
from ._table import Floats
from ._work import Work

# Enough to even out a few hundred workers, and few enough for any scheduler.
_MOST_CHUNKS = 512
_BETWEEN_LOOKS = 0.01


class Executor(Protocol):
    """A Dask client or a `concurrent.futures.Executor`."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


def run_chunk(
    source: tuple[str, str, str], plan: Any, part: tuple[int, int]
) -> tuple[Floats, bytes]:
    """It depends on its arguments alone, so a scheduler may run it again after losing a worker."""
    members = _core.Members(_core.Draft(*source), plan, part, None)
    members.run(Work(threads=1, is_quiet=True))
    return members.take_part()


def spread(
    members: _core.Members,
    source: tuple[str, str, str],
    plan: Any,
    executor: Executor,
    chunk: int | None,
    work: Work,
) -> None:
    """Runs the members that are left, and gathers them in order."""
    if not hasattr(executor, "submit"):
        raise TypeError("executor must be a Dask client or a concurrent.futures.Executor")
    if chunk is not None and chunk < 1:
        raise ValueError("chunk must be at least 1")
    first, end, least = members.left()
    if plan.ways and first % least:
        # Only this process has the state that the chain has come to.
        members.run(work)
        return
    unit = least if plan.ways or chunk is None else 1
    size = unit * -(-(chunk or -(-end // _MOST_CHUNKS) or 1) // unit)
    parts = [(start, min(start + size, end)) for start in range(first, end, size)]
    waiting: deque[tuple[int, Any]] = deque()
    try:
        for part in parts:
            waiting.append((part[1], executor.submit(run_chunk, source, plan, part)))
        while waiting:
            stop, future = waiting[0]
            while not future.done():
                time.sleep(_BETWEEN_LOOKS)
                work.report(1 - size * sum(not own.done() for _, own in waiting) / end)
            rows, course = future.result()
            # An array from the network may not be aligned.
            members.append(stop, numpy.array(rows), course)
            waiting.popleft()
    finally:
        for _, future in waiting:
            future.cancel()
        members.save()
