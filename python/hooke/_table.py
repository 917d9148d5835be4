"""Results as columns, and their summaries."""

import difflib
import html
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

    from . import _core

Floats: TypeAlias = NDArray[numpy.float64]

_MOST_SHOWN = 9


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else ""
    return ", ".join(names[:_MOST_SHOWN]) + more


class Summarised:
    """A result that shows itself as some lines and a table, in a terminal or a notebook."""

    notes: tuple[str, ...] = ()
    """What a user may not expect. Warnings are Python's own."""

    def _summary(self) -> tuple[list[str], list[list[str]]]:
        """The lines, and the table's header and rows."""
        raise NotImplementedError

    def __repr__(self) -> str:
        lines, rows = self._summary()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([*lines, *table, *(f"note: {own}" for own in self.notes)])

    def _repr_html_(self) -> str:
        def tags(name: str, texts: Sequence[str]) -> str:
            return "".join(f"<{name}>{html.escape(own)}</{name}>" for own in texts)

        lines, rows = self._summary()
        table = "".join(f"<tr>{tags('td' if k else 'th', own)}</tr>" for k, own in enumerate(rows))
        notes = tags("div", [f"Note: {own}" for own in self.notes])
        return f"{tags('b', lines[:1])}{tags('div', lines[1:])}<table>{table}</table>{notes}"


class Table(Summarised):
    """Rows of numbers under named columns. `table["theta0"]` is a view of one, as an array.

    Attributes:
        columns: The names.
        values: All the numbers, with a row for each row. A word has its number here.
        units: Each column's, where it has one.
        title: That of its scene.
    """

    _is_scattered = False

    def __init__(
        self,
        table: "_core.Table",
        title: str = "",
        words: Mapping[str, Sequence[str]] | None = None,
        varied: Sequence[str] = (),
    ) -> None:
        self.columns = table["names"]
        self.values: Floats = table["rows"].reshape(-1, max(len(self.columns), 1))
        last = zip(reversed(self.columns), reversed(table["units"]), strict=False)
        self.units = {"t": "s"} | {name: unit for name, unit in last if unit}
        self.title = title
        self._words = dict(words or {})
        self._varied = list(varied)
        self._places = {name: k for k, name in reversed(list(enumerate(self.columns)))}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._places:
            near = difflib.get_close_matches(str(name), self.columns[:10_000], 1)
            hint = f"Did you mean {near[0]}?" if near else f"It has {listed(self.columns)}."
            raise KeyError(f"there is no column {name}. {hint}")
        column = self.values[:, self._places[name]]
        if name in self._words:
            return numpy.take(numpy.array(self._words[name], dtype=str), column.astype(int))
        return column

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.values.astype(dtype or float, copy=bool(copy))

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        """The count of rows."""
        return len(self.values)

    def keys(self) -> list[str]:
        """The columns' names, so that `dict(table)` has each column."""
        return self.columns

    @property
    def t(self) -> Floats:
        """The column of the time."""
        return self["t"]

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with the same columns."""
        import pandas

        frame = pandas.DataFrame(self.values, columns=self.columns)
        return frame.assign(**{name: self[name] for name in self._words if name in self})

    def plot(
        self, y: str | Sequence[str] | None = None, x: str | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draws columns against another with Matplotlib, and returns the axes.

        Args:
            y: One name or several. By default they are the measures, or the first of the state.
            x: By default it is the varied key, or else the time. A sweep over a grid of two keys
                is then drawn as a map.
            ax: Axes to draw on, in place of a new figure's.
        """
        from ._plots import plot_table

        upward = [y] if isinstance(y, str) else list(y or self._usual())
        return plot_table(self, upward, [x] if x else self._across(), ax)

    def _usual(self) -> list[str]:
        skipped = {"t", "members", *self._words, *self._across()}
        return [name for name in self.columns if name not in skipped][:1] or ["t"]

    def _across(self) -> list[str]:
        return self._varied or self.columns[:1]

    def _headline(self) -> list[str]:
        return [f"{self.title}: {len(self)} rows" if self.title else f"{len(self)} rows"]

    def _summary(self) -> tuple[list[str], list[list[str]]]:
        def cell(name: str, row: int) -> str:
            value = self.values[row, self._places[name]]
            return self._words[name][int(value)] if name in self._words else f"{value:.6g}"

        names, count = self.columns[:_MOST_SHOWN], len(self)
        more = [f"and {len(self.columns) - len(names)} more"] if self.columns != names else []
        shown = range(count) if count <= _MOST_SHOWN else [0, 1, 2, count - 2, count - 1]
        rows = [[cell(name, row) for name in names] + ["…"] * len(more) for row in shown]
        if count > _MOST_SHOWN:
            rows.insert(3, ["…"] * len(rows[0]))
        return self._headline(), [names + more, *rows]
