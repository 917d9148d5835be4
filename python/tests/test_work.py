"""Ctrl-C, other threads, progress and checkpoints."""

import signal
import threading
from contextlib import contextmanager

import pytest
from numpy.testing import assert_array_equal

import hooke

SWING = {"model": {"kind": "pendulum", "angles": [2, 1]}, "run": {"duration": 1e9}}


@contextmanager
def interrupted(seconds=0.2):
    """The timer's thread runs only if the work lets go of the GIL."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize(
    "endless",
    [
        lambda: hooke.run(SWING),
        lambda: hooke.Simulation(SWING).advance_to(1e9),
        lambda: hooke.sweep(SWING, {"model.gravity": range(1, 100)}),
        lambda: hooke.lyapunov(SWING),
        lambda: hooke.find(SWING, {"model.gravity": (1, 2)}, maximize="theta0"),
        lambda: hooke.solve_ivp(lambda t, y: [y[1], -y[0]], (0, 1e11), [1, 0], t_eval=[0]),
        lambda: hooke.solve_ivp(lambda t, y: [float(y[1]), -y[0]], (0, 1e11), [1, 0], t_eval=[0]),
    ],
)
def test_ctrl_c_ends_endless_work(endless):
    with interrupted():
        endless()


def test_long_work_shows_a_bar_and_takes_it_away(capsys, monkeypatch):
    monkeypatch.setattr(hooke.options, "progress", True)
    with interrupted(1.5):
        hooke.run(SWING)
    lines = capsys.readouterr().err.split("\r")
    assert "0%" in lines[1] and not lines[-2].strip()


def test_an_interrupted_run_resumes_to_the_same_rows(tmp_path):
    keys = {"run.duration": 2e4, "event": [{"when": "theta0"}]}
    whole, options = hooke.run(SWING, keys), {"checkpoint": tmp_path / "saved", "resume": True}
    with interrupted(whole.seconds / 10):
        hooke.run(SWING, keys, **options)
    saved = (tmp_path / "saved").read_bytes()
    with pytest.raises(hooke.CheckpointError, match="run.duration differs|scene differs"):
        hooke.run(SWING, keys | {"run.duration": 1}, **options)
    assert (tmp_path / "saved").read_bytes() == saved
    for _ in range(2):
        result = hooke.run(SWING, keys, **options)
        assert_array_equal(result.values, whole.values)
        assert_array_equal(result.events.values, whole.events.values)
