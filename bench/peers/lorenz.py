"""Lorenz's equations under SciPy's DOP853. Prints the least seconds and the final state as JSON."""

import json
import sys
import time
from collections.abc import Sequence

from scipy.integrate import solve_ivp


def rates(_t: float, state: Sequence[float]) -> list[float]:
    x, y, z = state
    return [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]


def main() -> None:
    duration, seconds = float(sys.argv[1]), float("inf")
    for _ in range(3):
        started = time.perf_counter()
        solution = solve_ivp(rates, (0, duration), [1, 1, 20], "DOP853", rtol=1e-10, atol=1e-12)
        seconds = min(seconds, time.perf_counter() - started)
    print(json.dumps({"seconds": seconds, "state": solution.y[:, -1].tolist()}))


if __name__ == "__main__":
    main()
