//! Cloth as the material that its scene names, whatever the solver.

use std::f64::consts::TAU;

use crate::{assert_close, at, energy, grid_mesh, scene};

const CURTAIN: &str =
    "kind = 'cloth', particles = [2, 16], upright = true, pins = 'edge', mass = 1,
    damping = 20, stiffness = { structural = 1, shear = 0, bend = 0 }";

fn lowest(position: &[f64]) -> f64 {
    (position.iter().skip(1).step_by(3)).fold(0.0, |least, y| y.min(least))
}

#[test]
fn a_stiff_curtain_sags_as_hookes_law_says() {
    for stiffness in [1e3, 1e4, 1e5] {
        let hung = at(
            &scene(
                CURTAIN,
                &[("model.stiffness.structural", &stiffness.to_string())],
            ),
            1.5,
        );
        assert!(hung.warnings().is_empty());
        // Its links carry 1 to 15 particles of 1/32 kg.
        assert_close(
            &[(-1.0 - lowest(hung.position())) * stiffness / (120.0 * 9.81 / 32.0)],
            [1.0],
            0.06,
        );
    }
}

#[test]
fn links_tear_by_their_load_at_any_step() {
    // The top links carry 4.6 N, a strain of 6.9e-4, and up to twice that as they take the load.
    for dt in ["1e-3", "1e-4", "2e-5"] {
        let broken = |tear| {
            let keys = [
                ("model.stiffness.structural", "1e5"),
                ("model.tear", tear),
                ("solver.dt", dt),
            ];
            at(&scene(CURTAIN, &keys), 0.5).measures()[2]
        };
        assert!(broken("1.5e-3") == 0.0 && broken("6e-4") > 0.0, "{dt}");
    }
    let rigid = scene(
        CURTAIN,
        &[
            ("model.stiffness.structural", "inf"),
            ("model.tear", "1e-9"),
        ],
    );
    assert!(
        rigid.warnings()[0].contains("needs a stiffness") && at(&rigid, 0.2).measures()[2] == 0.0
    );
}

#[test]
fn a_net_hung_by_a_corner_closes_up() {
    let net = "kind = 'cloth', particles = 7, pins = [0], stiffness = { shear = 0, bend = 0 },
        damping = 3, self_collision = false";
    let hung = at(&scene(net, &[]), 12.0);
    assert_close(&[lowest(hung.position())], [-2.0], 1e-3);
    assert_close(hung.velocity(), [0.0; 147], 1e-3);
}

#[test]
fn a_meshs_mass_follows_its_area() {
    let uneven = grid_mesh(&[&|u, v| [u, -v * v * v, 0.0]], 7);
    let model = format!(
        "kind = 'cloth', mesh = '{}', mass = 1",
        uneven.path().display()
    );
    assert_close(
        &[energy(&at(&scene(&model, &[]), 0.0))],
        [-9.81 / 2.0],
        1e-12,
    );
}

#[test]
fn a_scripted_end_drives_a_spring_as_theory_says() {
    let model = "kind = 'springs', gravity = 0, link = [{ between = [0, 1], stiffness = 9 }],
        particle = [{ position = [0, 0, 0] }, { position = [1, 0, 0] }],
        move = [{ particles = [0], to = ['0.1*sin(2*t)', 'y', 'z'] }]";
    let exact = 1.0 + 0.1 * 9.0 / 5.0 * (4_f64.sin() - 2.0 / 3.0 * 6_f64.sin());
    for (solver, tolerance) in [
        ("{}", 1e-8),
        ("{ method = 'radau5' }", 1e-7),
        ("{ method = 'verlet', dt = 1e-3 }", 1e-6),
        ("{ method = 'xpbd', dt = 1e-4 }", 1e-3),
        ("{ method = 'implicit-euler', dt = 1e-4 }", 1e-3),
    ] {
        let driven = at(&scene(model, &[("solver", solver)]), 2.0);
        assert_close(
            &[driven.position()[0], driven.position()[3]],
            [0.1 * 4_f64.sin(), exact],
            tolerance,
        );
    }
}

/// A turning spring's new length solves one equation in one unknown.
#[test]
fn implicit_euler_converges_on_stiff_links_that_turn_far() {
    let (count, h, stiffness) = (40, 0.1, 1e6);
    let particles = (0..count).map(|k| {
        let (sin, cos) = (TAU * f64::from(k) / f64::from(count)).sin_cos();
        format!(
            ", {{ position = [{cos}, 0, {sin}], velocity = [0, {}, 0] }}",
            k / 4
        )
    });
    let links = (1..=count).map(|k| format!("{{ between = [0, {k}], stiffness = {stiffness} }}, "));
    let model = format!(
        "kind = 'springs', gravity = 0, link = [{}],
         particle = [{{ position = [0, 0, 0], pinned = true }}{}]",
        String::from_iter(links),
        String::from_iter(particles)
    );
    let stepped = at(
        &scene(
            &model,
            &[("solver", "{ method = 'implicit-euler', dt = 0.1 }")],
        ),
        h,
    );
    let height = |k: i32| {
        let (rise, spring) = (h * f64::from(k / 4), stiffness * h * h);
        rise / rise.hypot(1.0) * (rise.hypot(1.0) + spring) / (1.0 + spring)
    };
    let heights: Vec<f64> = stepped
        .position()
        .iter()
        .skip(4)
        .step_by(3)
        .copied()
        .collect();
    assert_close(&heights, (0..count).map(height), 1e-3);
}
