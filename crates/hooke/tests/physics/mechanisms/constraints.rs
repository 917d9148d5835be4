//! Constraints on typed Lagrangians, and linkages.

use hooke::{Scene, Simulation};

use super::{FALLING, ROD, built_in, read, solvers};
use crate::{assert_close, at, energy, scene};

fn failure(scene: &Scene) -> (f64, String) {
    let failure = Simulation::new(scene)
        .advance_to(scene.end_time())
        .unwrap_err();
    (failure.time(), failure.to_string())
}

#[test]
fn a_pendulum_in_x_and_y_is_the_pendulum_under_every_method() {
    let angle = at(&scene("kind = 'pendulum', angles = '90 deg'", &[]), 2.0).position()[0];
    for (solver, tolerance) in solvers() {
        let own = at(
            &scene(&format!("{FALLING}, {ROD}"), &[("solver", &solver)]),
            2.0005,
        );
        assert_close(
            &read(&own, ["hypot(x, y)", "x*x_dot + y*y_dot"]),
            [1.0, 0.0],
            1e-14,
        );
        let own = at(own.scene(), 2.0);
        assert_close(
            &read(&own, ["x", "rod/29.43"]),
            [angle.sin(), -angle.cos()],
            tolerance,
        );
    }
}

#[test]
fn rattle_keeps_its_order_and_its_energy() {
    let double = "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2 + u_dot^2 + v_dot^2)/2 - \
        y - v', \
        start = { x = 1, y = 0, u = 1, v = 1 }, constraints = { a = 'x^2 + y^2 - 1', b = '(u - \
        x)^2 + (v - y)^2 - 1' }";
    let exact = at(&scene(double, &[("solver.rtol", "1e-13")]), 3.0).position()[2];
    for (method, order) in [("verlet", 2.0), ("yoshida4", 4.0)] {
        let under = |dt| scene(double, &[("solver.method", method), ("solver.dt", dt)]);
        let error = |dt| (at(&under(dt), 3.0).position()[2] - exact).abs();
        assert!(
            ((error("0.02") / error("0.01")).log2() - order).abs() < 0.1,
            "{method}"
        );
    }
    let long = scene(
        &format!("{FALLING}, {ROD}"),
        &[("solver", "{ method = 'verlet', dt = 0.05 }")],
    );
    let worst = |from: f64| {
        let mut run = at(&long, from);
        (1..200)
            .map(|k| {
                run.advance_to(from + 0.05 * f64::from(k))
                    .map(|()| energy(&run).abs())
                    .unwrap()
            })
            .fold(0.0, f64::max)
    };
    assert!(worst(1500.0) < 1.05 * worst(0.0));
}

#[test]
fn a_rolling_disc_runs_in_a_circle() {
    let disc = "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 + s_dot^2/4 + h_dot^2/8', \
        start = { x = [0, 2], y = 0, s = [0, 2], h = [0, 0.5] }, \
        constraints = { a = 'x_dot - s_dot*cos(h)', b = 'y_dot - s_dot*sin(h)' }";
    let own = at(&scene(disc, &[]), 50.0);
    let (sin, cos) = 25.0_f64.sin_cos();
    assert_close(
        &read(&own, ["x", "y", "hypot(a, b)"]),
        [4.0 * sin, 4.0 - 4.0 * cos, 1.0],
        1e-7,
    );
    assert!(own.scene().is_conservative() && own.warnings().is_empty());
}

#[test]
fn a_redundant_constraint_and_a_coordinate_without_mass_change_nothing() {
    let angle = at(&scene("kind = 'pendulum', angles = 1", &[]), 5.0).position()[0];
    let three_cranks = "kind = 'lagrangian', index.i = 3, start = { 'x[i]' = 'i + sin(1)', \
        'y[i]' = '-cos(1)' }, \
        lagrangian = 'sum(i, (x_dot[i]^2 + y_dot[i]^2)/2 - 9.81*y[i])', constraints = { \
        'crank[i]' = 'hypot(x[i] - i, y[i]) - 1', \
        bar = 'hypot(x2 - x0, y2 - y0) - 2', mid_x = 'x0 + x2 - 2*x1', mid_y = 'y0 + y2 - 2*y1' }";
    let massless = format!(
        "{FALLING}, start = {{ x = 'sin(1)', y = '-cos(1)', a = 1 }}, constraints = {{ fx = 'x - \
         sin(a)', fy = 'y + cos(a)' }}"
    );
    for (model, is_redundant) in [(three_cranks, true), (&massless, false)] {
        for (solver, tolerance) in [("{}", 1e-7), ("{ method = 'verlet', dt = 1e-3 }", 1e-4)] {
            let scene = scene(model, &[("solver", solver)]);
            assert_eq!(
                scene.notes().concat().contains("is redundant"),
                is_redundant
            );
            assert_close(&at(&scene, 5.0).position()[..1], [angle.sin()], tolerance);
        }
    }
    let own = at(&scene(&massless, &[]), 0.0);
    assert_close(&read(&own, ["fy"]), [9.81 * 1.0_f64.cos().powi(2)], 1e-12);
}

