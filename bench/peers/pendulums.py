"""Double pendulums under SciPy and heyoka. Prints the least seconds and the final state as JSON.

Usage: pendulums.py scipy|heyoka TOLERANCE, for one pendulum;
or pendulums.py batch TOLERANCE SIDE, for a grid.
heyoka's compiling is not timed.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import heyoka
import numpy
from scipy.integrate import solve_ivp

START = [math.radians(120), math.radians(-10), 0.0, 0.0]
Result = tuple[float, list[float]]


def rates(state: Any, maths: ModuleType) -> list[Any]:
    a, b, u, v = state
    s, c = maths.sin(a - b), maths.cos(a - b)
    upper = -s * v * v / 2 - 9.81 * maths.sin(a)
    lower = s * u * u - 9.81 * maths.sin(b)
    first = (upper - c * lower / 2) / (1 - c * c / 2)
    return [u, v, first, lower - c * first]


def system() -> list[tuple[Any, Any]]:
    state = heyoka.make_vars("a", "b", "u", "v")
    return list(zip(state, rates(state, heyoka), strict=True))


def least(work: Callable[[], list[float]], repeats: int) -> Result:
    def timed() -> Result:
        started = time.perf_counter()
        state = work()
        return time.perf_counter() - started, state

    return min(timed() for _ in range(repeats))


def under_scipy(tolerance: float) -> Result:
    def work() -> list[float]:
        solution = solve_ivp(
            lambda _, y: rates(y, math),
            (0, 10),
            START,
            "DOP853",
            rtol=tolerance,
            atol=tolerance,
        )
        return list(solution.y[:, -1])

    return least(work, 2)


def under_heyoka(tolerance: float) -> Result:
    integrator = heyoka.taylor_adaptive(system(), START, tol=tolerance)

    def work() -> list[float]:
        integrator.time, integrator.state[:] = 0.0, START
        integrator.propagate_until(10.0)
        return list(integrator.state)

    return least(work, 30)


def in_batches(tolerance: float, side: int) -> Result:
    """The state is each member's first angle at 5 s."""
    angles = numpy.linspace(-1, 1, side) * math.pi * (1 - 1 / side)
    starts = numpy.zeros((4, side * side))
    starts[0], starts[1] = numpy.repeat(angles, side), numpy.tile(angles, side)
    size = 8
    integrator = heyoka.taylor_adaptive_batch(system(), starts[:, :size], tol=tolerance)

    def work() -> list[float]:
        ends = numpy.empty(side * side)
        for first in range(0, side * side, size):
            integrator.set_time(0.0)
            integrator.state[:] = starts[:, first : first + size]
            integrator.propagate_until(5.0)
            ends[first : first + size] = integrator.state[0]
        return list(ends)

    return least(work, 2)


def main() -> None:
    peer, tolerance = sys.argv[1], float(sys.argv[2])
    if peer == "batch":
        seconds, state = in_batches(tolerance, int(sys.argv[3]))
    else:
        seconds, state = {"scipy": under_scipy, "heyoka": under_heyoka}[peer](tolerance)
    print(json.dumps({"seconds": seconds, "state": state}))


if __name__ == "__main__":
    main()
