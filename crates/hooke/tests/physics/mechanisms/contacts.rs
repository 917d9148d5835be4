//! Impacts, resting contact and friction.

use std::f64::consts::{FRAC_PI_2, PI};

use hooke::{Run, Simulation};

use super::{FALLING, read, solvers};
use crate::{assert_close, at, energy, scene};

#[test]
fn a_ball_comes_to_rest_when_its_bounces_add_up() {
    for (solver, _) in solvers() {
        let ball = format!(
            "{FALLING}, start = {{ x = 0, y = 1 }}, contacts = [{{ name = 'floor', gap = 'y', \
             restitution = 0.8 }}]"
        );
        let (scene, rest) = (
            scene(&ball, &[("solver", &solver)]),
            9.0 * (2.0 / 9.81_f64).sqrt(),
        );
        let mut own = at(&scene, rest - 1e-3);
        assert_eq!(read(&own, ["floor"]), [0.0], "{solver}");
        own.advance_to(rest + 1e-3).unwrap();
        assert_eq!(
            read(&own, ["y", "y_dot", "floor"]),
            [0.0, 0.0, 9.81],
            "{solver}"
        );
        assert!(own.warnings().is_empty());
    }
}

#[test]
fn a_ball_leaves_a_shaking_table_when_that_falls_faster() {
    let table = format!(
        "{FALLING}, start = {{ x = 0, y = [0, 1] }}, contacts = [{{ name = 'table', gap = 'y - \
         sin(10*t)/10' }}]"
    );
    let mut run = Run::new(&scene(
        &table,
        &[(
            "event",
            "[{ when = 'y - sin(10*t)/10 > 1e-12', stop = true }]",
        )],
    ));
    run.finish();
    assert_close(&[run.simulation().time()], [0.981_f64.asin() / 10.0], 2e-4);
}

#[test]
fn friction_holds_a_block_until_a_brief_push_passes_its_limit() {
    let block = format!(
        "{FALLING}, start = {{ x = 0, y = 0 }}, forces.x = '1.001*4.905*sin(t/100)', contacts = \
         [{{ name = 'floor', gap = 'y', friction = 0.5, slip = 'x_dot' }}]"
    );
    let (scene, begins) = (scene(&block, &[]), (1.0 / 1.001_f64).asin());
    assert_close(
        &read(&at(&scene, 100.0), ["x", "floor_friction/4.905"]),
        [0.0, -1.001 * 1.0_f64.sin()],
        1e-12,
    );
    let speed = 490.5 * (1.001 * begins.cos() - (FRAC_PI_2 - begins));
    assert_close(&read(&at(&scene, 50.0 * PI), ["x_dot"]), [speed], 1e-8);
    assert_eq!(read(&at(&scene, 300.0), ["x_dot"]), [0.0]);
}

#[test]
fn an_impact_with_friction_spins_a_ball() {
    for (friction, across) in [("1", 3.0 * 5.0 / 7.0), ("0.1", 3.0 - 0.1 * 1.5 * 2.0)] {
        let ball = format!(
            "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 + a_dot^2/5', start = {{ x \
             = [0, 3], y = [1, -2], a = 0 }}, \
            contacts = [{{ gap = 'y', restitution = 0.5, friction = {friction}, slip = 'x_dot - \
            a_dot' }}]"
        );
        assert_close(
            at(&scene(&ball, &[]), 1.0).velocity(),
            [across, 1.0, 2.5 * (3.0 - across)],
            1e-12,
        );
    }
}

#[test]
fn a_rod_that_lands_flat_stays_level() {
    let rod = "kind = 'lagrangian', lagrangian = 'y_dot^2/2 + a_dot^2/6 - y', start = { y = 1, a \
        = 0 }, index.i = 3, \
        contacts = [{ name = 'n', gap = 'y + (i - 1)*sin(a)', restitution = 0.5 }]";
    let scene = scene(rod, &[]);
    assert_close(
        &read(&at(&scene, 1.5 * 2.0_f64.sqrt()), ["y", "a"]),
        [0.25, 0.0],
        1e-9,
    );
    assert_close(
        &read(&at(&scene, 10.0), ["y", "a", "sum(i, n[i])"]),
        [0.0, 0.0, 1.0],
        1e-9,
    );
}

#[test]
fn an_impulse_stops_sliding_that_no_force_can_serve() {
    let chalk = "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 + a_dot^2/6 - 9.81*y', \
        start = { x = [0, -5], y = 'sin(1.1)', a = 1.1 }, \
        contacts = [{ gap = 'y - sin(a)', friction = 3, slip = 'x_dot + sin(a)*a_dot' }]";
    let (scene, (sin, cos)) = (scene(chalk, &[]), 1.1_f64.sin_cos());
    // The tip stops dead, and the angular momentum about it is kept.
    let spin = 5.0 * sin / (1.0 + 1.0 / 3.0);
    assert_close(
        at(&scene, 1e-9).velocity(),
        [-spin * sin, spin * cos, spin],
        1e-6,
    );
    assert!(energy(&at(&scene, 1.0)) < energy(&Simulation::new(&scene)));
}

#[test]
fn a_box_that_is_thrown_comes_to_rest_on_a_side() {
    for (k, (restitution, friction)) in [(0.0, 0.0), (0.9, 0.0), (0.0, 1.0), (0.5, 0.3), (0.7, 0.6)]
        .into_iter()
        .enumerate()
    {
        let model = format!(
            "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 + h_dot^2/12 - 9.81*y', \
             index = {{ i = 2, j = 2 }}, \
            start = {{ x = 0, y = 2, h = [0.3, {k}] }}, define.'p[i,j]' = '(2*i - 1)*0.5*sin(h) \
            + (2*j - 1)*0.5*cos(h)', \
            contacts = [{{ name = 'n', gap = 'y + p[i,j]', restitution = {restitution}, friction \
            = {friction}, slip = 'x_dot - p[i,j]*h_dot' }}]"
        );
        let own = at(&scene(&model, &[]), 30.0);
        assert_close(
            &read(&own, ["y", "x_dot", "h_dot", "sum(i, j, n[i,j])"]),
            [0.5, 0.0, 0.0, 9.81],
            1e-9,
        );
        assert!(own.stats().steps < 5000 && own.warnings().is_empty());
    }
}

#[test]
fn friction_does_not_take_the_place_of_a_rod_where_a_chain_is_straight() {
    let chain = "kind = 'lagrangian', index.i = 2, start = { 'x[i]' = '0.3*(i + 1)', 'y[i]' = 0 }, \
        lagrangian = 'sum(i, (x_dot[i]^2 + y_dot[i]^2)/2 - 9.81*y[i])', \
        constraints = { a = 'hypot(x0, y0) - 0.3', b = 'hypot(x1 - x0, y1 - y0) - 0.3' }, \
        contacts = [{ gap = 'y1 + 0.36', restitution = 0.3, friction = 0.1, slip = 'x1_dot' }]";
    let (mut own, mut least) = (Simulation::endless(&scene(chain, &[])), 0.0);
    for k in 1..4000 {
        own.advance_to(f64::from(k) / 500.0).unwrap();
        assert!(energy(&own) < least + 1e-7, "{k}");
        least = energy(&own).min(least);
    }
}