#[test]
fn the_start_moves_to_the_nearest_state_or_is_refused() {
    let ellipse = scene(
        &format!(
            "{FALLING}, start = {{ x = [3, 1], y = 2 }}, constraints.track = 'x^2/4 + y^2 - 1'"
        ),
        &[],
    );
    let [on, normal, along] = read(
        &Simulation::new(&ellipse),
        [
            "x^2/4 + y^2",
            "(3 - x)*y - (2 - y)*x/4",
            "x*x_dot/4 + y*y_dot",
        ],
    );
    assert_close(&[on, normal, along], [1.0, 0.0, 0.0], 1e-4);
    assert!(ellipse.notes()[0].contains("has moved"));
    for (rest, words) in [
        ("constraints = { a = 'x^2 + y^2 + 1' }", "satisfies `a`"),
        ("constraints = { a = 'x - 1', b = 'x - 2' }", "satisfies `"),
        (
            "constraints = { a = 'x_dot - 1', b = 'x_dot - 2' }",
            "satisfies `",
        ),
        ("constraints = { a = 'x_dot^2 - 1' }", "linear in the rates"),
        ("constraints = { x = 'y' }", "clashes"),
        ("constraints = { a = 't' }", "no coordinate"),
        (
            "contacts = [{ gap = 'y_dot' }]",
            "cannot depend on the rates",
        ),
        (
            "contacts = [{ gap = 'y', friction = 1 }]",
            "slip is missing",
        ),
        (
            "contacts = [{ gap = 'y', friction = 1, slip = 'x' }]",
            "must depend on the rates",
        ),
        ("contacts = [{ gap = 'y', restitution = 2 }]", "from 0 to 1"),
        (
            "contacts = [{ name = 'a', gap = 'y' }, { name = 'a', gap = 'x' }]",
            "second meaning",
        ),
    ] {
        let error = Scene::parse(&format!(
            "model = {{ {FALLING}, start = {{ x = 1, y = 1 }}, {rest} }}"
        ))
        .unwrap_err()
        .to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_linkage_that_locks_is_named_with_the_time() {
    // The coupler and the rocker lie in line where the crank's end is 2.2 from the rocker's pivot.
    let locks = ((0.64 + 2.25 - 4.84) / 2.4_f64).acos() / 2.0;
    for solver in ["{}", "{ dt = 1e-3 }", "{ method = 'verlet', dt = 1e-3 }"] {
        let (time, message) = failure(&built_in(
            "four-bar",
            &[("model.parameters.crank", "0.8"), ("solver", solver)],
        ));
        assert!(
            (time - locks).abs() < 2e-3
                && message.contains("of model.constraints")
                && message.contains("locks"),
            "{message}"
        );
    }
}

#[test]
fn a_parallelogram_turns_through_its_flat_positions() {
    for (first, solver) in [
        (0.0, "{}"),
        (1.0, "{}"),
        (1.2, "{ rtol = 1e-12 }"),
        (1.1, "{ method = 'radau5' }"),
        (0.0, "{ method = 'verlet', dt = 0.01 }"),
    ] {
        let model = format!(
            "kind = 'lagrangian', start = {{ a = [{first}, 3], b = [{first}, 3], c = 0 }}, \
             lagrangian = 'a_dot^2 + b_dot^2 + c_dot^2', \
            constraints = {{ u = 'cos(a) + 2*cos(c) - cos(b) - 2', v = 'sin(a) + 2*sin(c) - \
            sin(b)' }}"
        );
        assert_close(
            at(&scene(&model, &[("solver", solver)]), 10.0).position(),
            [first + 30.0, first + 30.0, 0.0],
            1e-6,
        );
    }
}

/// The double four-bar of the IFToMM's library of benchmarks, which lies flat twice in a turn.
#[test]
fn a_double_four_bar_turns_as_one_pendulum() {
    for speed in [1.0, 1.63, 2.12, 2.96] {
        let model = format!(
            "kind = 'lagrangian', index = {{ i = 3, j = 2 }}, start = {{ 'x[i]' = ['i', \
             {speed}], 'y[i]' = 1 }}, \
            lagrangian = 'sum(i, (x_dot[i]^2 + y_dot[i]^2)/6 - 9.81*y[i]/2) + sum(j, \
            (x_dot[j]*x_dot[j + 1] + y_dot[j]*y_dot[j + 1] + x_dot[j]^2 + y_dot[j]^2 + x_dot[j + \
            1]^2 + y_dot[j + 1]^2)/6 - 9.81*(y[j] + y[j + 1])/2)', \
            constraints = {{ 'a[i]' = '(x[i] - i)^2 + y[i]^2 - 1', 'b[j]' = '(x[j + 1] - x[j])^2 \
            + (y[j + 1] - y[j])^2 - 1' }}"
        );
        let crank = format!(
            "kind = 'lagrangian', start.a = [0, {speed}], lagrangian = \
            '1.5*a_dot^2 - 3.5*9.81*cos(a)'"
        );
        let angle = at(&scene(&crank, &[]), 50.0).position()[0];
        assert_close(
            &at(&scene(&model, &[]), 50.0).position()[..1],
            [angle.sin()],
            1e-4,
        );
    }
}
