"""`solve_ivp` beside SciPy's and closed forms."""

import math
import pickle

import numpy as np
import pytest
import scipy.integrate
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from hooke import solve_ivp

METHODS = ["RK23", "RK45", "DOP853", "Radau", "BDF", "LSODA"]
TIGHT = {"rtol": 1e-9, "atol": 1e-11}


def circle(t, y, w=1.0):
    return [w * y[1], -w * y[0]]


def untraced(function):
    return lambda t, y, *args: function(float(t), y, *args)


def event(function, **attributes):
    def own(t, y, *args):
        return function(t, y)

    vars(own).update(attributes)
    return own


@pytest.mark.parametrize("wrap", [lambda own: own, untraced])
@pytest.mark.parametrize("end", [7, -7])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_scipys_fields(method, end, wrap):
    events = [
        event(lambda t, y: y[0]),
        event(lambda t, y: y[1], direction=-1),
        event(lambda t, y: 1),
    ]
    call = {"method": getattr(scipy.integrate, method), "events": events, "args": (2,), **TIGHT}
    call |= {"t_eval": np.linspace(0, end, 9), "dense_output": True}
    ours = solve_ivp(wrap(circle), (0, end), [0, 1], **call)
    theirs = scipy.integrate.solve_ivp(circle, (0, end), [0, 1], **call)
    assert set(theirs) < set(ours) and ours.compiled == (wrap is not untraced)
    assert (ours.status, ours.message, ours.success) == (0, theirs.message, True)
    assert_array_equal(ours.t, theirs.t)
    assert_allclose(ours.y, [np.sin(2 * ours.t), np.cos(2 * ours.t)], atol=1e-6)
    for own, other in zip(
        ours.t_events + ours.y_events, theirs.t_events + theirs.y_events, strict=True
    ):
        assert own.shape == other.shape
        assert_allclose(own, other, atol=1e-5)
    again = pickle.loads(pickle.dumps(ours))
    assert_array_equal(again.sol(ours.t), ours.y)
    assert again.sol(end / 2).shape == (2,) and {again.sol.t_min, again.sol.t_max} == {0, end}


@pytest.mark.parametrize(("terminal", "direction", "end"), [(True, -1, 1), (3, 0, 2), (True, 0, 0)])
def test_a_terminal_event_ends_an_endless_span(terminal, direction, end):
    zero = event(lambda t, y: y[0], terminal=terminal, direction=direction)
    result = solve_ivp(circle, (0, math.inf), [0, 1], events=zero, **TIGHT)
    assert result.status == 1 and result.t[-1] == result.t_events[0][-1]
    assert result.t[-1] == pytest.approx(end * math.pi, abs=1e-7)


def test_two_crossings_within_one_step_are_found():
    result = solve_ivp(lambda t, y: 1, (0, 100), [0], events=lambda t, y: (y[0] - 50) ** 2 - 1)
    assert_allclose(result.t_events[0], [49, 51])


@pytest.mark.parametrize("method", METHODS)
def test_a_complex_state_turns(method):
    jac = {"jac": [[2j]]} if method in METHODS[3:] else {}
    result = solve_ivp(lambda t, y: 2j * y, (0, 3), [1j], method, dense_output=True, **TIGHT, **jac)
    assert_allclose(result.y[0], 1j * np.exp(2j * result.t), atol=1e-6)
    assert_allclose(result.sol(1.5), [1j * np.exp(3j)], atol=1e-6)
    steady = solve_ivp(lambda t, y: np.ones(2), (0, 1), [0j, 1j], method)
    assert_allclose(steady.y[:, -1], [1, 1 + 1j])


COUNT = 300
SECOND = scipy.sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], (COUNT, COUNT)).tocsr() * (COUNT + 1) ** 2
BAND = np.outer([1, -2, 1], np.full(COUNT, (COUNT + 1) ** 2))


