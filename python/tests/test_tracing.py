"""What is traced has the function's values, and what is not leaves no mark of the attempt."""

import collections
import dataclasses
import enum
import functools
import math
import random

import numpy as np
import pytest
import scipy.integrate
import scipy.special
import sympy
from numpy import sin
from numpy.testing import assert_allclose

from hooke import solve_ivp

MATRIX = np.array([[0.1, 1, 0], [-1, 0, 0.3], [0.2, 0, -1]])
HALF = np.float32(0.5)
TABLE = {"gain": [0.5, 2]}
Pair = collections.namedtuple("Pair", "a b")
Side = enum.Enum("Side", "LEFT RIGHT")


@dataclasses.dataclass
class Model:
    mass: float = 2
    side: Side = Side.LEFT
    calls: int = 0

    @property
    def inverse(self):
        return 1 / self.mass

    def __call__(self, t, y):
        return -y * (self.inverse if self.side == Side.LEFT else 7)

    def counting(self, t, y):
        self.calls += 1
        return -y


def filled(t, y):
    rates = np.zeros(3)
    rates[:2] = y[1:]
    rates[2] -= sin(y[0]) * math.sqrt(2)
    return rates


def guarded(t, y):
    try:
        return [math.exp(-y[0]), 0, 0]
    except TypeError:
        return [math.exp(-0.3), 0, 0]


PAIR, MODEL, (A, B, C) = Pair(1, 2), Model(), sympy.symbols("a b c")
PURE = [
    filled,
    MODEL,
    MODEL.__call__,
    functools.partial(lambda k, t, y: -k * y, 2),
    lambda t, y: MATRIX @ y - np.dot(y, y) * y + TABLE["gain"][0] * np.cos(t),
    lambda t, y: np.array([y[1] * PAIR.b, -sum(PAIR) * y[0], 1], dtype=float),
    lambda t, y: np.cross(y, [0, 0, 1]) - y / np.linalg.norm(y) ** 3 * 0.1,
    lambda t, y: np.linalg.solve(np.array([[y[0], 2, 0], [3, y[1], 0], [0, 1, 4]]), -y / 5),
    lambda t, y: np.roll(y, 1) - np.mean(y) + np.r_[np.diff(y), HALF],
    lambda t, y: (
        np.tanh([y[1], 0.5, t]) + np.exp(-abs(y)) - np.arctan2(y, 2) + scipy.special.erf(y)
    ),
    lambda t, y: np.clip(-y, -0.5, 0.5) + np.maximum(t, 1) + np.where(t < 1, y, 2**-y),
    lambda t, y: [(t > 1) * y[1], np.heaviside(t - 1, 0) - t % 0.7, np.sign(y[0]) + np.hypot(t, 1)],
    sympy.lambdify((sympy.Symbol("t"), [A, B, C]), [B, -sympy.sin(A), sympy.exp(-C)]),
]
UNTRACEABLE = [
    guarded,
    lambda t, y: -y if y[0] < 0.35 else -2 * y,
    lambda t, y: [math.exp(-y[0]), max(y[1], 0.6), int(t)],
    lambda t, y: -y if isinstance(t, float) else y,
    lambda t, y: y * np.interp(t, [0, 2], [1, -1]),
    lambda t, y: scipy.special.j0(y),
    lambda t, y: y * np.where(y > 1, 2, 1),
    lambda t, y: y * ((t > 1) + (t > 0.5)),
]


@pytest.mark.parametrize("function", PURE + UNTRACEABLE)
def test_traced_or_not_it_agrees_with_scipy(function):
    call = (function, (0, 2), [0.3, 0.5, 0.9])
    ours, theirs = (
        solve(*call, rtol=1e-11, atol=1e-11) for solve in (solve_ivp, scipy.integrate.solve_ivp)
    )
    assert ours.compiled == any(own is function for own in PURE), ours.fallback
    assert (ours.fallback is None) == ours.compiled
    assert_allclose(ours.y[:, -1], theirs.y[:, -1], atol=1e-7)


COUNTED = 0


