"""Typed equations under heyoka or CVODE. Prints the least seconds and a reference state as JSON.

Usage: typed.py single|ensemble|stiff|compiling, with the problem as JSON on standard input.
The seconds are those of the loosest tolerance that is accurate enough, as is the next one.
Compiling is timed only by `compiling`.
"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import heyoka
import numpy
import sympy

Problem = dict[str, Any]
Solve = Callable[[], Any]
Solver = Callable[[float], Solve]

MEMBERS = 4096


def timed(solve: Solve) -> tuple[float, Any]:
    least, began = float("inf"), time.perf_counter()
    while (started := time.perf_counter()) < began + 0.1:
        state = solve()
        least = min(least, time.perf_counter() - started)
    return least, state


def at_accuracy(solver: Solver, is_accurate: Callable[[Any], bool]) -> float:
    passed: list[float] = []
    for halves in range(8, 34):
        seconds, state = timed(solver(10 ** (-halves / 2)))
        passed = [*passed, seconds] if is_accurate(state) else []
        if len(passed) == 2:
            return min(passed)
    raise SystemExit("no tolerance is accurate enough")


def symbols(problem: Problem) -> tuple[list[Any], list[Any]]:
    """The state, and its rates."""
    state = sympy.symbols(problem["names"])
    names = dict(zip(problem["names"], state, strict=True))
    formulas = [sympy.sympify(text, names) for text in problem["formulas"]]
    if len(formulas) == len(state):
        return state, formulas
    count, (lagrangian,) = len(state) // 2, formulas
    q, v = sympy.Matrix(state[:count]), sympy.Matrix(state[count:])
    momenta = lagrangian.diff(v)
    forces = lagrangian.diff(q) - momenta.jacobian(q) * v
    return state, [*v, *momenta.jacobian(v).LUsolve(forces)]


def series(problem: Problem) -> list[tuple[Any, Any]]:
    def converted(formula: Any) -> Any:
        numbers = [x for x in formula.atoms(sympy.Number) if not x.is_Integer]
        return heyoka.from_sympy(
            formula.xreplace({x: sympy.Float(float(x), precision=53) for x in numbers})
        )

    return [(converted(x), converted(rate)) for x, rate in zip(*symbols(problem), strict=True)]


def single(problem: Problem) -> tuple[float, Any]:
    system, start, duration = series(problem), problem["start"], problem["duration"]

    def solver(tolerance: float) -> Solve:
        integrator = heyoka.taylor_adaptive(system, start, tol=tolerance)

        def solve() -> Any:
            integrator.time, integrator.state[:] = 0.0, start
            integrator.propagate_until(duration)
            return integrator.state

        return solve

    wide = numpy.longdouble
    tight = heyoka.taylor_adaptive(
        system, numpy.array(start, wide), fp_type=wide, compact_mode=True
    )
    tight.propagate_until(wide(duration))
    exact = tight.state.astype(float)
    return at_accuracy(solver, lambda y: max(abs(y - exact)) <= problem["accuracy"]), exact


def ensemble(problem: Problem) -> tuple[float, Any]:
    """Over the start of the first variable. The state is each member's first variable."""
    system, size = series(problem), 2 * heyoka.recommended_simd_size()
    starts = numpy.tile(problem["start"], (MEMBERS, 1)).T.copy()
    low, high = problem["range"]
    starts[0] = numpy.linspace(low, high, MEMBERS)
    batches = numpy.hsplit(starts, MEMBERS // size)

    def solver(tolerance: float) -> Solve:
        integrator = heyoka.taylor_adaptive_batch(system, batches[0].copy(), tol=tolerance)

        def end_of(batch: Any) -> Any:
            integrator.set_time(0.0)
            integrator.state[:] = batch
            integrator.propagate_until(problem["duration"])
            return integrator.state[0].copy()

        return lambda: numpy.concatenate([end_of(batch) for batch in batches])

    exact = solver(1e-16)()
    return at_accuracy(
        solver, lambda y: numpy.quantile(abs(y - exact), 0.9) <= problem["accuracy"]
    ), exact


def stiff(problem: Problem) -> tuple[float, Any]:
    state, rates = symbols(problem)
    places = {x: i for i, x in enumerate(state)}
    slopes = {
        (i, places[x]): rate.diff(x) for i, rate in enumerate(rates) for x in rate.free_symbols
    }
    band = max(abs(i - j) for i, j in slopes)
    as_array = {x: sympy.Symbol(f"y[{i}]") for x, i in places.items()}

    def in_c(formula: Any) -> str:
        return str(sympy.ccode(formula.xreplace(as_array)))

    macros = {
        "SIZE": len(state),
        "BAND": band if 10 * band < len(state) else 0,
        "RATES": " ".join(f"out[{i}] = {in_c(rate)};" for i, rate in enumerate(rates)),
        "SLOPES": " ".join(f"ENTRY({i}, {j}) = {in_c(slope)};" for (i, j), slope in slopes.items()),
    }
    source = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    source += Path(__file__).with_name("cvode.c").read_text(encoding="utf-8")
    home = os.environ.get("SUNDIALS", "/usr")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/problem.so"
        command = f"gcc -O3 -march=native -shared -fPIC -xc - -o {library}".split()
        command += [f"-I{home}/include", f"-L{home}/lib", f"-Wl,-rpath,{home}/lib"]
        subprocess.run([*command, "-lsundials_cvode", "-lm"], input=source, text=True, check=True)
        integrate = ctypes.CDLL(library).integrate
    integrate.argtypes = [ctypes.c_void_p, *[ctypes.c_double] * 3]

    def solver(tolerance: float) -> Solve:
        def solve() -> Any:
            y = numpy.array(problem["start"])
            status = integrate(
                y.ctypes.data,
                problem["duration"],
                tolerance,
                tolerance * problem["floor"],
            )
            return y if status >= 0 else y * numpy.nan

        return solve

    exact = solver(1e-13)()
    allowed = problem["accuracy"] * (abs(exact) + problem["floor"])
    return at_accuracy(solver, lambda y: all(abs(y - exact) <= allowed)), exact


def compiling(problem: Problem) -> tuple[float, Any]:
    system = series(problem)
    heyoka.llvm_state.set_diskcache_enabled(False)
    started = time.perf_counter()
    heyoka.taylor_adaptive(system, problem["start"], tol=1e-9)
    return time.perf_counter() - started, []


def main() -> None:
    kind = {own.__name__: own for own in (single, ensemble, stiff, compiling)}[sys.argv[1]]
    seconds, state = kind(json.load(sys.stdin))
    print(json.dumps({"seconds": seconds, "state": list(state)}))


if __name__ == "__main__":
    main()
