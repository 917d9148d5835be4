//! Measuring by hand, in the view and on the plots.

use super::*;

const PENDULUM: &str =
    "model = { kind = 'pendulum', angles = '35 deg', lengths = 1.25, masses = 2 }
view.plots = [{ kind = 'time', y = 'theta0' }]";

impl User {
    fn place_of(&self, label: &str) -> Pos2 {
        self.harness.get_by_label(label).rect().center()
    }

    fn move_to(&mut self, label: &str, to: Pos2) {
        let from = self.place_of(label);
        self.drag(&[from, from + vec2(15.0, 15.0), to], false);
    }

    fn point_at(&mut self, place: Pos2) {
        self.harness.event(Event::PointerMoved(place));
        self.harness.run_steps(2);
    }

    /// The time and the angle that the first plot reads out.
    fn readout(&self) -> [f64; 2] {
        let node = self.harness.get_by_label_contains("time = ");
        let text = node.accesskit_node().value().unwrap();
        let numbers: Vec<f64> = text
            .split_whitespace()
            .filter_map(|own| own.parse().ok())
            .collect();
        numbers.try_into().unwrap()
    }
}

fn paused() -> User {
    let mut user = User::writes(PENDULUM);
    user.click("Pause");
    user.click("Reset");
    user
}

#[test]
fn the_ruler_and_the_protractor_take_hold_of_the_pivot_and_follow_the_bob() {
    let mut user = paused();
    user.click("Tools");
    user.click("Ruler");
    let (bob, pivot) = (
        user.handle(0),
        user.lab().scenes[0].stage.place_of([0.0; 3]),
    );
    user.move_to("Start of the ruler", pivot + vec2(4.0, 3.0));
    user.move_to("End of the ruler", bob + vec2(-5.0, 2.0));
    assert!(user.sees("1.25 m"));
    user.press(Modifiers::NONE, Key::Num1);
    user.press(Modifiers::NONE, Key::Num2);
    user.move_to("Vertex of the protractor", pivot);
    user.move_to("Second arm", bob);
    user.move_to(
        "First arm",
        user.lab().scenes[0].stage.place_of([0.005, -0.6, 0.0]),
    );
    assert!(user.sees("35.0°") && !user.sees("1.25 m"));
    user.wait(0.3);
    assert!(user.sees(&format!("{:.1}°", user.state()[0].to_degrees())));
}

#[test]
fn the_stopwatch_keeps_the_scenes_time_at_any_speed() {
    let mut user = paused();
    user.press(Modifiers::NONE, Key::Num3);
    user.press(Modifiers::NONE, Key::OpenBracket);
    user.wait(1.0);
    user.click("Start");
    user.wait(3.0);
    user.click("Lap");
    user.wait(1.0);
    user.click("Stop");
    user.wait(1.0);
    assert!(user.sees("Lap 1: 1.500 s") && user.sees("2.000 s"));
    user.click("Zero");
    assert!(user.sees("0.000 s") && !user.sees("Lap 1"));
}

#[test]
fn a_plot_is_read_zoomed_panned_frozen_and_cleared() {
    let mut user = paused();
    user.wait(8.0);
    let plot = user.harness.get_by_label_contains("Plot of theta0").rect();
    let left = plot.left_center().lerp(plot.center(), 0.2);
    user.point_at(left);
    let [time, angle] = user.readout();
    let mut alone = hooke::Simulation::new(user.experiment().scene());
    alone.advance_to(time).unwrap();
    assert!((time - 0.8).abs() < 0.3 && (angle - alone.state()[0]).abs() < 2e-4);

    user.point_at(plot.center());
    user.harness.event(Event::Zoom(2.0));
    user.point_at(plot.center());
    user.point_at(left);
    assert!((user.readout()[0] - 2.4).abs() < 0.5);
    user.drag(
        &[
            left,
            left + vec2(10.0, 0.0),
            left + vec2(plot.width() / 2.0, 0.0),
        ],
        false,
    );
    user.point_at(left);
    assert!(user.readout()[0] < 1.0);
    user.click("All");

    user.click("Freeze");
    user.wait(20.0);
    user.point_at(left);
    assert_eq!(user.readout(), [time, angle]);
    user.click("Freeze");
    user.point_at(left);
    assert!(user.readout()[0] > 15.0);
    user.press(Modifiers::NONE, Key::C);
    assert_eq!(user.chart(0).curves[0].points.len(), 1);
}

#[test]
fn angles_are_shown_in_degrees_if_wanted() {
    let mut user = paused();
    user.click("View");
    user.click("Angles in degrees");
    user.click_at(user.handle(0));
    let chart = user.chart(0);
    let last = chart.curves[0].points.last().unwrap();
    assert!(chart.y == "theta0 (°)" && (last[1] - 35.0).abs() < 1e-9 && user.sees("35.0000 °"));
}

#[test]
fn the_plotted_bead_is_marked() {
    let user = User::writes(
        "model = { kind = 'string', beads = 30 }\nview.plots = [{ kind = 'time', y = ['y3', 'v7'] }]",
    );
    assert_eq!(
        user.experiment().plotted_parts(),
        [(3, "y3", 0), (7, "v7", 1)]
    );
}

#[test]
fn a_free_body_diagram_names_each_force_and_has_a_scale() {
    let mut user = paused();
    user.press(Modifiers::NONE, Key::D);
    let tension = internal::figure(2.0 * 9.81 * 35.0_f64.to_radians().cos(), 3);
    assert!(
        user.sees("weight 19.6 N")
            && user.sees(&format!("tension {tension} N"))
            && user.sees("10 N")
    );
}

#[test]
fn the_bars_of_heat_and_work_have_their_closed_forms() {
    // x = sin t: the drive gives, and the drag takes, c·∫cos²t.
    let mut user = User::writes(
        "model = { kind = 'lagrangian', start.x = [0, 1], lagrangian = '(x_dot^2 - x^2)/2', forces.x = '0.3*(cos(t) - x_dot)' }
        view = { speed = 1, plots = [{ kind = 'energy' }] }",
    );
    user.wait(4.0);
    let last = user.experiment().focused().history.readings.back();
    let (t, chart) = (last.unwrap().time, user.chart(0));
    let (heat, names) = (
        0.3 * (t / 2.0 + (2.0 * t).sin() / 4.0),
        ["kinetic", "potential", "heat", "total", "work"],
    );
    let heights = [
        t.cos().powi(2) / 2.0,
        t.sin().powi(2) / 2.0,
        heat,
        0.5 + heat,
        heat,
    ];
    for (index, (name, height)) in names.into_iter().zip(heights).enumerate() {
        let bar = &chart.curves[index];
        assert!(
            bar.name == name && (bar.points[0][1] - height).abs() < 1e-4,
            "{name}: {:?} at {t}",
            bar.points
        );
    }
}
