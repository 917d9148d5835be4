//! The examples of the manual's pages on typed equations and mechanisms, against closed forms.

use std::f64::consts::PI;

use hooke::{Run, Scene};

use crate::assert_close;

const PAGES: &str = concat!(
    include_str!("../../../../docs/equations.md"),
    include_str!("../../../../docs/mechanisms.md")
);

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    PAGES
        .split("```")
        .filter_map(move |block| block.strip_prefix(language))
}

/// The time and the columns at the end of the example with this title.
fn last_row(title: &str) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    std::fs::write(
        &path,
        blocks("toml").find(|block| block.contains(title)).unwrap(),
    )
    .unwrap();
    std::fs::write(
        folder.path().join("thrust.csv"),
        blocks("csv").next().unwrap(),
    )
    .unwrap();
    let scene = Scene::open(path).unwrap();
    let mut run = Run::new(&scene);
    run.finish();
    let simulation = run.simulation();
    assert_eq!(simulation.warnings(), [""; 0]);
    [simulation.time()]
        .into_iter()
        .chain(simulation.row(&scene.columns()))
        .collect()
}

#[test]
fn a_body_falls_through_air() {
    let terminal = (80.0 * 9.81 / 0.25_f64).sqrt();
    let time = terminal / 9.81 * 0.9_f64.atanh();
    assert_close(
        &last_row("Falling through air"),
        [time, 0.9 * terminal, 0.81],
        1e-6,
    );
    assert!(PAGES.contains(&format!("stops at {time:.2} s")));
}

#[test]
fn a_rod_cools() {
    let half = PI / 200.0;
    let middle = 100.0 * (-4000.0 * half.sin().powi(2)).exp();
    assert_close(
        &last_row("Cooling rod"),
        [10.0, middle, middle / half.tan() / 100.0],
        1e-6,
    );
    assert!(PAGES.contains(&format!("to {middle:.1}.")));
}

#[test]
fn a_chain_decays() {
    let first = 1000.0 * (-5.0_f64).exp();
    let second = (1000.0 * (-2.0_f64).exp() - first) * 0.5 / 0.3;
    assert_close(
        &last_row("Decay chain"),
        [10.0, first, second, 1000.0 - first - second],
        1e-6,
    );
    assert!(PAGES.contains(&format!("{second:.0} are in")));
}

#[test]
fn a_push_and_a_tap_give_their_impulses() {
    let exact = [100.0, 2.0 * 94.5 + 20.0 * PI.sqrt(), 2.0 + PI.sqrt()];
    assert_close(&last_row("A push and a tap")[..3], exact, 1e-6);
}

#[test]
fn a_thermostat_keeps_its_cycle() {
    let [heating, cooling] = [11.0 / 9.0, 21.0 / 19.0].map(|ratio: f64| 10.0 * ratio.ln());
    let since = 10.0 - 3.0 * (heating + cooling);
    assert_close(
        &last_row("Thermostat"),
        [10.0, 30.0 - 11.0 * (-since / 10.0).exp(), 1.0],
        1e-7,
    );
    assert!(PAGES.contains(&format!("{heating:.2} s, and cools for {cooling:.2} s")));
}

#[test]
fn a_measured_thrust_gives_its_impulse() {
    assert_close(
        &last_row("Rocket cart"),
        [10.0, (1.2 + 14.3 + 2.5) / 2.0],
        1e-12,
    );
}

#[test]
fn a_crank_drives_a_piston() {
    // With the crank upright, the piston moves at −r·w, and gains r²w²/x.
    let (x, w) = (0.08_f64.sqrt(), 10.0 * PI);
    let force = 2.0 * 0.01 * w * w / x;
    assert_close(
        &last_row("Crank and piston"),
        [0.25, x, force * 0.3 / x, -0.1 * force],
        1e-6,
    );
    assert!(PAGES.contains(&format!("with {:.1} N", force * 0.3 / x)));
}

#[test]
fn a_thrown_ball_rolls_and_a_block_sticks() {
    assert_close(&last_row("Thrown ball"), [10.0, 5.0, 9.81, 0.0], 1e-9);
    assert_close(
        &last_row("Block on a spring")[..3],
        [100.0, -0.05, 0.0],
        1e-8,
    );
}
