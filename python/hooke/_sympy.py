"""Scenes from SymPy's expressions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._errors import SceneError
from ._scene import Keys, Scene

# SymPy's functions that expressions have under another name. The rest keep theirs.
_FUNCTIONS = {"Abs": "abs", "Max": "max", "Min": "min", "Mod": "mod", "ceiling": "ceil"}
_RESERVED = {"t", "pi", "deg", "and", "or", "not", "if", "energy", "kinetic", "potential", "step"}


class _Writer:
    """Gives each symbol a name, and writes expressions as a scene's text."""

    def __init__(self, variables: Iterable[Any], parameters: Iterable[Any]) -> None:
        import sympy

        self.names: dict[Any, str] = {}
        times = {own.args for own in variables if isinstance(own, sympy.core.function.AppliedUndef)}
        if len(times) != 1 or len(time := times.pop()) != 1:
            raise SceneError(
                "each key of start must be a function of one time, as Function('x')(t) is"
            )
        self.time = time[0]
        self.names[self.time] = "t"
        for own in (*variables, *parameters):
            self.add(own)

    def add(self, symbol: Any) -> None:
        if not hasattr(symbol, "name"):
            raise SceneError(f"{symbol} must be a symbol, or a function of the time")
        name = re.sub(r"\W+", "_", re.sub(r"[\\{}]", "", symbol.name)).strip("_")
        name = name if name[:1].isalpha() else f"_{name}"
        while name in _RESERVED or name in self.names.values():
            name += "_"
        self.names[symbol] = name

    def write(self, expression: Any) -> str:
        import sympy

        own = sympy.sympify(expression, strict=True)
        parts = [] if own in self.names or own.is_Derivative else [self.write(x) for x in own.args]
        if own in self.names:
            return self.names[own]
        if own.is_Derivative:
            if own.expr in self.names and own.variables == (self.time,):
                return f"{self.names[own.expr]}_dot"
            if own.expr not in self.names and (done := own.doit()) != own:
                return self.write(done)
            self.write(own.expr)
            raise SceneError(f"{own} cannot stand here; only first derivatives by the time can")
        if own.is_Symbol or isinstance(own, sympy.core.function.AppliedUndef):
            if any(str(other) == str(own) for other in self.names):
                raise SceneError(f"there are two symbols {own}, with other assumptions; use one")
            raise SceneError(f"{own} has no value; add it to parameters, or to start")
        if own is sympy.true or own is sympy.false:
            return str(int(bool(own)))
        if own.is_Atom:
            if not own.is_extended_real or not own.is_finite:
                raise SceneError(f"{own} is not a finite real number")
            text = "pi" if own is sympy.pi else str(own) if own.is_Rational else repr(float(own))
            return text if re.fullmatch(r"[\w.]+", text) else f"({text})"
        if own.is_Add or own.is_Mul:
            return "(" + (" + " if own.is_Add else "*").join(parts) + ")"
        if own.is_Pow:
            if own.exp is sympy.S.Half:
                return f"sqrt({parts[0]})"
            if own.exp.is_Rational and own.exp.is_negative:
                return f"(1/{self.write(own.base**-own.exp)})"
            return f"({parts[0]}^{parts[1]})"
        if own.is_Relational:
            return f"({parts[0]} {own.rel_op} {parts[1]})"
        if isinstance(own, sympy.And | sympy.Or):
            return "(" + f" {type(own).__name__.lower()} ".join(parts) + ")"
        if isinstance(own, sympy.Not):
            return f"(not {parts[0]})"
        if isinstance(own, sympy.Heaviside):
            return (
                f"if({parts[0]} == 0, {parts[1]}, heaviside({parts[0]}))"
                if own.args[1] != sympy.S.Half
                else f"heaviside({parts[0]})"
            )
        if isinstance(own, sympy.Piecewise):
            if own.args[-1].cond is not sympy.true:
                raise SceneError(f"{own} needs a last piece whose condition is True")
            return "".join(f"if({part}, " for part in parts[:-1]) + parts[-1] + ")" * len(parts[1:])
        if isinstance(own, sympy.functions.elementary.piecewise.ExprCondPair):
            return parts[0] if own.cond is sympy.true else f"{parts[1]}, {parts[0]}"
        name = type(own).__name__
        return f"{_FUNCTIONS.get(name, name)}({', '.join(parts)})"

    def value(self, given: Any) -> Any:
        """A number stays one, so that it can be varied and fitted."""
        if isinstance(given, tuple | list):
            return [self.value(own) for own in given]
        if isinstance(given, str):
            return given
        return self.write(given) if getattr(given, "free_symbols", None) else float(given)

    def table(self, given: Mapping[Any, Any], what: str) -> dict[str, str]:
        for key in given:
            if key not in self.names:
                raise SceneError(f"{key} has {what}, and is not in start")
        return {self.names[key]: self.write(own) for key, own in given.items()}


