//! Switches that the motion slides along, and jumps in a Lagrangian.

use hooke::{Method, Simulation};

use crate::{assert_close, at, energy, scene};

fn ode(start: &str, rates: &str, solver: &str, end: f64) -> Simulation {
    at(
        &scene(
            &format!("kind = 'ode', start = {{ {start} }}, rates = {{ {rates} }}"),
            &[("solver", solver)],
        ),
        end,
    )
}

fn lagrangian(text: &str, start: &str, rest: &str, end: f64) -> Simulation {
    at(
        &scene(
            &format!("kind = 'lagrangian', lagrangian = '{text}', start = {{ {start} }}{rest}"),
            &[],
        ),
        end,
    )
}

#[test]
fn a_block_sticks_exactly_under_every_method() {
    let model = "kind = 'lagrangian', start.x = 1.05, lagrangian = 'x_dot^2/2 - x^2/2', forces.x \
        = '-0.1*sign(x_dot)'";
    for method in Method::ALL {
        let step = if method.is_adaptive() {
            ""
        } else {
            ", dt = 2e-3"
        };
        let scene = scene(
            model,
            &[("solver", &format!("{{ method = '{method}'{step} }}"))],
        );
        let mut own = at(&scene, 17.0);
        let place = own.position()[0];
        own.advance_to(19.0).unwrap();
        assert_eq!(own.state(), [place, 0.0], "{method}");
        assert!(
            (place + 0.05).abs() < if method.order() > 1 { 1e-5 } else { 2e-2 },
            "{method}: {place}"
        );
    }
}

#[test]
fn friction_sticks_however_it_is_written() {
    for friction in [
        "2*sign(v)",
        "2*v/abs(v)",
        "if(v > 0, 2, -2)",
        "2*(v > 0) - 2*(v < 0)",
        "4*heaviside(v) - 2",
        "sign(v) - sign(-3*v)",
        "2*sign(v)*exp(0*abs(v))",
        "if(v >= 0, 2, -2)",
        "clamp(4*ceil(v) - 2, -2, 2)",
    ] {
        for solver in ["{}", "{ method = 'radau5' }", "{ dt = 0.3 }"] {
            // It stops at 2 − √2, and is torn loose at 2.
            let rates = format!("v = 't - ({friction})'");
            assert_eq!(
                ode("v = 1", &rates, solver, 1.9).state(),
                [0.0],
                "{friction} under {solver}"
            );
            assert_close(ode("v = 1", &rates, solver, 5.0).state(), [4.5], 1e-8);
        }
    }
}

#[test]
fn a_stuck_body_does_not_sleep_through_a_brief_excess() {
    let begins = (1.0 / 1.0001_f64).asin();
    let speed = 1.0001 * begins.cos() - (std::f64::consts::FRAC_PI_2 - begins);
    let own = ode(
        "v = 0",
        "v = '1.0001*sin(t - 1000)*(t > 1000) - sign(v)'",
        "{}",
        1000.0 + std::f64::consts::FRAC_PI_2,
    );
    assert_close(own.state(), [speed], 1e-11);
    let own = ode(
        "v = 0, x = 0",
        "v = '3*exp(-((t - 70)/0.01)^2) - sign(v)', x = 'v'",
        "{}",
        100.0,
    );
    assert!(own.state()[0] == 0.0 && own.state()[1] > 1e-4);
}

#[test]
fn stacked_blocks_move_as_one_until_the_top_one_slips() {
    // The floor holds up to 1, and the blocks hold each other up to 2.
    let rates = "a = 't - sign(a) - 2*sign(a - b)', b = '2*sign(a - b)'";
    for solver in ["{}", "{ method = 'radau5' }", "{ dt = 0.3 }"] {
        for (time, exact) in [(0.9, [0.0, 0.0]), (4.0, [2.25, 2.25]), (7.0, [10.0, 8.0])] {
            assert_close(
                ode("a = 0, b = 0", rates, solver, time).state(),
                exact,
                1e-8,
            );
        }
    }
    // Three surfaces, of which two would do.
    let rates = "a = 't - sign(a) - 3*sign(a - b)', b = '3*sign(a - b) - sign(b)'";
    assert_eq!(ode("a = 0, b = 0", rates, "{}", 1.99).state(), [0.0, 0.0]);
    assert_close(
        ode("a = 0, b = 0", rates, "{}", 4.0).state(),
        [1.0, 1.0],
        1e-8,
    );
}

