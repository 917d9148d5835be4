"""Tracing a Python function: calling it once on values that record its arithmetic.

A trace stands for the function only if that is pure, and the call must leave no mark if it is not.
So the function itself is never called. A copy is, which sees a stand-in for all that it can reach:

- numbers and text as they are, and arrays as views that cannot be written;
- copies of lists, dicts and closures, which must be unchanged afterward;
- pure functions of Python, `math` and NumPy;
- for any other object a `_Frozen`, which gives out only more stand-ins.

Anything else, such as `print` or a random generator, is refused when it is used.
"""

import builtins
import dis
import functools
import inspect
import math
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy

from . import _traced_numpy
from ._core import Term, Traced, Tracer
from ._table import Floats

_MOST_ITEMS = 10_000
_PURE_BUILTINS = """
    abs all any bool dict enumerate float int len list map max min pow range reversed round slice
    sorted sum tuple zip
""".split()
_KEPT = {
    id(own)
    for own in (
        *(getattr(builtins, name) for name in _PURE_BUILTINS),
        *(own for own in vars(math).values() if isinstance(own, types.BuiltinFunctionType)),
        *_traced_numpy.KEPT,
    )
}
_REPLACED = {id(own): replacement for own, replacement in _traced_numpy.REPLACED.items()}
_CONSTANTS = {bool, bytes, complex, float, int, range, str, types.EllipsisType, types.NoneType}
_EFFECTS = {dis.opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "IMPORT_NAME")}
_BRANCHES = {code for name, code in dis.opmap.items() if "JUMP" in name and "IF" in name}
# Through these an array, or any object, reaches beyond itself.
_WAYS_OUT = {"at", "base", "ctypes", "dump", "setflags", "tofile"}
_FIELDS = ("member_descriptor", "_tuplegetter")


class TooLarge(Exception):
    """The trace has run out of operations."""


@functools.lru_cache(maxsize=1024)
def _names(code: types.CodeType) -> frozenset[str] | None:
    """All that it and its inner functions may look up. `None` if it may have an effect."""
    inner = [_names(own) for own in code.co_consts if isinstance(own, types.CodeType)]
    leads_out = any(own.startswith("__") or own in _WAYS_OUT for own in code.co_names)
    # A traced array holds objects, where the true one holds floats.
    leads_out |= "dtype" in code.co_names and not _BRANCHES.isdisjoint(code.co_code[::2])
    if leads_out or None in inner or not _EFFECTS.isdisjoint(code.co_code[::2]):
        return None
    return frozenset(code.co_names).union(*filter(None, inner))