def _zero_form(equation: Any) -> Any:
    return equation.lhs - equation.rhs if getattr(equation, "is_Equality", False) else equation


def _first_order(
    equations: Sequence[Any], start: Mapping[Any, Any], writer: _Writer
) -> tuple[dict[str, Any], dict[str, str]]:
    """The start and the rates of equations that are linear in their highest derivatives."""
    import sympy

    zeros, time = [_zero_form(own).doit() for own in equations], writer.time
    orders = dict.fromkeys(start, 0)
    for own in sympy.Tuple(*zeros).atoms(sympy.Derivative):
        if own.expr in orders:
            orders[own.expr] = max(orders[own.expr], own.derivative_count)
    if len(zeros) != len(start) or not all(orders.values()):
        raise SceneError(
            "there must be one equation for each key of start, and a derivative of each"
        )
    highest = {own.diff(time, order): sympy.Dummy() for own, order in orders.items()}
    try:
        matrix, right = sympy.linear_eq_to_matrix(
            [own.xreplace(highest) for own in zeros], *highest.values()
        )
        solved = matrix.LUsolve(right)
    except ValueError:
        raise SceneError(
            "the equations must be linear in their highest derivatives, and fix each"
        ) from None
    values, rates = {}, {}
    for variable, order in orders.items():
        for k in range(1, order):
            writer.names[variable.diff(time, k)] = writer.names[variable] + "_dot" * k
    for (variable, order), last in zip(orders.items(), solved, strict=True):
        given = start[variable] if isinstance(start[variable], tuple | list) else [start[variable]]
        if len(given) > order:
            raise SceneError(f"the equation of {variable} has the order {order}; give fewer values")
        for k in range(order):
            name = writer.names[variable.diff(time, k) if k else variable]
            values[name] = writer.value(given[k]) if k < len(given) else 0
            rates[name] = writer.write(last if k == order - 1 else variable.diff(time, k + 1))
    return values, rates


def from_sympy(
    model: Any,
    start: Mapping[Any, Any],
    parameters: Mapping[Any, Any] | None = None,
    *,
    constraints: Mapping[str, Any] | Sequence[Any] | None = None,
    forces: Mapping[Any, Any] | None = None,
    bodies: Sequence[Sequence[Any]] | None = None,
    set: Keys = None,
) -> Scene:
    """A scene from a Lagrangian, or from differential equations.

    >>> import sympy
    >>> t, g = sympy.symbols("t g")
    >>> theta = sympy.Function("theta")(t)
    >>> lagrangian = theta.diff(t) ** 2 / 2 + g * sympy.cos(theta)
    >>> from_sympy(lagrangian, start={theta: (1, 0)}, parameters={g: 9.81}).names
    ['theta', 'theta_dot']

    A name loses any backslashes and braces. One that a scene has for itself, such as `energy`,
    gains a `_`.

    Args:
        model: A Lagrangian; or an `Eq`, or a list of them or of expressions that are zero, which
            are linear in their highest derivatives; or a dict of each function's rate.
        start: Each function of the time, with its value, or its value and rate.
        parameters: Each symbol's value. Its key in the scene is `model.parameters.NAME`.
        constraints: Of a Lagrangian: each an `Eq`, or an expression that stays zero. The keys of a
            dict name their multipliers.
        forces: Of a Lagrangian: the generalised force on a coordinate, such as friction.
        bodies: The x, y and perhaps z of each body to draw, joined by rods from the origin.
        set: Other keys, as `{"run.duration": 20}`.

    Raises:
        SceneError: If a symbol has no value, or the equations cannot be used.
    """
    import sympy

    parameters = parameters or {}
    writer = _Writer(list(start), parameters)
    keys: dict[str, Any] = {
        "kind": "ode",
        "parameters": {writer.names[key]: writer.value(own) for key, own in parameters.items()}
        or None,
    }
    if isinstance(model, Mapping):
        model = [
            sympy.Eq(key if key.is_Derivative else key.diff(writer.time), own)
            for key, own in model.items()
        ]
    if isinstance(model, sympy.Eq | sympy.MatrixBase | list | tuple):
        if constraints or forces:
            raise SceneError(
                "constraints and forces need a Lagrangian; give that in place of the equations"
            )
        equations = [model] if isinstance(model, sympy.Eq) else list(model)
        keys["start"], keys["rates"] = _first_order(equations, start, writer)
    else:
        if not isinstance(constraints, Mapping):
            constraints = {f"constraint{k}": own for k, own in enumerate(constraints or [])}
        keys |= {
            "kind": "lagrangian",
            "start": {writer.names[key]: writer.value(own) for key, own in start.items()},
            "lagrangian": writer.write(model),
            "forces": writer.table(forces or {}, "a force") or None,
            "constraints": {
                name: writer.write(_zero_form(own)) for name, own in constraints.items()
            }
            or None,
        }
    if bodies:
        keys["bodies"] = [dict(zip("xyz", map(writer.write, own), strict=False)) for own in bodies]
    return Scene({"model": keys}, set)
