"""Ensembles, on one machine and on executors."""

import math
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hooke

SPRING = {
    "model": {
        "kind": "ode",
        "parameters": {"w": 1},
        "start": {"x": 1, "v": 0},
        "rates": {"x": "v", "v": "-w^2*x"},
    },
    "run": {"duration": 2},
}
W = "model.parameters.w"
SWING = {"model": {"kind": "pendulum", "angles": [2, 1]}, "run": {"duration": 5}}
GRAVITIES = {"model.gravity": numpy.linspace(1, 20, 1500)}


def test_a_grid_and_listed_members_follow_the_closed_form():
    members = pandas.DataFrame({"model.start.x": [1, 3]})
    table = hooke.sweep(SPRING, {W: range(1, 4), "run.duration": [1.5, 2]}, members=members)
    assert table[W].tolist() == [1, 1, 2, 2, 3, 3] * 2 and set(table["status"]) == {"finished"}
    assert_allclose(table["x"], table["model.start.x"] * numpy.cos(table[W] * table.t), atol=1e-8)


def test_statistics_over_time_are_numpys():
    table = hooke.over_time(SPRING, {W: [1, 2, 4]})
    exact = numpy.cos(numpy.outer(table.t, [1, 2, 4]))
    assert_allclose(table["x_mean"], exact.mean(axis=1), atol=1e-8)
    assert_allclose(table["x_deviation"], exact.std(axis=1, ddof=1), atol=1e-8)


def test_a_section_has_each_members_crossings():
    table = hooke.section(SPRING, "x", ["v"], {W: [1, 3]}, direction="both")
    assert_allclose(table.t * table[W], numpy.array([1, 1, 3]) * math.pi / 2, rtol=1e-8)


@pytest.mark.parametrize(
    "vary", [None, {W: []}, {W: [[1, 2]]}, {W: ["a"]}, {W: [math.nan]}, {"model.w": [1]}]
)
def test_a_bad_variation_is_refused(vary):
    with pytest.raises(hooke.SceneError):
        hooke.sweep(SPRING, vary)


@pytest.mark.parametrize("carry", [False, "and back"])
def test_chunks_have_the_bits_and_the_warnings_of_one_machine(carry):
    def swept(**options):
        vary = {"model.damping": [0, 0.1, 0.2], "model.masses": [1, -1, 2]}
        with pytest.warns(hooke.HookeWarning) as caught:
            table = hooke.sweep(SWING, vary, carry=carry, **options)
        return table.values.tobytes(), [str(own.message) for own in caught]

    with ThreadPoolExecutor(3) as pool:
        assert swept(executor=pool, chunk=2) == swept(executor=pool) == swept()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "start", sorted({"spawn", "fork"} & {*multiprocessing.get_all_start_methods()})
)
def test_processes_give_the_same_bits_even_if_forked_after_threads_began(start):
    alone = hooke.sweep(SWING, GRAVITIES)
    with ProcessPoolExecutor(2, multiprocessing.get_context(start)) as pool:
        assert_array_equal(hooke.sweep(SWING, GRAVITIES, executor=pool).values, alone.values)
        assert_array_equal(
            pool.submit(hooke.sweep, SWING, GRAVITIES).result(60).values, alone.values
        )


@pytest.mark.skipif(sys.platform == "win32", reason="it kills by a signal")
def test_dask_loses_nothing_with_a_worker():
    from dask.distributed import Client

    class Killing:
        """Kills a worker once it has a result, and more to do."""

        futures = ()

        def submit(self, *call):
            self.futures = (*self.futures, client.submit(*call))
            if len(self.futures) == 20:
                self.futures[0].result()
                os.kill(victim, signal.SIGKILL)
            return self.futures[-1]

    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        victim = min(client.run(os.getpid).values())
        table = hooke.sweep(SWING, GRAVITIES, executor=Killing(), chunk=50)
    assert_array_equal(table.values, hooke.sweep(SWING, GRAVITIES).values)


def test_a_sweep_whose_executor_failed_goes_on_from_its_checkpoint(tmp_path):
    class Counting(ThreadPoolExecutor):
        def submit(self, work, source, plan, part):
            parts.append(part)
            return super().submit(*((work, source, plan, part) if part[0] < good else (int, "x")))

    options, parts, good = {"checkpoint": tmp_path / "saved", "resume": True}, [], 600
    with Counting(1) as pool:
        with pytest.raises(ValueError, match="invalid literal"):
            hooke.sweep(SWING, GRAVITIES, executor=pool, **options)
        parts, good = [], math.inf
        table = hooke.sweep(SWING, GRAVITIES, executor=pool, **options)
    assert parts == [(768, 1024), (1024, 1280), (1280, 1500)]
    assert_array_equal(table.values, hooke.sweep(SWING, GRAVITIES).values)
    assert_array_equal(table.values, hooke.sweep(SWING, GRAVITIES, **options).values)
    with pytest.raises(hooke.CheckpointError, match="vary differs"):
        hooke.sweep(SWING, {"model.gravity": [1, 2]}, **options)