@pytest.mark.parametrize(
    ("options", "most_calls"),
    [
        ({"method": "BDF", "jac": SECOND}, 200),
        ({"method": "Radau", "jac": lambda t, y: SECOND.toarray()}, 300),
        ({"method": "BDF", "jac_sparsity": SECOND}, 200),
        ({"method": "Radau", "vectorized": True}, 300),
        ({"method": "LSODA", "lband": 1, "uband": 1}, 1500),
        ({"method": "LSODA", "lband": 1, "uband": 1, "jac": lambda t, y: BAND}, 1500),
    ],
)
def test_what_is_known_of_a_jacobian_spares_calls(options, most_calls):
    calls, start = [], np.sin(math.pi * np.arange(1, COUNT + 1) / (COUNT + 1))

    def heat(t, y):
        calls.append(t)
        return SECOND @ y

    result = solve_ivp(heat, (0, 0.2), start, rtol=1e-6, atol=1e-9, **options)
    rate = (2 * (COUNT + 1) * math.sin(math.pi / (2 * COUNT + 2))) ** 2
    assert_allclose(result.y[:, -1], start * math.exp(-0.2 * rate), rtol=1e-5)
    assert len(calls) < most_calls


def test_steps_and_tolerances_are_heeded():
    result = solve_ivp(circle, (0, -2), [0, 1], first_step=0.01, max_step=0.25)
    assert result.t[1] == -0.01 and abs(np.diff(result.t)).max() == pytest.approx(0.25)
    decay = solve_ivp(
        lambda t, y: [0, -y[1]], (0, 40), [1, 1], rtol=[1e-3, 1e-8], atol=[np.inf, 1e-30]
    )
    assert decay.y[1, -1] == pytest.approx(math.exp(-40), rel=1e-6, abs=0)


@pytest.mark.parametrize(("span", "y0"), [((3, 3), [1, 2]), ((0, 1), [])])
def test_an_empty_span_or_state_is_as_in_scipy(span, y0):
    ours, theirs = (
        solve(lambda t, y: -y, span, y0, dense_output=True)
        for solve in (solve_ivp, scipy.integrate.solve_ivp)
    )
    for own, other in [
        (ours.t, theirs.t),
        (ours.y, theirs.y),
        (ours.sol([4, 5]), theirs.sol([4, 5])),
    ]:
        assert_array_equal(own, other, strict=True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"y0": [[0, 1]]},
        {"y0": [0, math.nan]},
        {"t_eval": [2]},
        {"t_eval": [0.5, 0.2]},
        {"args": 2},
        {"atol": [1, 1, 1]},
        {"atol": -1},
        {"first_step": 2},
        {"max_step": 0},
        {"method": "BDF", "jac": lambda t, y: [1, 2]},
        {"events": event(lambda t, y: t, terminal=0.5)},
    ],
)
def test_a_mistake_gives_scipys_error(wrong):
    call = {"fun": circle, "t_span": (0, 1), "y0": [0, 1]} | wrong
    with pytest.raises((ValueError, TypeError)) as theirs:
        scipy.integrate.solve_ivp(**call)
    with pytest.raises(theirs.type) as ours:
        solve_ivp(**call)
    assert str(ours.value) == str(theirs.value)


def test_a_users_exception_comes_through_and_a_blow_up_is_a_failure():
    with pytest.raises(ValueError, match="math domain|nonnegative"):
        solve_ivp(lambda t, y: math.sqrt(1 - t), (0, 2), [0])
    with pytest.raises(ZeroDivisionError):
        solve_ivp(circle, (0, 2), [0, 1], events=lambda t, y: 1 / int(t < 1))
    with pytest.raises(ValueError, match="one rate for each"):
        solve_ivp(lambda t, y: [1, 2, 3], (0, 1), [0, 1])
    with pytest.warns(UserWarning, match="no effect.*`jac`"):
        result = solve_ivp(lambda t, y: y**2, (0, 2), [1], jac=None)
    assert (result.status, result.success, result.t[-1]) == (-1, False, pytest.approx(1, abs=1e-2))
