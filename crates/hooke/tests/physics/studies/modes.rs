use std::f64::consts::{PI, TAU};

use hooke::{AnalysisError, Modes};

use super::{LORENZ, draft};
use crate::assert_close;

fn try_modes(model: &str, count: Option<usize>) -> Result<Modes, AnalysisError> {
    Modes::new(&draft(model, "").check().unwrap(), count, &())
}

/// Each is a decay and an angular frequency.
#[track_caller]
fn assert_modes(model: &str, count: Option<usize>, expected: &[[f64; 2]], tolerance: f64) -> Modes {
    let found = try_modes(model, count).unwrap();
    let rates: Vec<f64> = found
        .modes()
        .iter()
        .flat_map(|own| [own.decay, TAU * own.frequency])
        .collect();
    assert_close(&rates, expected.concat(), tolerance);
    found
}

fn lagrangian(start: &str, lagrangian: &str, rest: &str) -> String {
    format!("kind = 'lagrangian', start = {{ {start} }}, lagrangian = '{lagrangian}', {rest}")
}

#[test]
fn a_pendulum_has_the_equilibrium_that_is_nearest() {
    let (rate, pendulum) = (9.81_f64.sqrt(), |angle| {
        format!("kind = 'pendulum', angles = [{angle}]")
    });
    for (angle, nearest) in [
        (0.0, 0.0),
        (1.5, 0.0),
        (-1.57, 0.0),
        (5.0, TAU),
        (100.0, 32.0 * PI),
    ] {
        let found = assert_modes(&pendulum(angle), None, &[[0.0, rate]], 1e-9);
        assert_close(found.equilibrium(), [nearest], 1e-12);
        assert!(found.is_stable());
    }
    let upright = assert_modes(&pendulum(1.6), None, &[[-rate, 0.0], [rate, 0.0]], 1e-9);
    assert_close(
        &[upright.equilibrium()[0], upright.growth()],
        [PI, rate],
        1e-9,
    );
}

#[test]
fn the_nearest_of_several_is_found_where_newtons_path_leads_to_another() {
    let found = try_modes("kind = 'pendulum', angles = [2.1, -0.2]", None).unwrap();
    assert_close(found.equilibrium(), [PI, 0.0], 1e-12);
    assert_modes(
        &lagrangian("x = 0.5", "x_dot^2 - x^4", ""),
        None,
        &[[0.0; 2]],
        0.0,
    );
}

#[test]
fn a_level_chain_of_springs_comes_to_hang_and_swings_as_bessels_chain() {
    let list = |item: &dyn Fn(u32) -> String| (1..=100).map(item).collect::<Vec<_>>().join(", ");
    let particles = list(&|k| {
        format!(
            "{{ position = [{}, 0, 0], mass = 0.01 }}",
            0.01 * f64::from(k)
        )
    });
    let links = list(&|k| format!("{{ between = [{}, {k}], stiffness = 1e5 }}", k - 1));
    let chain = format!(
        "kind = 'springs', gravity = 1, damping = 0, link = [{links}], \
         particle = [{{ position = [0, 0, 0], pinned = true }}, {particles}]"
    );
    // The first zero of J₀, for a chain whose end lies half a link below its last bead.
    let omega = 2.404_826 / 2.0 / 1.0055_f64.sqrt();
    assert_modes(&chain, Some(2), &[[0.0, omega]; 2], 2e-4);
}

