"""Whole calls of `hooke.solve_ivp` beside SciPy's, traced and not."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy
import scipy.integrate

import hooke


def lorenz(t: float, y: Any) -> Any:
    return numpy.array([10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]])


def pendulum(t: float, y: Any) -> Any:
    return [y[1], -numpy.sin(y[0])]


def van_der_pol(t: float, y: Any) -> Any:
    return [y[1], 1000 * (1 - y[0] ** 2) * y[1] - y[0]]


def ring(t: float, y: Any) -> Any:
    return numpy.roll(y, 1) - numpy.roll(y, -1) - 0.01 * y**3


def wave(count: int) -> Any:
    return numpy.sin(0.2 * math.pi * numpy.arange(count))


TIGHT = {"rtol": 1e-10, "atol": 1e-10}
STIFF = {"rtol": 1e-6, "atol": 1e-6}
CALLS: dict[str, tuple[Callable[..., Any], float, Any, dict[str, Any]]] = {
    "Lorenz, DOP853": (lorenz, 100, [1, 1, 1], {"method": "DOP853", **TIGHT}),
    "Lorenz, all defaults": (lorenz, 100, [1, 1, 1], {}),
    "Lorenz, LSODA": (lorenz, 100, [1, 1, 1], {"method": "LSODA", **TIGHT}),
    "a pendulum with an event": (pendulum, 100, [2, 0], {"events": lambda t, y: y[0], **TIGHT}),
    "a pendulum, in a dozen steps": (pendulum, 10, [2, 0], {}),
    "Van der Pol, Radau": (van_der_pol, 3000, [2, 0], {"method": "Radau", **STIFF}),
    "Van der Pol, BDF": (van_der_pol, 3000, [2, 0], {"method": "BDF", **STIFF}),
    "Van der Pol, LSODA": (van_der_pol, 3000, [2, 0], {"method": "LSODA", **STIFF}),
    "a ring of 100": (ring, 100, wave(100), TIGHT),
    "a ring of 1,000": (ring, 100, wave(1000), TIGHT),
    "a ring of 100,000": (ring, 10, wave(100_000), {}),
}


def untraceable(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda t, y: function(t, y) if t > -1 else y


def seconds(solve: Callable[..., Any], *args: Any, **options: Any) -> float:
    """The least of five."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        solve(*args, **options)
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    print("| call | SciPy | times as fast | with a branch, which is not traced |")
    print("| --- | --- | --- | --- |")
    for name, (function, end, start, options) in CALLS.items():
        times = [
            seconds(solve, own, (0, end), start, **options)
            for own in (function, untraceable(function))
            for solve in (scipy.integrate.solve_ivp, hooke.solve_ivp)
        ]
        plain, branching = times[0] / times[1], times[2] / times[3]
        print(f"| {name} | {1e3 * times[0]:.4g} ms | {plain:.3g}× | {branching:.2g}× |")


if __name__ == "__main__":
    main()
