"""Spectra, Lyapunov exponents, normal modes, searches and periodic orbits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy
from numpy.typing import NDArray

from . import _core
from ._scene import Keys, Scene, SceneLike, dotted, toml
from ._table import Floats, Summarised, Table
from ._work import Work, notes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _table(names: list[str], rows: Floats, units: list[str] | None = None) -> "_core.Table":
    return {"names": names, "units": units or [], "rows": rows}


class Spectrum(Table):
    """The `amplitude` of a quantity at each `frequency`, in Hz.

    Attributes:
        peaks: The same columns for its peaks, the strongest first.
    """

    peaks: Table
    _label: str

    def plot(self, y: object = None, x: object = None, ax: "Axes | None" = None) -> "Axes":
        """Draws it on a logarithmic scale with its peaks marked, and returns the axes."""
        from ._plots import plot_spectrum

        return plot_spectrum(self, self.peaks, self._label, ax)

    def _summary(self) -> tuple[list[str], list[list[str]]]:
        return [f"{self.title}: {len(self.peaks)} peaks of {self._label}"], self.peaks._summary()[1]


def spectrum(scene: SceneLike, of: str, set: Keys = None) -> Spectrum:
    """The frequencies in one quantity of a run, such as `"theta0"` or `"y3 - y4"`."""
    checked, names = Scene(scene, set), ["frequency", "amplitude"]
    with Work() as work:
        label, points, peaks, remarks = _core.spectrum(checked._draft, of, work)
    own = Spectrum(_table(names, points, ["Hz", ""]), checked.title)
    own.peaks = Table(_table(names, peaks, ["Hz", ""]), checked.title)
    own.notes, own._label = notes_of(remarks), label
    return own


class Exponents(Table):
    """A row for each Lyapunov `exponent`, the largest first, with its `uncertainty`, in 1/s.

    Attributes:
        history: The `estimate` of the largest against `t`, the time run.
    """

    history: Table

    def plot(self, y: object = None, x: object = None, ax: "Axes | None" = None) -> "Axes":
        """Draws its history, and returns the axes."""
        return self.history.plot(ax=ax)

    def _headline(self) -> list[str]:
        return [f"{self.title}: the largest Lyapunov exponents, in 1/s"]


def lyapunov(scene: SceneLike, count: int | None = None, set: Keys = None) -> Exponents:
    """How quickly neighbouring motions part: the largest exponent, or so many of the largest."""
    checked = Scene(scene, set)
    with Work() as work:
        exponents, history, remarks = _core.lyapunov(checked._draft, _count(count, "count"), work)
    own = Exponents(_table(["exponent", "uncertainty"], exponents, ["1/s"] * 2), checked.title)
    own.history = Table(_table(["t", "estimate"], history, ["1/s"]), checked.title)
    own.notes = notes_of(remarks)
    return own


def _count(count: int | None, name: str) -> int | None:
    if count is not None and count < 1:
        raise ValueError(f"{name} must be at least 1")
    return count


class Modes(Table):
    """A row for each normal mode: `frequency` in Hz, `decay` in 1/s, and its shape by position.

    Attributes:
        equilibrium: The positions about which it moves.
        stable: Whether small motions stay small.
    """

    equilibrium: Floats
    stable: bool

    @property
    def shapes(self) -> Floats:
        """A row for each mode, and a column for each position."""
        return self.values[:, 2:]

    def plot(self, y: object = None, x: object = None, ax: "Axes | None" = None) -> "Axes":
        """Draws the shapes of the slowest modes, and returns the axes."""
        from ._plots import plot_modes

        return plot_modes(self, ax)

    def _headline(self) -> list[str]:
        kind = "an equilibrium" if self.stable else "an unstable equilibrium"
        return [f"{self.title}: {len(self)} modes about {kind}"]


def modes(scene: SceneLike, count: int | None = None, set: Keys = None) -> Modes:
    """The equilibrium nearest the start, and so many of its slowest normal modes.

    By default they are all of a small model's, and ten of a large one's.

    Raises:
        NotFoundError: If there is no equilibrium near the start.
    """
    checked = Scene(scene, set)
    with Work() as work:
        place, stable, rows, remarks = _core.modes(checked._draft, _count(count, "count"), work)
    own = Modes(_table(["frequency", "decay", *checked.names[: len(place)]], rows), checked.title)
    own.units |= {"frequency": "Hz", "decay": "1/s"}
    own.equilibrium, own.stable, own.notes = place, stable, notes_of(remarks)
    return own


def find(
    scene: SceneLike,
    keys: Mapping[str, tuple[float | str, float | str]],
    set: Keys = None,
    *,
    where: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    scan: int | None = None,
) -> Table:
    """Searches for values of keys, and returns a row for each solution.

    The columns are the keys and, for an extreme, its `value`.

    Args:
        keys: The range of each, as `{"model.damping": (0, 1)}`. A condition takes only one.
        where: Finds every value at which this holds at the run's end, as `"x == 50"`.
        maximize, minimize: Finds the values at which this is greatest or least at the run's end.
        scan: The runs of the first scan. More find narrower features.

    Raises:
        NotFoundError: If there is no solution in the range.
    """
    goals = [own for own in [(where, 0), (maximize, 1), (minimize, -1)] if own[0] is not None]
    if len(goals) != 1:
        raise ValueError("give one of where, maximize and minimize")
    if any(numpy.shape(ends) != (2,) for ends in keys.values()):
        raise ValueError("each key needs a range, as in {'model.damping': (0, 1)}")
    checked, (text, sense) = Scene(scene, set), goals[0]
    ranges = [[dotted(key), toml(low, key), toml(high, key)] for key, (low, high) in keys.items()]
    with Work() as work:
        goal = (str(text), sense)
        rows, remarks = _core.find(checked._draft, ranges, goal, _count(scan, "scan"), work)
    own = Table(_table([*keys, *(["value"] if sense else [])], rows), checked.title)
    own.notes = notes_of(remarks)
    return own


@dataclass(repr=False, eq=False)
class Orbit(Summarised):
    """A motion that repeats.

    Attributes:
        names: Those of the state.
        state: A point of it.
        period: In seconds.
        multipliers: Floquet's, the largest first.
        stability: `"stable"`, `"neutral"` or `"unstable"`.
        scene: One that starts on it, if the scene's keys can say so. `run` draws it.
    """

    names: list[str]
    state: Floats
    period: float
    multipliers: NDArray[numpy.complex128]
    stability: str
    scene: Scene | None
    notes: tuple[str, ...] = ()

    def _summary(self) -> tuple[list[str], list[list[str]]]:
        lines = [
            f"An orbit of period {self.period:.9g} s, which is {self.stability}",
            "multipliers: " + ", ".join(f"{own:.6g}" for own in self.multipliers[:12]),
        ]
        return lines, [self.names[:9], [f"{own:.9g}" for own in self.state[:9]]]


def orbit(scene: SceneLike, period: float | None = None, set: Keys = None) -> Orbit:
    """The periodic orbit nearest the start, stable or not.

    Args:
        period: The drive's or a multiple of it; or a guess, if the equations lack `t`.

    Raises:
        NotFoundError: If none is found.
    """
    checked = Scene(scene, set)
    with Work() as work:
        own = _core.orbit(checked._draft, period, work)
    return Orbit(
        checked.names,
        own["state"],
        own["period"],
        own["multipliers"].view(complex),
        own["stability"],
        None if own["draft"] is None else Scene(own["draft"]),
        notes_of(own["remarks"]),
    )
