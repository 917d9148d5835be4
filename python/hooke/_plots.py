"""Figures, with Matplotlib."""

from collections.abc import Mapping

import numpy
from matplotlib import pyplot
from matplotlib.axes import Axes

from ._table import Floats, Table

_MOST_MODES = 4
_MOST_PEAKS = 5
# A curve of more points shows no marks, and more positions are not named.
_FEW = 30


def plain(text: str) -> str:
    """Matplotlib would read a pair of dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _axes(ax: Axes | None, title: str) -> Axes:
    if ax is None:
        ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]
        ax.set_title(plain(title))
    return ax


def _label(table: Table, names: list[str]) -> str:
    short = [own.removeprefix("model.").removeprefix("parameters.") for own in names]
    units = {table.units.get(name) for name in names}
    unit = units.pop() if len(units) == 1 else None
    return plain(", ".join(short) + (f" ({unit})" if unit else ""))


def plot_table(table: Table, upward: list[str], across: list[str], ax: Axes | None) -> Axes:
    columns, xs = [table[name] for name in upward], [table[name] for name in across]
    ax = _axes(ax, table.title)
    if len(across) == 2 and len(upward) == 1 and _plot_map(table, upward[0], across, ax):
        return ax
    x = xs[-1]
    steps = numpy.diff(x)
    is_curve = not table._varied or (steps > 0).all() or (steps < 0).all()
    for name, y in zip(upward, columns, strict=True):
        if table._is_scattered or not is_curve:
            size = float(numpy.clip(100 / numpy.sqrt(len(x) + 1), 0.5, 5))
            ax.plot(x, y, ".", markersize=size, markeredgewidth=0, label=plain(name))
            continue
        (line,) = ax.plot(x, y, marker="o" if len(x) <= _FEW else None, label=plain(name))
        deviation = name.removesuffix("_mean") + "_deviation"
        if name.endswith("_mean") and deviation in table:
            low, high = y - table[deviation], y + table[deviation]
            ax.fill_between(x, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    ax.set(xlabel=_label(table, across[-1:]), ylabel=_label(table, upward))
    if len(upward) > 1:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _plot_map(table: Table, name: str, keys: list[str], ax: Axes) -> bool:
    """Returns false if the members lie on no grid."""
    (x, columns), (y, rows) = (numpy.unique(table[key], return_inverse=True) for key in keys)
    if len(x) * len(y) != len(table) or min(len(x), len(y)) < 2:
        return False
    cells = numpy.full((len(y), len(x)), numpy.nan)
    cells[rows, columns] = numpy.where(table["status"] == "failed", numpy.nan, table[name])
    mesh = ax.pcolormesh(x, y, cells, shading="nearest", rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=_label(table, [name]))
    ax.set(xlabel=_label(table, keys[:1]), ylabel=_label(table, keys[1:]))
    return True


def plot_spectrum(table: Table, peaks: Table, label: str, ax: Axes | None) -> Axes:
    ax = _axes(ax, table.title)
    strongest = peaks.values[:_MOST_PEAKS]
    ax.semilogy(table["frequency"], table["amplitude"])
    for frequency, amplitude in strongest:
        ax.annotate(
            f"{frequency:.4g}",
            (frequency, amplitude),
            (0, 3),
            textcoords="offset points",
            ha="center",
        )
    if len(strongest):
        ax.set_xlim(0, min(2 * strongest[:, 0].max(), table["frequency"][-1]))
        ax.set_ylim(1e-3 * strongest[:, 1].min(), 3 * strongest[:, 1].max())
    ax.set(xlabel="frequency (Hz)", ylabel=plain(f"amplitude of {label}"))
    return ax


def plot_modes(table: Table, ax: Axes | None) -> Axes:
    ax, names = _axes(ax, table.title), table.columns[2:]
    for frequency, _, *shape in table.values[:_MOST_MODES]:
        ax.plot(shape, marker="o" if len(names) <= _FEW else None, label=f"{frequency:.5g} Hz")
    if len(names) <= _FEW // 3:
        ax.set_xticks(range(len(names)), names)
    ax.set(xlabel="position", ylabel="shape")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def plot_fit(
    title: str,
    times: Floats,
    data: Mapping[str, Floats],
    curves: Mapping[str, Floats],
    residuals: Mapping[str, Floats],
    ax: Axes | None,
) -> Axes:
    below = None
    if ax is None:
        figure = pyplot.figure(figsize=(7, 5), layout="constrained")
        ax, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        ax.set_title(plain(title))
    for name, values in data.items():
        (points,) = ax.plot(times, values, ".", markersize=3, label=plain(f"{name}, data"))
        color = points.get_color() if len(data) > 1 else None
        ax.plot(*curves[name].T, color=color, linewidth=1.2, label=plain(f"{name}, fit"))
        if below is not None:
            below.plot(times, residuals[name], ".", markersize=3, color=points.get_color())
            below.set_ylabel("data − fit")
    ax.set_ylabel(plain(", ".join(data)))
    (below or ax).set_xlabel("t (s)")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