def test_every_effect_happens_once_for_each_evaluation(capsys):
    times, table, array, model, count = [], {"n": 0}, np.zeros(1), Model(), 0

    def with_nonlocal(t, y):
        nonlocal count
        count += 1
        return -y

    def with_global(t, y):
        global COUNTED
        COUNTED += 1
        return -y

    def with_attribute(t, y):
        with_attribute.calls += 1
        return -y

    with_attribute.calls = 0
    for function, effects in [
        (with_nonlocal, lambda: count),
        (with_global, lambda: COUNTED),
        (with_attribute, lambda: with_attribute.calls),
        (model.counting, lambda: model.calls),
        (lambda t, y: times.append(t) or -y, lambda: sum(isinstance(own, float) for own in times)),
        (lambda t, y: table.update(n=table["n"] + 1) or -y, lambda: table["n"]),
        (lambda t, y: 0 * np.add(array, 1, out=array) - y, lambda: array[0]),
        (lambda t, y: print("called") or -y, lambda: capsys.readouterr().out.count("called")),
    ]:
        result = solve_ivp(function, (0, 1), [1])
        assert not result.compiled and effects() == result.nfev
    assert all(isinstance(own, float) for own in times)


def test_random_numbers_are_drawn_anew_and_none_is_used_up():
    generator = np.random.default_rng(1)
    for noise in (generator.normal, np.random.rand, random.random):
        assert not solve_ivp(lambda t, y, noise=noise: 1e-9 * noise() - y, (0, 1), [1]).compiled
    generator, twin = np.random.default_rng(2), np.random.default_rng(2)
    result = solve_ivp(lambda t, y: 1e-9 * generator.random() - y, (0, 1), [1])
    assert generator.random() == twin.random(result.nfev + 1)[-1]


def test_a_changed_value_is_seen_by_the_next_call():
    gain = np.ones(1)

    def decay(t, y):
        return -gain * y

    for gain[0] in (1, 2):
        result = solve_ivp(decay, (0, 1), [1], rtol=1e-10, atol=1e-10)
        assert result.compiled and result.y[0, -1] == pytest.approx(math.exp(-gain[0]))


def test_a_large_function_is_traced_once_the_solving_proves_long():
    def ring(t, y):
        return np.roll(y, 1) - np.roll(y, -1)

    angles = 2 * math.pi * np.arange(1000) / 1000 * 100
    short, long = (
        solve_ivp(ring, (0, end), np.sin(angles), rtol=1e-9, atol=1e-9) for end in (1, 50)
    )
    assert (short.compiled, long.compiled) == (False, True)
    assert_allclose(long.y[:, -1], np.sin(angles - 100 * math.sin(0.2 * math.pi)), atol=1e-6)


def as_scipy(fun, span, y0, **options):
    theirs = scipy.integrate.solve_ivp(fun, span, y0, max_step=0.01, **options)
    ours = solve_ivp(fun, span, y0, max_step=0.01, **options)
    assert_allclose(ours.y[:, -1], theirs.y[:, -1], atol=0.03)
    return ours, theirs


@pytest.mark.parametrize(
    "rate",
    [
        lambda x, y: (x > 1) * (x < 4) + (x > 2) * (x < 5),
        lambda x, y: np.where(x > 1, True, False) + np.where(x > 2, True, False),
        lambda x, y: np.maximum(x > 1, x > 3) + True,
        lambda x, y: x if y.dtype == float else 2 * x,
    ],
)
def test_truths_and_types_keep_numpys_meaning(rate):
    as_scipy(lambda t, y: [1, 1.0 * rate(y[0], y)], (0, 6), [0, 0])


def test_what_an_event_changes_is_seen_and_what_fun_changes_too():
    tank = Model(mass=1)

    def fill(t, y):
        tank.mass = 1e9 if y[0] < 0.5 else 1
        return 1

    assert_allclose(solve_ivp(tank, (0, 3), [1], events=fill, max_step=0.01).y[0, -1], 0.5, 0.02)
    counted = solve_ivp(tank.counting, (0, 30), [1], events=lambda t, y: t * tank.calls - 1)
    assert len(counted.t_events[0]) == 1


def test_what_fun_writes_to_the_state_lasts():
    def heat(t, u):
        u[0], u[-1] = np.sin(t), u[-2]
        return np.pad(np.diff(u, 2), 1)

    def drain(t, y):
        y[y < 0] = 0
        return [-1 if t < 2 else 1]

    as_scipy(heat, (0, 2), np.zeros(5))
    as_scipy(drain, (0, 4), [1])


def test_the_wrap_of_an_angle_is_a_crossing():
    ours, theirs = as_scipy(
        lambda t, y: [1], (0, 20), [0.1], events=lambda t, y: y[0] % (2 * np.pi) - np.pi
    )
    assert_allclose(ours.t_events[0], theirs.t_events[0], atol=1e-9)