#[test]
fn damping_of_any_kind_gives_the_decay() {
    let spring = |force: &str| {
        lagrangian(
            "x = 1",
            "x_dot^2/2 - 2*x^2",
            &format!("forces.x = '{force}'"),
        )
    };
    assert_modes(&spring("-2*x_dot"), None, &[[1.0, 3_f64.sqrt()]], 1e-12);
    assert_modes(&spring("-5*x_dot"), None, &[[1.0, 0.0], [4.0, 0.0]], 1e-12);
    assert_modes(&spring("-x_dot*abs(x_dot)"), None, &[[0.0, 2.0]], 1e-12);
    let driven = assert_modes(&spring("4*cos(t)"), None, &[[0.0, 2.0]], 1e-12);
    assert_eq!(
        (driven.equilibrium(), driven.notes().len()),
        (&[1.0][..], 1)
    );
    // The damper between two masses acts on their difference alone.
    let pair = "(x_dot^2 + y_dot^2 - x^2 - y^2)/2 - 2*(x - y)^2";
    let pair = lagrangian(
        "x = 1, y = 0",
        pair,
        "forces = { x = 'y_dot - x_dot', y = 'x_dot - y_dot' }",
    );
    let found = assert_modes(&pair, None, &[[0.0, 1.0], [1.0, 8_f64.sqrt()]], 1e-12);
    assert_close(&found.modes()[1].shape, [1.0, -1.0], 1e-12);
}

#[test]
fn a_turning_frame_splits_a_frequency_and_steadies_a_summit() {
    let summit = "(x_dot^2 + y_dot^2)/2 + 2*(x*y_dot - y*x_dot) + 1.5*(x^2 + y^2)";
    let found = assert_modes(
        &lagrangian("x = 1, y = 1", summit, ""),
        None,
        &[[0.0, 1.0], [0.0, 3.0]],
        1e-12,
    );
    assert!(found.is_stable());
}

#[test]
fn a_free_molecule_has_a_neutral_mode_in_any_units() {
    for (mass, size) in [(1.0_f64, 1.0_f64), (1e-26, 1e-10)] {
        let energy = format!(
            "{mass}*(a_dot^2 + 2*b_dot^2 + c_dot^2)/2 - ((b - a - {size})^2 + (c - b - {size})^2)/2"
        );
        let start = format!("a = 0, b = {}, c = {}", 1.3 * size, 1.9 * size);
        let rate = mass.powf(-0.5);
        let expected = [[0.0, 0.0], [0.0, rate], [0.0, 2_f64.sqrt() * rate]];
        let found = assert_modes(
            &lagrangian(&start, &energy, ""),
            None,
            &expected,
            1e-10 * rate,
        );
        assert_close(&found.modes()[2].shape, [1.0, -1.0, 1.0], 1e-9);
    }
}

#[test]
fn constraints_and_rigid_links_leave_only_their_own_modes() {
    let (start, energy) = (
        "x = 0.6, y = -0.8, u = 0.6, v = -1.8",
        "(x_dot^2 + y_dot^2 + u_dot^2 + v_dot^2)/2 - y - v",
    );
    let rods = "constraints = { a = 'x^2 + y^2 - 1', b = '(u - x)^2 + (v - y)^2 - 1' }";
    let [slow, fast] = [-1.0, 1.0].map(|sign: f64| [0.0, (2.0 + sign * 2_f64.sqrt()).sqrt()]);
    let found = assert_modes(&lagrangian(start, energy, rods), None, &[slow, fast], 1e-7);
    assert_close(found.equilibrium(), [0.0, -1.0, 0.0, -2.0], 1e-9);
    let damped = try_modes(
        &lagrangian(start, energy, &format!("{rods}, forces.u = '-0.2*u_dot'")),
        None,
    )
    .unwrap();
    // The decays sum to half the trace of the damping.
    assert_close(
        &[damped.modes().iter().map(|own| own.decay).sum()],
        [0.1],
        1e-7,
    );
    let chain = "kind = 'springs', gravity = 1, damping = 0, \
                 particle = [{ position = [0, 0, 0], pinned = true }, { position = [1, 0, 0] }, \
                 { position = [2, 0, 0] }], \
                 link = [{ between = [0, 1], stiffness = inf }, { between = [1, 2], stiffness = inf }]";
    assert_modes(chain, None, &[slow, slow, fast, fast], 1e-7);
}

