"""Scenes, runs and stepping."""

import copy
import json
import math
import pickle
import subprocess
import sys

import numpy
import pytest
from scipy.special import ellipk

import hooke

SWING = {"model": {"kind": "pendulum", "angles": [2, 1]}, "run": {"duration": 5}}
TEXT = "[model]\nkind = 'pendulum' # two rods\nangles = [2, 1]\n[run]\nduration = 5\n"


def test_every_form_of_a_scene_has_the_bits_of_the_command(tmp_path):
    path = tmp_path / "a=b.toml"
    path.write_text(TEXT)
    command = [sys.executable, "-m", "hooke", "run", path, "--json"]
    expected = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    dotted = {"model.kind": "pendulum", "model.angles": numpy.array([2, 1]), "run.duration": 5}
    for scene in (SWING, TEXT, path, str(path), dotted, hooke.Scene(SWING)):
        result = hooke.run(scene)
        assert result.state.tolist() == expected["state"] == result.values[-1, 1:5].tolist()
        assert (result.status, result.t[-1], result.steps) == ("finished", 5, expected["steps"])


def test_the_command_does_not_wait_for_numpy():
    line = "import sys, hooke.__main__; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", line], check=True)


def test_a_period_is_the_elliptic_integrals():
    keys = {
        "model.angles": ["120 deg"],
        "measure": [{"name": "T", "kind": "period", "of": "theta0"}],
    }
    result = hooke.run(SWING, set=keys | {"run.duration": 20})
    assert result.measures["T"] == pytest.approx(4 * ellipk(0.75) / math.sqrt(9.81), rel=1e-7)


def test_columns_are_views_that_pickle_and_convert():
    result = hooke.run("bouncing-ball")
    assert numpy.shares_memory(result.t, result.values) and not result.values.flags.owndata
    again, frame = pickle.loads(pickle.dumps(result)), result.to_pandas()
    assert (again.values == result.values).all() and list(frame) == result.columns
    assert again.scene.to_toml() == result.scene.to_toml()
    assert list(again.events.to_pandas()["name"]) == list(result.events["name"]) != []
    with pytest.raises(KeyError, match="Did you mean theta0"):
        hooke.run(SWING)["thta0"]


def test_earthquakes_are_those_that_are_counted():
    result = hooke.run("ten-blocks")
    assert len(result.earthquakes) == result.measures["earthquakes"] > 0


def test_a_scene_keeps_its_comments_and_its_data(tmp_path, monkeypatch):
    assert "# two rods" in hooke.Scene(TEXT).set({"model.gravity": 1.62}).to_toml()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "push.csv").write_text("t,f\n0,0\n1,2\n")
    model = {
        "kind": "ode",
        "data": {"f": {"file": "push.csv"}},
        "start": {"x": 0},
        "rates": {"x": "f(t)"},
    }
    saved = pickle.dumps(hooke.Scene({"model": model, "run": {"duration": 1}}))
    (tmp_path / "push.csv").unlink()
    assert hooke.run(pickle.loads(saved))["x"][-1] == pytest.approx(1, rel=1e-9)


@pytest.mark.parametrize("title", ['"quoted" \\ $x$', "two\nlines", "<b>𝜃</b> \x7f"])
def test_text_stays_text(title):
    result = hooke.run(SWING, set={"title": title})
    assert result.scene.title == title and "<b>𝜃" not in result._repr_html_()


@pytest.mark.parametrize(
    ("scene", "keys", "words"),
    [
        (SWING, {"model.masses": -1}, "model.masses"),
        (SWING, {"model.gravity": math.nan}, "model.gravity"),
        (SWING, {"model.gravity": 1j}, "model.gravity"),
        (SWING, {"model.gravety": 1}, "gravity"),
        ("double-pendulm", None, "double-pendulum"),
        ("missing.toml", None, "cannot read missing.toml"),
        ("[model]\nkind = ", None, "not valid TOML"),
        ({}, None, "model"),
    ],
)
def test_a_mistake_is_named(scene, keys, words):
    with pytest.raises(hooke.SceneError, match=words) as caught:
        hooke.run(scene, set=keys)
    again = pickle.loads(pickle.dumps(caught.value))
    assert (str(again), again.key) == (str(caught.value), caught.value.key)


def test_rows_that_would_not_fit_are_refused_at_once():
    with pytest.raises(MemoryError, match="run.sample"):
        hooke.run("pluck", set={"model.beads": 100_000, "run.duration": 1e-3, "run.sample": 1e-11})


def test_a_failure_keeps_its_rows_and_warns_from_the_callers_line():
    scene = {"model": {"kind": "ode", "start": {"x": 1}, "rates": {"x": "x^2"}}}
    with pytest.warns(hooke.HookeWarning) as caught:
        result = hooke.run(scene, set={"run.duration": 2})
    assert caught[0].filename == __file__ and result.status == "failed"
    assert result["x"][250] == pytest.approx(2) and result.time == pytest.approx(1)
    with pytest.raises(hooke.SimulationError):
        hooke.Simulation(scene).advance_to(2)


def test_stepping_and_copies_have_the_bits_of_a_run():
    simulation, times = hooke.Simulation(SWING), []
    simulation.advance_to(1.2345)
    copies = [copy.copy(simulation), pickle.loads(pickle.dumps(simulation))]
    while not simulation.has_ended:
        simulation.step()
        times.append(simulation.time)
    assert (numpy.diff(times) > 0).all() and len(times) > 20
    for own in [simulation, *copies]:
        own.advance_to(99)
        assert own.state.tolist() == hooke.run(SWING).state.tolist()


def test_an_edit_changes_the_state_and_a_bad_one_does_not():
    simulation = hooke.Simulation(SWING, endless=True)
    simulation.edit({"theta0": 0, "theta1": 0})
    for bad in ({"theta": 1}, [1, 2], {"omega0": math.inf}):
        with pytest.raises(ValueError, match="state"):
            simulation.edit(bad)
    simulation.advance_to(7)
    assert (simulation.time, simulation["kinetic"]) == (7, 0)
    with pytest.raises(ValueError, match="not ahead"):
        simulation.advance_to(6)
