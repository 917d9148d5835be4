"""Studies and SymPy's models, against closed forms; and their figures."""

import doctest
import importlib
import io
import math
import pathlib
import pickle
import pkgutil

import matplotlib
import numpy
import pandas
import pytest
import sympy
from numpy.testing import assert_allclose

import hooke

matplotlib.use("Agg")

t, k, c, g = sympy.symbols("t k c g")
x, y = sympy.Function("x")(t), sympy.Function("y")(t)
K, C = "model.parameters.k", "model.parameters.c"


def spring(damping=0.0):
    lagrangian, forces = (x.diff(t) ** 2 - k * x**2) / 2, {x: -c * x.diff(t)}
    return hooke.from_sympy(lagrangian, {x: 1}, {k: 4, c: damping}, forces=forces)


def damped(times, stiffness=4.0, damping=0.2):
    w = math.sqrt(stiffness - damping**2 / 4)
    return numpy.exp(-damping * times / 2) * (
        numpy.cos(w * times) + damping / (2 * w) * numpy.sin(w * times)
    )


def is_presentable(result):
    """It pickles, sums itself up, and has a figure with labelled axes."""
    result = pickle.loads(pickle.dumps(result))
    ax = result.plot()
    ax.figure.savefig(io.BytesIO())
    matplotlib.pyplot.close(ax.figure)
    return ax.get_ylabel() and "<table>" in result._repr_html_() and len(result.to_pandas())


@pytest.mark.parametrize(
    ("model", "start"),
    [
        (sympy.Eq(x.diff(t, 2) + c * x.diff(t), -k * x), {x: (1, 0)}),
        ([x.diff(t) - y, 2 * y.diff(t) + 2 * c * x.diff(t) + 2 * k * x], {x: 1, y: 0}),
        ({x: y, y: -c * y - k * x}, {x: k / 4, y: 0}),
    ],
)
def test_equations_of_any_form_give_the_damped_spring(model, start):
    result = hooke.run(hooke.from_sympy(model, start, {k: 4, c: sympy.Rational(1, 5)}))
    assert_allclose(result["x"], damped(result.t), atol=1e-8)


def test_a_constraint_gives_a_rod_and_its_force():
    lagrangian = (x.diff(t) ** 2 + y.diff(t) ** 2) / 2 - g * y
    rod = {"rod": sympy.Eq(sympy.sqrt(x**2 + y**2), 1)}
    scene = hooke.from_sympy(lagrangian, {x: 1, y: 0}, {g: 9.81}, constraints=rod, bodies=[(x, y)])
    result = hooke.run(scene, {"run.record": ["y", "rod"], "run.duration": 2})
    assert_allclose(abs(result["rod"]), 3 * 9.81 * -result["y"], atol=1e-6)