#[test]
fn first_order_equations_have_modes() {
    let root = 1201_f64.sqrt();
    let expected = [
        [8.0 / 3.0, 0.0],
        [(11.0 - root) / 2.0, 0.0],
        [(11.0 + root) / 2.0, 0.0],
    ];
    assert_modes(&LORENZ.replace("z = 20", "z = 1"), None, &expected, 1e-11);
    let wing = try_modes(&LORENZ.replace("x = 1, y = 1", "x = 7, y = 9"), None).unwrap();
    assert_close(
        wing.equilibrium(),
        [72_f64.sqrt(), 72_f64.sqrt(), 27.0],
        1e-11,
    );
    for (name, is_stable) in [("rate-state-stable", true), ("rate-state-unstable", false)] {
        let found = Modes::new(&hooke::Scene::open(name).unwrap(), None, &()).unwrap();
        assert_eq!(found.is_stable(), is_stable);
    }
}

#[test]
fn the_lowest_modes_of_a_large_model_are_found_with_their_multiplicity() {
    let (side, mut expected) = (20, Vec::new());
    let part = |k: u32| 4.0 * (f64::from(k) * PI / f64::from(2 * side)).sin().powi(2);
    (0..5).for_each(|i| expected.extend((0..5).map(|j| [0.0, (part(2 * i) + part(2 * j)).sqrt()])));
    expected = [0, 1, 1, 1, 1, 6, 6, 6, 6, 2]
        .map(|place| expected[place])
        .to_vec();
    let sheet = format!(
        "kind = 'lagrangian', index = {{ i = {side}, j = {side} }}, start = {{ 'u[i, j]' = 0 }}, \
         lagrangian = 'sum(i, sum(j, u_dot[i, j]^2 - (u[mod(i + 1, {side}), j] - u[i, j])^2 \
         - (u[i, mod(j + 1, {side})] - u[i, j])^2))'"
    );
    assert_modes(&sheet, None, &expected, 1e-9);
}

#[test]
fn close_frequencies_and_a_dashpot_do_not_stop_the_sparse_search() {
    let row = &format!(
        "kind = 'coupled-pendulums', coupling = 1, damping = 0.2, angles = {:?}",
        [0.1; 3000]
    );
    let omega = |k: f64| (9.81 - 0.01 + 4.0 * (k * PI / 6000.0).sin().powi(2)).sqrt();
    assert_modes(
        row,
        Some(4),
        &[0.0, 1.0, 2.0, 3.0].map(|k| [0.1, omega(k)]),
        1e-11,
    );
    let bar = "kind = 'lagrangian', index.i = 120, start = { 'u[i]' = 0 }, forces = { 'u[i]' = \
               '-0.3*(i == 0)*u_dot[i]' }, lagrangian = 'sum(i, u_dot[i]^2 - (u[min(i + 1, 119)] - u[i])^2)/2 - u[119]^2'";
    let all = try_modes(bar, Some(120)).unwrap();
    let lowest: Vec<_> = all.modes()[..5]
        .iter()
        .map(|own| [own.decay, TAU * own.frequency])
        .collect();
    assert_modes(bar, Some(5), &lowest, 1e-10);
}

#[test]
fn a_model_without_modes_is_told_why() {
    let spring = |rest: &str| lagrangian("x = 1", "x_dot^2/2 - x^2/2", rest);
    for (model, words) in [
        (spring("forces.x = '-0.1*sign(x_dot)'"), "kink or a jump"),
        (spring("forces.x = '-max(x, 0)'"), "kink or a jump"),
        (spring("forces.x = '0.3*x*cos(2*t)'"), "amplitude to 0"),
        (lagrangian("x = 1", "x_dot^2/2 - x", ""), "no equilibrium"),
        (
            lagrangian("x = 0, y = 1", "x_dot^2 + y_dot^2 - x - (x - y)^2", ""),
            "no equilibrium",
        ),
        (
            "kind = 'ode', start.x = 1, rates.x = '1 + x^2'".to_owned(),
            "no equilibrium",
        ),
        ("kind = 'blocks'".to_owned(), "smooth"),
    ] {
        let error = try_modes(&model, None)
            .err()
            .unwrap_or_else(|| panic!("{model}"));
        assert!(error.to_string().contains(words), "{model}: {error}");
    }
}
