//! Modes, fits and maps.

use std::f64::consts::PI;

use super::*;

#[test]
fn a_click_shows_a_normal_mode_moving() {
    let mut user = User::writes("model = { kind = 'string', beads = 9 }");
    user.click("Pause");
    user.click("Normal mode 3");
    user.wait(0.1);
    let heights = user.experiment().leader().position();
    let shape = |bead: usize| (3.0 * PI * (bead + 1) as f64 / 10.0).sin();
    assert!(
        user.lab().session.is_playing && heights[0].abs() > 1e-3 && user.sees("Mode 3 swings at")
    );
    assert!((0..9).all(|bead| (heights[bead] / heights[0] - shape(bead) / shape(0)).abs() < 1e-6));
}

#[test]
fn the_chosen_sliders_are_fitted_to_a_dropped_file() {
    let mut user = User::writes(
        "model = { kind = 'pendulum', angles = 0.001 }\nview.plots = [{ kind = 'time', y = ['kinetic', 'potential'] }]",
    );
    let row = |k: u32| {
        let t = 0.05 * f64::from(k);
        format!("{t},{}\n", 0.002 * (t * (9.81_f64 / 1.7).sqrt()).cos())
    };
    let bytes = ("t,theta0\n".to_owned() + &(0..200).map(row).collect::<String>()).into();
    user.receive(HostMessage::File {
        name: "film.csv".to_owned(),
        bytes,
    });
    assert_eq!(user.chart(1).curves[1].points.len(), 200);
    user.click("Fit Length of the rod");
    user.click("Fit Starting angle of the rod");
    user.click("Fit");
    assert!(
        user.sees("Length of the rod = 1.7 ± ")
            && user.sees("Starting angle of the rod = 0.114592 ± ")
    );
    assert!(user.text().contains("1.69999"), "{}", user.text());
    user.click("Undo");
    assert!(!user.text().contains("1.69999"));
}

#[test]
fn a_click_on_the_map_opens_that_member() {
    let mut user = User::writes(
        "model = { kind = 'ode', parameters = { a = 1, b = 1 }, start.x = 0, rates.x = 'a + 10*b' }\nrun.duration = 2",
    );
    user.press(Modifiers::NONE, Key::M);
    user.click("Draw the map");
    while user.harness.query_by_label("Stop").is_some() {
        user.harness.step();
    }
    let map = user.harness.get_by_label("Members of the map").rect();
    user.click_at(map.lerp_inside(vec2(0.26, 0.24)));
    let value = |index: usize| {
        crate::panels::studies::numbers(user.experiment().scene())
            .filter(|own| own.0.key.name == "parameters")
            .nth(index)
            .unwrap()
            .1
    };
    let [a, b] = [value(0), value(1)];
    assert!(
        (a - 1.376).abs() < 1e-3 && (b - 3.826).abs() < 1e-3,
        "{a} {b}"
    );
    assert!(user.sees(&format!(": {}.", internal::figure(2.0 * (a + 10.0 * b), 4))));
}

#[test]
fn a_member_of_an_ensembles_map_opens_alone() {
    let mut user = User::opens("flip-map");
    user.click("Pause");
    user.press(Modifiers::NONE, Key::M);
    user.click("Draw the map");
    user.click("Members of the map");
    assert!(user.experiment().members.len() == 1 && user.lab().notice.is_none());
}
