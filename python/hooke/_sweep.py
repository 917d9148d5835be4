"""Ensembles: one scene with some of its numbers varied."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy
from numpy.typing import ArrayLike

from . import _core
from ._cluster import Executor, spread
from ._data import Data, name_and_text
from ._errors import SceneError
from ._scene import Keys, SceneLike, dotted, draft_of, source_of
from ._table import Table
from ._work import PathLike, Work, notes_of, saving, warn

Vary: TypeAlias = Mapping[str, ArrayLike] | None
Carry: TypeAlias = bool | Literal["and back"]

_STATUSES = ["finished", "stopped", "failed"]
_WAYS = {False: 0, True: 1, "and back": 2}
_SIGNS = {"rising": 1, "falling": -1, "both": 0}


@dataclass(frozen=True)
class Plan:
    """What the members are, beside their scene's keys, and what they record."""

    members: tuple[str, str] | None = None
    ways: int = 0
    section: tuple[str, int, str, float | None] | None = None
    is_over_time: bool = False


class _Members(Table):
    measures: list[str]

    def _usual(self) -> list[str]:
        has_stops = "stopped" in self["status"]
        return self.measures[:1] or (["t"] if has_stops else super()._usual())

    def _headline(self) -> list[str]:
        counts = ", ".join(f"{n} {word}" for word, n in Counter(self["status"].tolist()).items())
        return [f"{self.title}: {len(self)} members; {counts}"]


def _gather(
    draft: _core.Draft,
    vary: Vary,
    plan: Plan,
    executor: Executor | None,
    chunk: int | None,
    file: tuple[str, float, bool] | None,
) -> tuple["_core.Table", _core.Members, tuple[str, ...]]:
    for key, given in (vary or {}).items():
        key, values = dotted(key), numpy.asarray(given)
        if values.ndim != 1 or values.dtype.kind not in "iuf":
            raise SceneError(f"vary must give {key} a list of real numbers", key)
        draft = draft.varying(key, values.astype(float))
    members = _core.Members(draft, plan, None, file)
    if not members.keys() and plan.section is None:
        raise SceneError("the scene varies nothing; give vary, members, or a [[vary]] table")
    with Work() as work:
        if executor is None:
            members.run(work)
        else:
            spread(members, source_of(draft), plan, executor, chunk, work)
        table, remarks = members.finish(work)
    return table, members, notes_of(remarks)


def _ways(carry: Carry) -> int:
    if carry not in _WAYS:
        raise ValueError(f'carry must be True, False or "and back", not {carry!r}')
    return _WAYS[carry]


def _listed(members: Data | None) -> tuple[str, str] | None:
    return None if members is None else name_and_text(members, "members")


def sweep(
    scene: SceneLike,
    vary: Vary = None,
    set: Keys = None,
    *,
    members: Data | None = None,
    carry: Carry = False,
    executor: Executor | None = None,
    chunk: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = 60,
    resume: bool = False,
) -> Table:
    """Runs every member of an ensemble, and returns a row for each.

    The columns are the varied keys, `status`, `t`, the last state, the energy and the measures. A
    member that fails spoils no other: it has the status `"failed"`, and one warning sums them up.

    Args:
        scene: A built-in scene's name, a path, TOML text, a dict or a `Scene`.
        vary: The values of each key. They multiply, with each other and with the scene's own
            `[[vary]]` tables, and the last varies fastest.
        set: Keys to change.
        members: A table whose headers are keys, with a member in each row: a dict of arrays, a
            data frame or a CSV file.
        carry: Whether each member along the last key starts from the last state of the one
            before. With `"and back"` the sweep then returns through that key's values.
        executor: A Dask client or a `concurrent.futures.Executor`, to run the members in chunks,
            each on one thread. The bits are those of one machine.
        chunk: The members in one. By default they make up to 512 chunks, each large enough to
            fill the SIMD lanes.
        checkpoint: A file for the work in progress, with its rows. It is written every
            `checkpoint_every` seconds, on Ctrl-C and at the end.
        resume: Whether to go on from that file, if it is there.

    Raises:
        SceneError: If the scene is wrong, or no member is possible.
        CheckpointError: If the checkpoint is damaged, or is of other work.
    """
    plan, file = Plan(_listed(members), _ways(carry)), saving(checkpoint, checkpoint_every, resume)
    rows, own, notes = _gather(draft_of(scene, set), vary, plan, executor, chunk, file)
    table = _Members(rows, own.title(), {"status": _STATUSES}, own.keys())
    table.notes, table.measures = notes, own.measures()
    return table


def over_time(
    scene: SceneLike,
    vary: Vary = None,
    set: Keys = None,
    *,
    members: Data | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = 60,
    resume: bool = False,
) -> Table:
    """The mean and the spread of an ensemble's members, at each time of `run.sample`.

    The columns are `t`, `members`, and `NAME_mean` and `NAME_deviation` for each of a run's. The
    arguments mean what they do in `sweep`. It runs on one machine, and takes no `executor`.
    """
    plan = Plan(_listed(members), is_over_time=True)
    file = saving(checkpoint, checkpoint_every, resume)
    rows, own, notes = _gather(draft_of(scene, set), vary, plan, None, None, file)
    table = Table(rows, own.title())
    table.notes = notes
    return table


class _Points(Table):
    quantities: list[str]
    _is_scattered = True

    def _usual(self) -> list[str]:
        return self.quantities[:2][-1:]

    def _across(self) -> list[str]:
        return self.quantities[:1] if self.quantities[1:] else self._varied[-1:] or ["t"]


def section(
    scene: SceneLike,
    when: str,
    of: str | Sequence[str],
    vary: Vary = None,
    set: Keys = None,
    *,
    direction: Literal["rising", "falling", "both"] = "rising",
    after: float | None = None,
    carry: Carry = False,
    executor: Executor | None = None,
    chunk: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = 60,
    resume: bool = False,
) -> Table:
    """The points of a Poincaré section or a bifurcation diagram, for every member.

    The columns are the varied keys, `t` and the quantities. Other arguments are those of `sweep`.

    Args:
        when: There is a point where this quantity crosses zero, as `"sin(2*pi*t)"`.
        of: The quantities of a point.
        direction: Which crossings count.
        after: The time from which they count.
    """
    if direction not in _SIGNS:
        raise ValueError(f'direction must be "rising", "falling" or "both", not {direction!r}')
    quantities = of if isinstance(of, str) else ",".join(of)
    plan = Plan(ways=_ways(carry), section=(when, _SIGNS[direction], quantities, after))
    file = saving(checkpoint, checkpoint_every, resume)
    rows, own, notes = _gather(draft_of(scene, set), vary, plan, executor, chunk, file)
    table = _Points(rows, own.title(), varied=own.keys())
    table.notes, table.quantities = notes, table.columns[len(own.keys()) + 1 :]
    if not len(table):
        warn("there are no points; check `when` and `direction`, or lengthen run.duration")
    return table
