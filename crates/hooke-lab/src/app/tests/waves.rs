//! Real strings, drums and sheets of blocks in the lab.

use super::*;

fn highest(user: &User) -> f64 {
    let heights = user.experiment().leader().position().iter();
    heights.fold(0.0, |most, z| z.abs().max(most))
}

#[test]
fn a_guitar_string_is_magnified_and_is_dragged_to_where_the_pointer_is() {
    let mut user = User::opens("guitar");
    user.click("Pause");
    assert_eq!(user.experiment().leader().magnification(), 50.0);
    let from = user.handle(0);
    user.drag(
        &[from, from - vec2(0.0, 20.0), from - vec2(0.0, 40.0)],
        false,
    );
    assert!((user.handle(0).y - (from.y - 40.0)).abs() < 4.0);
    assert!((4e-4..1e-3).contains(&highest(&user)), "{}", highest(&user));
}

#[test]
fn a_slow_string_is_played_at_a_pitch_that_can_be_heard_and_a_still_one_is_not() {
    let mut user =
        User::writes("model = { kind = 'string', beads = 3, density = 1, start = 'mode' }");
    user.click("Listen");
    while user.lab().listening.is_some() {
        user.harness.step();
    }
    assert!(
        user.lab()
            .status()
            .notice
            .unwrap()
            .contains("500 times its true pitch")
    );
    let wav = user.host.played.take();
    let samples = wav[44..]
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| i16::from_le_bytes(bytes));
    let middle = Vec::from_iter(samples.skip(1000).take(44_100));
    let cycles = middle
        .array_windows()
        .filter(|[a, b]| *a < 0 && *b >= 0)
        .count();
    // The lowest mode of three beads has ω = 8·sin(π/8).
    assert!((cycles as f64 - 500.0 * 0.487_248).abs() <= 1.0, "{cycles}");

    let mut user = User::writes("model = { kind = 'string', beads = 3 }");
    user.click("Listen");
    while user.lab().listening.is_some() {
        user.harness.step();
    }
    assert!(
        user.lab()
            .status()
            .notice
            .unwrap()
            .contains("does not change")
    );
}

#[test]
fn a_click_strikes_a_drum_and_a_button_starts_one_of_its_modes() {
    let mut user = User::writes("model = { kind = 'membrane', beads = 15 }");
    user.click_at(user.handle(0));
    user.wait(0.2);
    assert!(highest(&user) > 1e-3 && user.experiment().probe.is_none());
    user.click("2,1");
    user.click("Pause");
    user.click("Reset");
    let expected = |bead: usize| {
        let [x, y] = [bead % 15, bead / 15].map(|k| std::f64::consts::PI * (k + 1) as f64 / 16.0);
        0.1 * (2.0 * x).sin() * y.sin()
    };
    let state = user.state();
    assert!((0..225).all(|bead| (state[bead] - expected(bead)).abs() < 1e-12));
    assert!(user.text().contains("mode = [2, 1]"), "{}", user.text());
}

#[test]
fn a_sheet_is_coloured_by_its_slip_or_its_stress() {
    let mut user = User::writes(
        "model = { kind = 'blocks', count = [3, 2], position = [0, 0, 0, 0, 0, 0.1], driver_speed = 0 }",
    );
    let scale = |user: &User| {
        let mut picture = hooke::picture::Picture::default();
        picture.look = user.experiment().look;
        user.experiment().leader().draw(&mut picture);
        picture
            .color_scale
            .map(|own| (own.name, own.range.map(|end| (1e6 * end).round() / 1e6)))
    };
    assert_eq!(scale(&user), Some(("slip", [0.0, 0.1])));
    user.click("stress");
    assert_eq!(scale(&user), Some(("pull", [-0.3, 0.1])));
}
