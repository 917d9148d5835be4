"""Tables that users give, as the text that the library reads."""

import csv
import io
import os
from typing import Any, Protocol, TypeAlias

import numpy

from . import _core
from ._work import PathLike


class Columns(Protocol):
    """A dict of arrays, a data frame or a `Table`."""

    def keys(self) -> Any: ...

    def __getitem__(self, name: str, /) -> Any: ...


# NumPy's and pandas's.
_MISSING = ("nan", "<NA>")

Data: TypeAlias = PathLike | Columns


def _in_seconds(column: Any) -> Any:
    """Dates count from the first of them."""
    if column.dtype.kind == "M":
        column = column - column[~numpy.isnat(column)][:1]
    return column / numpy.timedelta64(1, "s") if column.dtype.kind == "m" else column


def name_and_text(data: Data, name: str, wanted: list[str] | None = None) -> tuple[str, str]:
    """`name` is what errors call columns. Those that are not `wanted` may hold anything."""
    if isinstance(data, str | os.PathLike):
        try:
            return os.fspath(data), _core.read_text(data)
        except OSError as error:
            raise type(error)(f"cannot read {os.fspath(data)}: {error}") from None
    if not hasattr(data, "keys"):
        raise TypeError(f"{name} must be a path, a dict of arrays or a data frame")
    keys = {str(key): key for key in list(data.keys())}
    headers = list(keys if wanted is None or set(wanted) - set(keys) else dict.fromkeys(wanted))
    columns = [_in_seconds(numpy.ravel(data[keys[header]])).tolist() for header in headers]
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"{a} has {len(b)}" for a, b in zip(headers, columns, strict=True))
        raise ValueError(f"the columns of {name} must have one length, and {lengths}")
    text = io.StringIO()
    rows = zip(
        *(["" if own is None or str(own) in _MISSING else own for own in each] for each in columns),
        strict=True,
    )
    csv.writer(text).writerows([headers, *rows])
    return name, text.getvalue()
