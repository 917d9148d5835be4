//! Constraints, contacts and rigid links, against closed forms and other models.

use std::f64::consts::{FRAC_PI_2, PI};

use hooke::{Draft, Method, Readout, Run, Scene, Simulation};

use crate::{assert_close, at, energy, scene};

const FALLING: &str = "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 - 9.81*y'";
const ROD: &str = "start = { x = 1, y = 0 }, constraints.rod = 'hypot(x, y) - 1'";

fn read<const N: usize>(simulation: &Simulation, quantities: [&str; N]) -> [f64; N] {
    quantities
        .map(|text| Readout::new(simulation).value(&simulation.scene().quantity(text).unwrap()))
}

fn built_in(name: &str, settings: &[(&str, &str)]) -> Scene {
    let mut draft = Draft::open(name).unwrap();
    settings
        .iter()
        .for_each(|(key, value)| draft.set(key, value).unwrap());
    draft.check().unwrap()
}

fn failure(scene: &Scene) -> (f64, String) {
    let failure = Simulation::new(scene)
        .advance_to(scene.end_time())
        .unwrap_err();
    (failure.time(), failure.to_string())
}

fn solvers() -> impl Iterator<Item = (String, f64)> {
    let methods = Method::ALL.iter().filter(|method| method.order() > 1);
    methods.map(|method| match method.is_adaptive() {
        true => (format!("{{ method = '{method}' }}"), 1e-6),
        false => (format!("{{ method = '{method}', dt = 1e-3 }}"), 1e-3),
    })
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
fn the_gallerys_mechanisms_do_what_they_say() {
    let leaves = |name, contact: &str, settings: &[(&str, &str)]| {
        let event = format!("[{{ when = '{contact} < 1e-9', stop = true }}]");
        at(
            &built_in(name, &[settings, &[("event", &event)]].concat()),
            5.0,
        )
        .position()[1]
    };
    assert_close(
        &[leaves("bead-on-a-sphere", "normal", &[])],
        [2.0 / 3.0 * 3.0_f64.to_radians().cos()],
        1e-7,
    );
    assert_close(
        &[leaves("ladder", "wall", &[("model.parameters.mu", "0")])],
        [2.0 / 3.0 * 20.0_f64.to_radians().cos()],
        1e-7,
    );
    let standing = at(
        &built_in("ladder", &[("model.parameters.mu", "0.19")]),
        100.0,
    );
    assert_close(
        &read(&standing, ["theta_dot", "wall"]),
        [0.0, 49.05 * 20.0_f64.to_radians().tan()],
        1e-9,
    );
    assert_close(
        &at(&built_in("rolling-ball", &[]), 1.0).velocity()[..1],
        [1.5],
        1e-12,
    );
    for (lifted, moving) in [("1", [0, 0, 0, 0, 1]), ("2", [0, 0, 0, 1, 1])] {
        let cradle = built_in("cradle", &[("model.parameters.lifted", lifted)]);
        let period = 4.0 * (0.5 / 9.81_f64).sqrt() * 1.620_025_899_124_204;
        let own = at(&cradle, 10.5 * period);
        assert_close(
            own.position(),
            moving.map(|k| f64::from(k) * 40.0_f64.to_radians()),
            1e-5,
        );
        assert!(own.stats().steps < 1000 && own.warnings().is_empty());
    }
    let together = at(
        &built_in("cradle", &[("model.parameters.restitution", "0.8")]),
        30.0,
    );
    assert_close(together.position(), [together.position()[0]; 5], 1e-6);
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
fn neither_samples_nor_a_snapshot_change_a_bit_of_a_mechanism() {
    for name in ["belt", "ladder", "four-bar", "cradle"] {
        let scene = built_in(name, &[]);
        let mut sampled = Simulation::endless(&scene);
        for k in 1..=111 {
            sampled.advance_to(f64::from(k) / 37.0).unwrap();
            sampled = Simulation::restore(&sampled.save());
        }
        assert_eq!(sampled.state(), at(&scene, 3.0).state(), "{name}");
    }
}

#[test]
fn a_drag_keeps_to_the_constraints_and_their_forces_have_arrows() {
    let mut own = Simulation::new(&scene(
        &format!("{FALLING}, {ROD}, bodies = [{{ x = 'x', y = 'y' }}]"),
        &[],
    ));
    own.pose(0, [0.9, -1.2, 0.0]);
    assert_close(own.state(), [0.6, -0.8, 0.0, 0.0], 1e-4);
    own.advance_to(1e-9).unwrap();
    assert_close(
        &own.reactions()[0].1,
        [-0.48 * 9.81, 0.64 * 9.81, 0.0],
        1e-2,
    );
    let ladder = at(&built_in("ladder", &[("model.parameters.mu", "0.19")]), 1.0).reactions();
    assert_eq!(
        ladder.iter().map(|own| own.0).collect::<Vec<_>>(),
        [5, 3, 3]
    );
}

fn chain(places: &[[f64; 3]], rest: &str, solver: &str) -> Scene {
    let particle = |&[x, y, mass]: &[f64; 3]| {
        format!(
            "{{ position = [{x}, {y}, 0], mass = {}, pinned = {} }},",
            mass.abs(),
            mass < 0.0
        )
    };
    let link = |k: usize| format!("{{ between = [{}, {k}], stiffness = inf }},", k - 1);
    let (particles, links): (String, String) = (
        places.iter().map(particle).collect(),
        (1..places.len()).map(link).collect(),
    );
    scene(
        &format!("kind = 'springs', particle = [{particles}], link = [{links}]{rest}"),
        &[("solver", solver)],
    )
}

#[test]
fn rigid_links_are_a_chain_of_pendulums() {
    let angles = at(
        &scene(
            "kind = 'pendulum', angles = ['90 deg', 0], masses = [1, 3]",
            &[],
        ),
        2.0,
    )
    .position()
    .to_vec();
    for (solver, tolerance) in solvers().chain([("{ method = 'verlet' }".to_owned(), 1e-3)]) {
        let own = at(
            &chain(
                &[[0.0, 0.0, -1.0], [1.0, 0.0, 1.0], [1.0, -1.0, 3.0]],
                "",
                &solver,
            ),
            2.0,
        );
        assert_close(
            &read(&own, ["x2"]),
            [angles[0].sin() + angles[1].sin()],
            10.0 * tolerance,
        );
        assert!(own.measures()[1] < 1e-14, "{solver}");
    }
}

#[test]
fn rigid_links_rest_and_slide_on_a_floor() {
    let floor = ", thickness = 0, obstacle = [{ shape = 'floor', height = 0, friction = 0.5 }]";
    // A heavy weight stands on a light foot.
    let standing = at(
        &chain(&[[0.0, 0.0, 1e-3], [0.0, 1.0, 10.0]], floor, "{}"),
        0.2,
    );
    assert_close(
        standing.state(),
        [0.0, 0.0, 0.0, 0.0, 1.0, 0.0].into_iter().chain([0.0; 6]),
        1e-9,
    );
    let mut sliding = Simulation::new(&chain(&[[0.0, 0.0, 1.0], [1.0, 0.0, 2.0]], floor, "{}"));
    sliding.edit(|state| (state[6], state[9]) = (3.0, 3.0));
    sliding.advance_to(2.0).unwrap();
    assert_close(
        &read(&sliding, ["x0", "x1 - x0", "vx1"]),
        [9.0 / 9.81, 1.0, 0.0],
        3e-3,
    );
}

#[test]
fn a_chain_that_is_taut_between_two_pins_is_left_to_xpbd() {
    let taut = [[0.0, 0.0, -1.0], [1.0, 0.0, 1.0], [2.0, 0.0, -1.0]];
    assert_eq!(chain(&taut, "", "{}").method().to_string(), "xpbd");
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