#[test]
fn the_motion_follows_a_surface_that_is_curved_or_moves() {
    let own = ode(
        "x = 2, y = 0",
        "x = '-y - x*sign(x^2 + y^2 - 1)', y = 'x - y*sign(x^2 + y^2 - 1)'",
        "{}",
        50.0,
    );
    assert_close(own.state(), [50.0_f64.cos(), 50.0_f64.sin()], 1e-7);
    assert_close(
        ode("x = 3", "x = '-2*sign(x - sin(t))'", "{}", 20.0).state(),
        [20.0_f64.sin()],
        1e-12,
    );
    // The belt's speed jumps, and the block takes a second to follow.
    assert_close(
        ode("v = 1", "v = '-sign(v - if(t < 5, 1, 2))'", "{}", 5.5).state(),
        [1.5],
        1e-10,
    );
}

#[test]
fn a_switch_on_a_position_holds_a_body_once_its_swing_has_died() {
    assert_eq!(
        ode(
            "x = 1, v = 0",
            "x = 'v', v = '-sign(x) - sign(v)/2'",
            "{}",
            50.0
        )
        .state(),
        [0.0, 0.0]
    );
    let own = lagrangian("x_dot^2/2 - abs(x) + x*t/4", "x = 0", "", 6.0);
    assert_close(own.state(), [1.0 / 3.0, 0.5], 1e-8);
}

#[test]
fn a_jump_in_the_lagrangian_gives_its_impulse() {
    let free = "(x_dot^2 + y_dot^2)/2";
    for (text, rest, exact) in [
        // Refraction, reflection, a mass that jumps in time, and one that jumps in space.
        (format!("{free} + 6*(x > 1)"), "", [4.0, 1.0]),
        (format!("{free} - 2.1*(x > 1)"), "", [-2.0, 1.0]),
        (format!("{free}*if(t < 1, 1, 4)"), "", [0.5, 0.25]),
        (format!("{free}*if(x < 1, 1, 2)"), "", [1.5, 0.5]),
        // A wall that comes at speed 1, and a step across a rail.
        (format!("{free} - 100*(x > 3 - t)"), "", [-4.0, 1.0]),
        (
            format!("{free} - 1.875*(x > 1)"),
            ", constraints.rail = 'x - 2*y'",
            [1.0, 0.5],
        ),
    ] {
        assert_close(
            lagrangian(&text, "x = [0, 2], y = [0, 1]", rest, 3.0).velocity(),
            exact,
            1e-9,
        );
    }
    let relativistic = lagrangian("-sqrt(1 - x_dot^2) + 5/12*(x > 1)", "x = [0, 0.6]", "", 3.0);
    assert_close(relativistic.velocity(), [0.8], 1e-9);
    let well = lagrangian(
        "x_dot^2/2 - x^2/2 - 0.1*floor(3*x)^2",
        "x = [0.1, 2]",
        "",
        200.0,
    );
    assert!((energy(&well) - 2.005).abs() < 1e-6 && well.warnings().is_empty());
}

#[test]
fn a_body_that_settles_against_a_jump_does_not_sink_through_it() {
    let model = "kind = 'lagrangian', start.y = 0, lagrangian = 'y_dot^2/2 - y - 10*(y < 0)'";
    let failure = Simulation::new(&scene(model, &[]))
        .advance_to(10.0)
        .unwrap_err();
    assert!(failure.to_string().contains("model.contacts"), "{failure}");
}