def test_expressions_keep_their_values_and_awkward_names():
    a, b = sympy.symbols(r"\lambda_{1} energy")
    pieces = sympy.Piecewise((a, t < 1), (-b, (t > 2) | (t < 0)), (sympy.E, True))
    smooth = (
        a ** (-b / 2) - 1 / sympy.sqrt(a + t) + sympy.Max(a, b) * sympy.atan2(-t, b) - (-a) ** 3
    )
    for rate in (pieces, smooth, sympy.Heaviside(t - 1) * abs(t - 2) / 3):
        scene = hooke.from_sympy({x: rate}, {x: 0}, {a: 2, b: 3}, set={"run.duration": 3})
        exact = sympy.Integral(rate.subs({a: 2, b: 3}), (t, 0, 1)).evalf()
        exact += sum(sympy.Integral(rate.subs({a: 2, b: 3}), (t, n, n + 1)).evalf() for n in (1, 2))
        assert hooke.run(scene)["x"][-1] == pytest.approx(float(exact), rel=1e-8)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (x.diff(t) ** 2 - g * x, "g has no value"),
        (x.diff(t, 2) ** 2, "only first derivatives"),
        (x.diff(t) ** 2 + sympy.I * x, "real number"),
        (x.diff(t) ** 2 - sympy.besselj(0, x), "besselj"),
        ([x.diff(t) ** 2 - 1], "linear"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(model, words):
    with pytest.raises(hooke.SceneError, match=words):
        hooke.from_sympy(model, {x: 1})


def test_a_spectrum_and_the_modes_have_the_springs_frequency():
    spectrum, modes = hooke.spectrum(spring(), "x", {"run.duration": 200}), hooke.modes(spring(0.2))
    assert_allclose(spectrum.peaks.values[0], [1 / math.pi, 1], rtol=1e-3)
    assert_allclose(modes.values, [[math.sqrt(3.99) / (2 * math.pi), 0.1, 1]], rtol=1e-7)
    assert modes.stable and is_presentable(spectrum) and is_presentable(modes)


def test_a_sound_has_the_springs_pitch_and_a_slow_one_names_a_speed(tmp_path):
    sound = hooke.sound(spring(), "x", 1000 * math.pi, {"run.duration": 100 * math.pi})
    assert numpy.argmax(abs(numpy.fft.rfft(sound.samples))) == 100
    sound.save(tmp_path / "note.wav")
    assert (tmp_path / "note.wav").stat().st_size == 44 + 2 * 4410
    assert "<audio" in sound._repr_html_()
    with pytest.warns(hooke.HookeWarning, match="below hearing. speed = "):
        hooke.sound(spring(), "x", 20, {"run.duration": 20})


def test_a_sheet_takes_its_friction_as_an_array_and_has_a_catalogue_with_places():
    friction = {"static": numpy.linspace(1, 2, 6), "dynamic": 0.5}
    model = {"kind": "blocks", "count": [3, 2], "driver_speed": "t/100", "friction": friction}
    quakes = hooke.run({"model": model, "run": {"duration": 30}}).earthquakes
    assert quakes["start"][0] == pytest.approx(200**0.5)
    assert (quakes["x"][0], quakes["y"][0], quakes["area"][0]) == (0, 0, quakes["blocks"][0])


def test_lorenzs_exponents_add_up_to_the_divergence():
    exponents = hooke.lyapunov("lorenz", 3, {"run.duration": 200})
    assert exponents["exponent"].sum() == pytest.approx(-41 / 3, rel=1e-4)
    assert is_presentable(exponents)


def test_a_search_finds_every_root_or_says_that_there_is_none():
    scene = spring().set({"run.duration": 1})
    roots = hooke.find(scene, {K: (1, 30)}, where="x == 0")
    assert_allclose(numpy.sqrt(roots[K]), [math.pi / 2, 3 * math.pi / 2], rtol=1e-8)
    assert_allclose(
        hooke.find(scene, {K: (1, 30)}, minimize="x").values, [[math.pi**2, -1]], rtol=1e-4
    )
    with pytest.raises(hooke.NotFoundError):
        hooke.find(scene, {K: (1, 30)}, where="x == 2")


def test_van_der_pols_cycle_has_its_period():
    equation = x.diff(t, 2) - (1 - x**2) * x.diff(t) + x
    orbit = hooke.orbit(hooke.from_sympy([equation], {x: 2}, set={"run.duration": 30}))
    assert (orbit.period, orbit.stability) == (pytest.approx(6.6632868593), "stable")
    assert_allclose(
        hooke.run(orbit.scene, {"run.duration": orbit.period}).state, orbit.state, atol=1e-7
    )
    assert abs(orbit.multipliers[0]) == pytest.approx(1, abs=1e-6) and "6.66" in repr(orbit)


def test_a_fit_reads_arrays_frames_and_files_alike(tmp_path):
    times = numpy.linspace(0, 10, 101)
    frame = pandas.DataFrame({"who": "me", "t": times, "place": damped(times, 7, 0.3)})
    frame.loc[5, "place"] = None
    frame.to_csv(tmp_path / "data.csv", sep=";", decimal=",", index=False)
    fits = [
        hooke.fit(spring(0.1), {"x": frame["place"].to_numpy(), "t": times}, [K, C]),
        hooke.fit(spring(0.1), frame, [K, C], {"x": "place"}),
        hooke.fit(spring(0.1), tmp_path / "data.csv", [K, C], {"x": 2}, time="t"),
    ]
    for fit in fits:
        assert_allclose([fit[K], fit[C]], [7, 0.3], rtol=1e-6)
    assert_allclose(hooke.run(fit.scene)["x"][-1], damped(10, 7, 0.3), rtol=1e-5)
    assert is_presentable(fit)
    with pytest.raises(hooke.SceneError, match="place"):
        hooke.fit(spring(), frame, K, {"x": "plaec"})


def test_runs_and_sweeps_are_presentable():
    grid = {K: [1, 2, 3], C: [0, 1]}
    assert is_presentable(hooke.run(spring().set({"title": "$ and $ }"})))
    assert is_presentable(hooke.sweep(spring(), grid)) and is_presentable(
        hooke.over_time(spring(), grid)
    )
    assert is_presentable(hooke.section(spring(), "x", "x_dot", grid))


@pytest.mark.parametrize("name", ["double-pendulum", "lorenz", "flag"])
def test_an_animation_moves(name):
    animation = hooke.run(name, {"run.duration": 0.4}).animate(fps=5, speed=1)
    pictures = {line for line in animation._repr_html_().split("frames[") if "base64" in line}
    assert len({own.split("base64")[1][:100_000] for own in pictures}) == 3


def test_the_docstrings_examples_hold():
    names = [own.name for own in pkgutil.iter_modules(hooke.__path__, "hooke.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in ["hooke", *names]]
    assert sum(own.attempted for own in results) > 10 and not any(own.failed for own in results)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/solve-ivp.md"])
def test_the_manuals_examples_run(page):
    text = (pathlib.Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    blocks, names = [own.split("```")[0] for own in text.split("```python\n")[1:]], {}
    for block in blocks:
        exec(block, names)  # noqa: S102
    assert {"hooke", "solve_ivp"} & set(names)


def test_a_fit_takes_times_and_dates_as_pandas_has_them():
    truth = hooke.run("simple-pendulum", {"run.duration": 3, "model.lengths.0": 1.2})
    times = pandas.to_timedelta(truth.t, unit="s")
    for column in times, pandas.Timestamp("2020-01-01") + times:
        data = pandas.DataFrame({"t": column, "theta0": truth["theta0"]})
        assert hooke.fit("simple-pendulum", data, "model.lengths.0")["model.lengths.0"] == (
            pytest.approx(1.2, rel=1e-5)
        )
