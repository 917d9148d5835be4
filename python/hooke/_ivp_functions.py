"""The functions given to `solve_ivp`, in the form that the compiled solver calls.

That knows only real states. A complex component is two, and its Jacobian's entry a block of four.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import NDArray

from ._core import Traced
from ._table import Floats
from ._trace import TooLarge, trace

# A trace of so many operations takes less than a short call of SciPy's. A larger one waits until
# the solving has proved long, and past the second number NumPy's own loops are as fast.
_OPERATIONS_AT_ONCE = 1500
_MOST_OPERATIONS = 20_000
_OPERATIONS_FOR_A_COMPONENT = 4

_Entries = tuple[NDArray[numpy.uintp], NDArray[numpy.uintp], Floats]


@dataclass
class Function:
    """`call(t, y, *args)` is used unless it is traced. `convert` reads any unusual answer."""

    call: Callable[..., Any]
    args: tuple[Any, ...]
    convert: Callable[[Any], Any]
    traced: Traced | None = None


class Functions:
    """For one problem.

    Attributes:
        fallback: Why its rates are not traced.
        trace_later: Tries again, if that is for their size.
    """

    def __init__(self, t0: float, start: NDArray[Any], args: tuple[Any, ...]) -> None:
        self._t0, self._start, self._args = t0, start, args
        self._count, self._is_complex = len(start), start.dtype.kind == "c"
        self.fallback = "there is nothing to solve"
        self.trace_later: Callable[[], Traced | None] | None = None

    def _trace(self, function: Any, shape: tuple[int, ...], budget: int) -> Traced | Exception:
        if self._is_complex:
            return TypeError("the state is complex")
        if self._count * _OPERATIONS_FOR_A_COMPONENT > budget:
            return TooLarge("it has too many operations")
        try:
            return trace(function, self._args, self._t0, self._start, shape, budget)
        except Exception as error:  # noqa: BLE001 - a true fault comes again in the plain call
            return error

    def _function(self, given: Any, convert: Any, traced: object) -> Function:
        call = given
        if self._is_complex:

            def call(t: float, y: Floats, *args: Any) -> Any:
                return given(t, y.view(complex), *args)

        return Function(call, self._args, convert, traced if isinstance(traced, Traced) else None)

    def _as_rates(self, answer: Any) -> Floats:
        rates = numpy.empty_like(self._start)
        try:
            rates[:] = numpy.asarray(answer, self._start.dtype)
        except ValueError as error:
            raise ValueError(
                f"`fun` must give one rate for each of `y0`'s {self._count}: {error}"
            ) from None
        if answer is None:
            raise TypeError("`fun` gave None; it must return the rates")
        return rates.view(float)

    def rates(self, fun: Callable[..., Any], is_vectorized: bool) -> Function:
        def on_a_column(t: float, y: Any, *args: Any) -> Any:
            return numpy.ravel(fun(t, y[:, None], *args))

        def attempt(budget: int) -> Traced | None:
            own = self._trace(single, (self._count,), budget)
            if isinstance(own, Traced):
                return own
            self.fallback = str(own)
            self.trace_later = (
                (lambda: attempt(_MOST_OPERATIONS)) if isinstance(own, TooLarge) else None
            )
            return None

        single = on_a_column if is_vectorized else fun
        own = self._function(single, self._as_rates, attempt(_OPERATIONS_AT_ONCE))
        if self._is_complex:
            # An answer of floats would be taken for real and imaginary parts.
            call = own.call
            own.call = lambda *args: self._as_rates(call(*args))
        return own

    def trace_all_or_none(
        self, rates: Function, events: list[Function], jac: Function | None
    ) -> None:
        """One that is called in Python may change what a trace has taken for a constant."""
        if not all(own.traced for own in events) and (rates.traced or self.trace_later):
            self.fallback = "an event cannot be traced, and may change what `fun` reads"
            rates.traced = self.trace_later = None
        if rates.traced is None:
            for own in events if jac is None else [*events, jac]:
                own.traced = None

    def many_rates(self, fun: Callable[..., Any]) -> Function:
        """For states that lie one after another."""

        def call(t: float, states: Any, *args: Any) -> Floats:
            columns = states.reshape(-1, self._count).T
            rates = numpy.empty_like(columns, order="F")
            rates[...] = numpy.asarray(fun(t, columns, *args), rates.dtype)
            return numpy.asarray(rates.T.ravel().view(float))

        return self._function(call, numpy.ascontiguousarray, None)

    def event(self, condition: Callable[..., Any]) -> Function:
        def convert(answer: Any) -> Floats:
            return numpy.array([float(numpy.asarray(answer).item())])

        traced = self._trace(condition, (), _OPERATIONS_AT_ONCE)
        return self._function(condition, convert, traced)

    def _entries(self, matrix: Any, name: str) -> tuple[Any, Any, Any]:
        matrix = matrix.tocoo() if hasattr(matrix, "tocoo") else numpy.asarray(matrix)
        if matrix.shape != (wanted := (self._count, self._count)):
            raise ValueError(
                f"`{name}` is expected to have shape {wanted}, but actually has {matrix.shape}."
            )
        if hasattr(matrix, "tocoo"):
            return matrix.row, matrix.col, matrix.data
        rows, columns = matrix.nonzero()
        return rows, columns, matrix[rows, columns]

    def _as_real(self, rows: Any, columns: Any, values: Any) -> _Entries:
        if self._is_complex:
            rows = numpy.concatenate([2 * rows + k for k in (0, 0, 1, 1)])
            columns = numpy.concatenate([2 * columns + k for k in (0, 1, 0, 1)])
            values = numpy.concatenate([values.real, -values.imag, values.imag, values.real])
        return rows.astype(numpy.uintp), columns.astype(numpy.uintp), values.astype(float)

    def _places(self, rows: Any, columns: Any) -> tuple[list[int], list[int]]:
        rows, columns, _ = self._as_real(rows, columns, numpy.ones(len(rows)))
        return rows.tolist(), columns.tolist()

    def sparsity(self, pattern: Any) -> tuple[list[int], list[int]]:
        return self._places(*self._entries(pattern, "jac_sparsity")[:2])

    def _band(self, below: int, above: int) -> tuple[Any, Any]:
        if below < 0 or above < 0:
            raise ValueError("`lband` and `uband` must not be negative.")
        offsets, columns = numpy.indices((below + above + 1, self._count))
        rows = columns + offsets - above
        is_inside = (rows >= 0) & (rows < self._count)
        return rows[is_inside], columns[is_inside]

    def band(self, below: int, above: int) -> tuple[list[int], list[int]]:
        return self._places(*self._band(below, above))

    def jacobian(self, given: Any, band: tuple[int, int] | None) -> Function:
        """With a band, it gives a row for each diagonal, from the highest."""

        def convert(matrix: Any) -> _Entries:
            if band is None:
                return self._as_real(*self._entries(matrix, "jac"))
            rows, columns = self._band(*band)
            return self._as_real(
                rows, columns, numpy.asarray(matrix)[band[1] + rows - columns, columns]
            )

        if not callable(given):
            entries = convert(given)
            return Function(lambda t, y: entries, (), lambda own: own)
        is_small = band is None and self._count**2 <= _OPERATIONS_AT_ONCE
        shape = (self._count, self._count)
        traced = is_small and self._trace(given, shape, _OPERATIONS_AT_ONCE)
        return self._function(given, convert, traced)
