"""`solve_ivp`, with SciPy's arguments, results and errors."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._ivp_functions import Function, Functions
from ._table import Floats
from ._work import warn

_METHODS = {"RK23": "bs3", "RK45": "dopri5", "DOP853": "dop853", "Radau": "radau5", "BDF": "bdf"}
_OWN_METHODS = [*_METHODS.values(), "tsit5", "rkf45", "cash-karp"]
_LEAST_RTOL = 100 * math.ulp(1.0)
# Below this `rtol`, LSODA's explicit method is of order 8, and above it of order 5.
_HIGH_ORDER_RTOL = 1e-6
_MESSAGES = {
    0: "The solver successfully reached the end of the integration interval.",
    1: "A termination event occurred.",
}


class OdeSolution:
    """A solution at any time: `sol(t)` is a state, and `sol(times)` has a column for each.

    Attributes:
        ts: The times between which its pieces lie.
        t_min, t_max: The range that it covers. Beyond it, the last piece is extended.
    """

    def __init__(self, dense: _core.Dense, dimension: int, kind: type) -> None:
        self._dense, self._dimension, self._kind = dense, dimension, kind
        self.ts = dense.times()
        self.n_segments, self.ascending = len(self.ts) - 1, bool(self.ts[-1] >= self.ts[0])
        self.t_min, self.t_max = self.ts.min(), self.ts.max()

    def __call__(self, t: ArrayLike) -> NDArray[Any]:
        times = numpy.asarray(t, float)
        if times.ndim > 1:
            raise ValueError("`t` must be a float or a 1-D array.")
        states: NDArray[Any] = self._dense.at(times.flatten()).view(self._kind)
        return states.reshape(*times.shape, self._dimension).T


class OdeResult(dict[str, Any]):
    """SciPy's fields, as attributes or by key, and two more.

    Attributes:
        compiled: Whether `fun` was traced, and so ran without Python.
        fallback: Why it was not, or else `None`.
    """

    t: Floats
    y: NDArray[Any]
    sol: Any
    t_events: Any
    y_events: Any
    nfev: int
    njev: int
    nlu: int
    status: int
    message: str
    success: bool
    compiled: bool
    fallback: str | None

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        with numpy.printoptions(threshold=12, edgeitems=2, precision=4):
            lines = (
                f"{name:>9}: {own}".replace("\n", "\n" + 11 * " ") for name, own in self.items()
            )
            return "\n".join(lines)


@dataclass
class Problem:
    """What `_core.solve` takes. A complex number is two real ones."""

    fun: Function
    trace_later: Callable[[], _core.Traced | None] | None
    vectorized: Function | None
    jac: Function | None
    sparsity: tuple[list[int], list[int]] | None
    events: list[tuple[Function, float, int]]
    span: tuple[float, float]
    y0: list[float]
    method: str
    switches_when_stiff: bool
    rtol: float
    atol: list[float]
    first_step: float | None
    max_step: float
    t_eval: list[float] | None
    dense_output: bool


def _start(y0: ArrayLike) -> NDArray[Any]:
    start = numpy.asarray(y0)
    start = start.astype(complex if start.dtype.kind == "c" else float)
    if start.ndim != 1:
        raise ValueError("`y0` must be 1-dimensional.")
    if not numpy.isfinite(start).all():
        raise ValueError("All components of the initial state `y0` must be finite.")
    return start


def _times(t_eval: ArrayLike, t0: float, tf: float) -> list[float]:
    times = numpy.asarray(t_eval, float)
    if times.ndim != 1:
        raise ValueError("`t_eval` must be 1-dimensional.")
    if not ((min(t0, tf) <= times) & (times <= max(t0, tf))).all():
        raise ValueError("Values in `t_eval` are not within `t_span`.")
    if tf != t0 and ((times[1:] - times[:-1]) * math.copysign(1, tf - t0) <= 0).any():
        raise ValueError("Values in `t_eval` are not properly sorted.")
    return list(times.tolist())


def _tolerances(rtol: Any, atol: Any, start: NDArray[Any]) -> tuple[float, list[float]]:
    """The tightest `rtol` serves all the components."""
    least = rtol if isinstance(rtol, float) else float(numpy.min(rtol))
    if least < _LEAST_RTOL:
        warn(
            "At least one element of `rtol` is too small. "
            f"Setting `rtol = np.maximum(rtol, {_LEAST_RTOL})`.",
            UserWarning,
        )
    each = numpy.asarray(atol, float)
    if each.ndim and each.shape != start.shape:
        raise ValueError("`atol` has wrong shape.")
    values = each.repeat(start.itemsize // 8).tolist() if each.ndim else [each.item()]
    if min(values, default=0) < 0:
        raise ValueError("`atol` must be positive.")
    # An infinite one leaves a component out of the step's control.
    return max(least, _LEAST_RTOL), [min(own, 1e300) for own in values]


def _steps(options: dict[str, Any], length: float) -> tuple[float | None, float]:
    first, most = options.pop("first_step", None), options.pop("max_step", math.inf)
    if most <= 0:
        raise ValueError("`max_step` must be positive.")
    if first is not None and first <= 0:
        raise ValueError("`first_step` must be positive.")
    if first is not None and first > length:
        raise ValueError("`first_step` exceeds bounds.")
    return first, most


def _most_firings(event: Any) -> int:
    terminal = getattr(event, "terminal", None) or 0
    if int(terminal) != terminal or terminal < 0:
        raise ValueError(
            "The `terminal` attribute of each event must be a boolean or positive integer."
        )
    return int(terminal)


def solve_ivp(
    fun: Callable[..., Any],
    t_span: Iterable[float],
    y0: ArrayLike,
    method: str | type = "RK45",
    t_eval: ArrayLike | None = None,
    dense_output: bool = False,
    events: Callable[..., Any] | Iterable[Callable[..., Any]] | None = None,
    vectorized: bool = False,
    args: Iterable[Any] | None = None,
    **options: Any,
) -> OdeResult:
    """Solves y' = fun(t, y) from y(t_span[0]) = y0, as `scipy.integrate.solve_ivp` does.

    A pure function of NumPy arithmetic is traced, and runs compiled. Any other is called in Python,
    and `fallback` in the result says why.

    >>> solution = solve_ivp(lambda t, y: -y, (0, 1), [1], rtol=1e-9, atol=1e-9)
    >>> round(solution.y[0, -1].item(), 6), solution.compiled
    (0.367879, True)

    Args:
        fun: The rates, from the time, the state and `args`.
        t_span: The start and the end. Time may run backward, or to infinity if an event ends it.
        y0: The state at the start, real or complex.
        method: `"RK45"`, `"RK23"`, `"DOP853"`, `"Radau"`, `"BDF"` or `"LSODA"`; SciPy's class of
            that name; or an adaptive method of Hooke's, such as `"tsit5"`.
        t_eval: The times of the result, in place of the steps'.
        dense_output: Whether the result has `sol`, which gives the state at any time.
        events: Functions like `fun` whose zeros are found. One's attribute `terminal` ends the
            solving at its first zero, or at so many, and `direction` picks a sign of crossing.
        vectorized: Whether `fun` takes several states at once, as columns.
        args: More arguments for `fun`, `jac` and the events.
        **options: `rtol` (1e-3) and `atol` (1e-6), each one number or one for each component;
            `first_step` and `max_step`. For a stiff method, `jac` or `jac_sparsity`; for LSODA,
            `jac`, `lband`, `uband` and `min_step`.
    """
    name = method
    if isinstance(method, type) and any(own.__name__ == "OdeSolver" for own in method.__mro__):
        name = method.__name__
        if not method.__module__.startswith("scipy."):
            from scipy.integrate import solve_ivp as theirs

            result = theirs(
                fun, t_span, y0, method, t_eval, dense_output, events, vectorized, args, **options
            )
            return OdeResult(result, compiled=False, fallback="the method is a class of your own")
    if name not in (*_METHODS, "LSODA", *_OWN_METHODS):
        raise ValueError(
            f"`method` must be one of {[*_METHODS, 'LSODA', *_OWN_METHODS]} or OdeSolver class."
        )
    t0, tf = map(float, t_span)
    try:
        extra = () if args is None else (*args,)
    except TypeError as error:
        raise TypeError(
            "Supplied 'args' cannot be unpacked. "
            f"Please supply `args` as a tuple (e.g. `args=({args},)`)"
        ) from error
    times, start = None if t_eval is None else _times(t_eval, t0, tf), _start(y0)
    rtol, atol = _tolerances(options.pop("rtol", 1e-3), options.pop("atol", 1e-6), start)
    first_step, max_step = _steps(options, abs(tf - t0))
    own_name = _METHODS.get(str(name), str(name))
    functions = Functions(t0, start, extra)
    jac, sparsity, is_jac_constant = None, None, False
    if name == "LSODA" or own_name in ("radau5", "bdf"):
        given, band = options.pop("jac", None), None
        if name == "LSODA":
            own_name = "dop853" if rtol < _HIGH_ORDER_RTOL else "dopri5"
            if options.pop("min_step", 0) < 0:
                raise ValueError("`min_step` must be nonnegative.")
            below, above = options.pop("lband", None), options.pop("uband", None)
            band = None if below is None and above is None else (below or 0, above or 0)
            sparsity = band and functions.band(*band)
        elif (pattern := options.pop("jac_sparsity", None)) is not None:
            sparsity = functions.sparsity(pattern)
        if given is not None:
            jac, is_jac_constant = functions.jacobian(given, band), not callable(given)
    if options:
        unused = ", ".join(f"`{own}`" for own in options)
        warn(f"The following arguments have no effect for a chosen solver: {unused}.", UserWarning)
    conditions = [] if events is None else [events] if callable(events) else list(events)
    rates = functions.rates(fun, vectorized)
    watched = [functions.event(own) for own in conditions]
    functions.trace_all_or_none(rates, watched, jac)
    problem = Problem(
        rates,
        functions.trace_later,
        functions.many_rates(fun) if vectorized else None,
        jac,
        sparsity,
        [
            (function, getattr(own, "direction", 0), _most_firings(own))
            for function, own in zip(watched, conditions, strict=True)
        ],
        (t0, tf),
        start.view(float).tolist(),
        own_name,
        name == "LSODA",
        rtol,
        atol,
        first_step,
        max_step,
        times,
        bool(dense_output),
    )
    result = _result(_core.solve(problem), start, events is not None)
    result.update(fallback=None if result.compiled else functions.fallback)
    result.njev *= not is_jac_constant
    return result


def _result(solved: "_core.Solved", start: NDArray[Any], has_events: bool) -> OdeResult:
    t, dense, kind = solved["times"], solved["dense"], start.dtype.type
    firings = [own.reshape(-1, start.nbytes // 8 + 1) for own in solved["firings"]]
    states = [own[:, 1:].copy().view(kind) if len(own) else numpy.empty(0) for own in firings]
    status = -1 if solved["failure"] else int(solved["is_stopped"])
    return OdeResult(
        message=solved["failure"] or _MESSAGES[status],
        success=status >= 0,
        status=status,
        # As in SciPy, these are lists if no time of `t_eval` was reached.
        t=t if len(t) else [],
        y=solved["states"].view(kind).reshape(len(t), len(start)).T if len(t) else [],
        sol=dense and OdeSolution(dense, len(start), kind),
        t_events=[own[:, 0].copy() for own in firings] if has_events else None,
        y_events=states if has_events else None,
        nfev=solved["nfev"],
        njev=solved["njev"],
        nlu=solved["nlu"],
        compiled=solved["compiled"],
    )