class _StandIns:
    """Those of one trace. An object has only one, so that `is` keeps its meaning."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self._made: dict[int, tuple[Any, Any]] = {}
        self._copies: list[tuple[Callable[[], list[Any]], list[Any]]] = []

    def of(self, value: Any) -> Any:
        kind, key = type(value), id(value)
        if kind in _CONSTANTS or key in _KEPT or isinstance(value, numpy.number | numpy.bool_):
            return value
        if key not in self._made:
            # It serves within a list that holds itself.
            self._made[key] = value, _Frozen(self, value)
            if (own := self._new(value, kind)) is not None:
                self._made[key] = value, own
        return self._made[key][1]

    def _new(self, value: Any, kind: type) -> Any:
        if kind is numpy.ndarray and value.dtype.kind in "biufc":
            view = value.view()
            view.flags.writeable = False
            return view
        if kind is numpy.ufunc:
            return functools.partial(_traced_numpy.ufunc, self.tracer, value)
        if id(value) in _REPLACED:
            return functools.partial(_REPLACED[id(value)], self.tracer)
        if kind is slice:
            return slice(*self.of((value.start, value.stop, value.step)))
        if kind not in (tuple, list, dict) or len(value) > _MOST_ITEMS:
            return None
        if kind is dict:
            table = {self.of(key): self.of(own) for key, own in value.items()}
            self._watch(lambda: [*table, *table.values()])
            return table
        items = kind(map(self.of, value))
        self._watch(lambda: list(items))
        return items

    def _watch(self, contents: Callable[[], list[Any]]) -> None:
        self._copies.append((contents, contents()))

    def check(self) -> None:
        for contents, before in self._copies:
            now = contents()
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                self.tracer.refuse("it changes a list, a dict or a variable outside itself")

    def copy(self, function: types.FunctionType) -> Callable[..., Any]:
        names = _names(function.__code__)
        if names is None:
            self.tracer.refuse(f"{function.__name__} may have an effect outside itself")
        known = function.__globals__, vars(builtins)
        space = {name: self.of(own[name]) for own in known[::-1] for name in names if name in own}
        space["__builtins__"] = builtins
        cells = [types.CellType(self.of(own.cell_contents)) for own in function.__closure__ or ()]
        self._watch(lambda: [own.cell_contents for own in cells])
        defaults = self.of(function.__defaults__)
        copy = types.FunctionType(function.__code__, space, None, defaults, tuple(cells))
        copy.__kwdefaults__ = self.of(function.__kwdefaults__)
        return copy

    def attribute(self, owner: Any, name: str) -> Any:
        """It runs no code of the owner's but as a copy."""
        kind = type(owner)
        if isinstance(owner, types.ModuleType) and name in vars(owner):
            return self.of(vars(owner)[name])
        found = inspect.getattr_static(owner, name, self)
        if found is self or isinstance(kind.__getattribute__, types.FunctionType):
            self.tracer.refuse(f"it uses {name} of a {kind.__name__}")
        is_of_class = any(vars(own).get(name, self) is found for own in kind.__mro__)
        if isinstance(found, staticmethod):
            return self.of(found.__func__)
        if not is_of_class or not hasattr(type(found), "__get__"):
            return self.of(found)
        if isinstance(found, types.FunctionType):
            return functools.partial(self.of(found), self.of(owner))
        if type(found) is property:
            return self.of(found.fget)(self.of(owner))
        if type(found).__name__ not in _FIELDS:
            self.tracer.refuse(f"it uses {name} of a {kind.__name__}")
        return self.of(getattr(owner, name))

    def callable(self, value: Any) -> Callable[..., Any]:
        if isinstance(value, types.FunctionType):
            return self.copy(value)
        if isinstance(value, types.MethodType):
            return functools.partial(self.of(value.__func__), self.of(value.__self__))
        if type(value) is functools.partial:
            return functools.partial(
                self.of(value.func), *self.of(value.args), **self.of(value.keywords)
            )
        if not isinstance(inspect.getattr_static(type(value), "__call__"), types.FunctionType):
            self.tracer.refuse(
                f"it calls {getattr(value, '__name__', 'a ' + type(value).__name__)}"
            )
        return self.special(value, "__call__")

    def special(self, value: Any, name: str) -> Callable[..., Any]:
        """A method that Python calls for an operator."""
        found = inspect.getattr_static(type(value), name, None)
        if isinstance(found, types.FunctionType):
            return functools.partial(self.of(found), self.of(value))
        if isinstance(value, tuple) and found is vars(tuple).get(name, self):
            return functools.partial(found, self.of(tuple(value)))
        is_plain = inspect.getattr_static(type(value), "__eq__") is vars(object)["__eq__"]
        if name in ("__eq__", "__ne__") and is_plain:
            return lambda other: (other is self.of(value)) == (name == "__eq__")
        if name == "__bool__" and found is None and not hasattr(type(value), "__len__"):
            return lambda: True
        self.tracer.refuse(f"it uses {name} of a {type(value).__name__}")


class _Frozen:
    """Its own names begin with two underscores, which traced code may not use."""

    def __init__(self, stand_ins: _StandIns, value: Any) -> None:
        vars(self)["__parts"] = stand_ins, value

    def __getattr__(self, name: str) -> Any:
        stand_ins, value = vars(self)["__parts"]
        return stand_ins.attribute(value, name)

    def __setattr__(self, name: str, *_: Any) -> None:
        vars(self)["__parts"][0].tracer.refuse(f"it sets the attribute {name}")

    __delattr__ = __setattr__

    def __call__(self, *args: Any, **options: Any) -> Any:
        own = vars(self)
        if "__copy" not in own:
            own["__copy"] = _StandIns.callable(*own["__parts"])
        return own["__copy"](*args, **options)


def _forward(name: str) -> None:
    def method(self: _Frozen, *args: Any) -> Any:
        stand_ins, value = vars(self)["__parts"]
        return stand_ins.special(value, name)(*args)

    setattr(_Frozen, name, method)


for _name in "bool contains eq float getitem index iter len ne repr setitem".split():
    _forward(f"__{_name}__")


def trace(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    t: float,
    y: Floats,
    shape: tuple[int, ...],
    budget: int,
) -> Traced:
    """Of `function(t, y, *args)`, whose answer has this shape.

    Raises:
        TooLarge: If it has more operations than the budget.
        Exception: Any other, if it cannot be traced. The message says why.
    """
    tracer, outputs, values = Tracer(budget), numpy.empty(shape, object), numpy.empty(shape)
    stand_ins = _StandIns(tracer)
    try:
        time, *terms = tracer.variables(y.size)
        state = numpy.empty(y.size, object)
        state[:] = terms
        state.flags.writeable = False
        outputs[...] = answer = stand_ins.of(function)(time, state, *stand_ins.of(args))
    except Exception:
        if tracer.is_exhausted:
            raise TooLarge("it has too many operations") from None
        raise
    if len(shape) == 2 and numpy.shape(answer) != shape:
        tracer.refuse("its matrix has the wrong shape")
    stand_ins.check()
    tracer.check()
    # Now that it is known to be pure, a call of its own changes nothing.
    values[...] = function(numpy.float64(t), y.copy(), *args)
    numbers = [own if isinstance(own, Term) else float(own) for own in outputs.flat]
    return tracer.finish(numbers, t, y.tolist(), values.ravel().tolist())
