"""The part of NumPy that a traced function may use.

Traced values stand in arrays of objects, on which most of NumPy works by their operators. What
would make an array of floats, or call a function of C on one, is replaced here. All are pure.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy

from ._core import Term, Tracer

# An array of objects is slow to make, and a trace cannot hold so many operations.
_MOST_ELEMENTS = 100_000
_MOST_UNKNOWNS = 8

_AS_THEY_ARE = """
    add append arange array_split atleast_1d atleast_2d c_ column_stack concatenate copy cross
    cumprod cumsum diag diff divide dot einsum flip float64 hstack inner kron linspace matmul mean
    multiply ndim negative outer pad polyval positive power prod r_ ravel repeat reshape roll shape
    size split square squeeze stack subtract sum swapaxes tensordot tile trace transpose vstack
""".split()

_UNARY = {
    **{own: own for own in "sin cos tan sinh cosh tanh exp expm1 log1p log2 log10".split()},
    **{own: own for own in "sqrt cbrt sign floor ceil erf".split()},
    **{f"arc{own}": f"a{own}" for own in "sin cos tan sinh cosh tanh".split()},
    "log": "ln",
    "absolute": "abs",
    "fabs": "abs",
    "rint": "round",
}


def _choose(tracer: Tracer, condition: Any, a: Any, b: Any) -> Any:
    if not isinstance(condition, Term):
        return a if condition else b
    return tracer.binary("when", condition, a) + tracer.binary("when", operator.eq(condition, 0), b)


_RULES: dict[str, Callable[..., Any]] = {
    "arctan2": lambda tracer, y, x: tracer.binary("atan2", y, x),
    "deg2rad": lambda _, x: x * (math.pi / 180),
    "exp2": lambda _, x: 2.0**x,
    "heaviside": lambda tracer, x, at_zero: _choose(tracer, x == 0, at_zero, x > 0),
    "hypot": lambda tracer, x, y: tracer.unary("sqrt", x * x + y * y),
    "maximum": lambda tracer, a, b: tracer.binary("max", a, b),
    "minimum": lambda tracer, a, b: tracer.binary("min", a, b),
    "rad2deg": lambda _, x: x * (180 / math.pi),
    "remainder": lambda _, a, b: a % b,
}
_RULES |= {"radians": _RULES["deg2rad"], "degrees": _RULES["rad2deg"]}


def _objects(tracer: Tracer, array: Any) -> Any:
    """So that traced values can be put into it."""
    if array.dtype != float:
        return array
    if array.size > _MOST_ELEMENTS:
        tracer.refuse("it makes a large array")
    return array.astype(object)


def _floats(value: Any) -> Any:
    """The reverse. A traced value in it is refused."""
    return value.astype(float) if getattr(value, "dtype", None) == numpy.dtype(object) else value


def _is_traced(value: Any) -> bool:
    array = numpy.asarray(value)
    return array.dtype == object and any(isinstance(own, Term) for own in array.flat)


def ufunc(tracer: Tracer, function: numpy.ufunc, *args: Any) -> Any:
    """Any of them, as SciPy's special functions too, serves for what is not traced."""
    name = function.__name__

    def one(*values: Any) -> Any:
        if not any(isinstance(own, Term) for own in values):
            return function(*values)
        if name in _UNARY:
            return tracer.unary(_UNARY[name], values[0])
        if name not in _RULES:
            tracer.refuse(f"it calls {name}")
        return _RULES[name](tracer, *values)

    if len(args) != function.nin:
        tracer.refuse(f"it gives {name} an array to write to")
    if all(isinstance(own, Term | float | int) for own in args):
        return one(*args)
    if any(map(_is_traced, args)):
        return numpy.frompyfunc(one, function.nin, 1)(*args)
    return function(*map(_floats, args))


def _making(make: Callable[..., Any]) -> Callable[..., Any]:
    """For a function whose type follows its first argument."""

    def replacement(tracer: Tracer, first: Any, dtype: Any = None, **options: Any) -> Any:
        if dtype is not None and numpy.dtype(dtype) not in (float, object):
            return make(first, dtype=dtype, **options)
        array = make(first, **options)
        is_widened = dtype is not None and array.dtype.kind in "biu"
        return _objects(tracer, array.astype(float) if is_widened else array)

    return replacement


def _of_constants(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _, *args, **options: function(*map(_floats, args), **options)


def _where(tracer: Tracer, *args: Any) -> Any:
    if not any(map(_is_traced, args)):
        return numpy.where(*map(_floats, args))
    return numpy.frompyfunc(lambda *own: _choose(tracer, *own), 3, 1)(*args)


def _clip(tracer: Tracer, x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else ufunc(tracer, numpy.maximum, x, low)
    return x if high is None else ufunc(tracer, numpy.minimum, x, high)


def _norm(tracer: Tracer, x: Any, *, axis: int | None = None, keepdims: bool = False) -> Any:
    return ufunc(tracer, numpy.sqrt, numpy.sum(numpy.square(x), axis=axis, keepdims=keepdims))


def _solve(tracer: Tracer, matrix: Any, right: Any) -> Any:
    """Gauss's elimination, whose choices of pivot are part of the trace."""
    count = len(right)
    if count > _MOST_UNKNOWNS or numpy.shape(matrix) != (count, count) or numpy.ndim(right) != 1:
        tracer.refuse("it solves a large linear system")
    rows = numpy.column_stack([matrix, right]).astype(object)
    for k in range(count):
        for other in range(k + 1, count):
            is_larger, pair = abs(rows[other, k]) > abs(rows[k, k]), [k, other]
            rows[pair, k:] = _where(tracer, is_larger, rows[pair[::-1], k:], rows[pair, k:])
        rows[k, k:] = rows[k, k:] / rows[k, k]
        rows[k + 1 :, k:] -= numpy.outer(rows[k + 1 :, k], rows[k, k:])
    for k in reversed(range(count)):
        rows[:k, -1] -= rows[:k, k] * rows[k, -1]
    return rows[:, -1]


KEPT: list[Any] = [getattr(numpy, name) for name in _AS_THEY_ARE]
"""Those that work on arrays of objects."""

REPLACED: dict[Any, Callable[..., Any]] = {
    **{own: _making(own) for own in (numpy.array, numpy.asarray, numpy.zeros, numpy.ones)},
    **{own: _making(own) for own in (numpy.zeros_like, numpy.ones_like, numpy.identity)},
    **{own: _of_constants(own) for own in (numpy.interp, numpy.linalg.inv, numpy.linalg.det)},
    numpy.empty: _making(numpy.zeros),
    numpy.empty_like: _making(numpy.zeros_like),
    numpy.eye: lambda tracer, *args, **options: _objects(tracer, numpy.eye(*args, **options)),
    numpy.full: lambda tracer, shape, value: _objects(tracer, numpy.full(shape, value)),
    numpy.where: _where,
    numpy.clip: _clip,
    numpy.linalg.norm: _norm,
    numpy.linalg.solve: _solve,
}
"""Each takes the tracer first."""
