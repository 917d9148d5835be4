//! Going back in time, and on from there.

use super::*;

impl User {
    /// Drags the timeline to a share of its length.
    fn scrub(&mut self, share: f32) {
        let rail = self
            .harness
            .get_by_role_and_label(Role::Slider, "Timeline")
            .rect();
        let at = |share: f32| rail.left_center().lerp(rail.right_center(), share);
        self.drag(&[at(0.95), at(0.5), at(share)], false);
        self.catch_up();
    }

    fn seek(&mut self, clock: f64) {
        self.harness.state_mut().session.seek(clock);
        self.catch_up();
    }

    fn catch_up(&mut self) {
        while self
            .harness
            .state_mut()
            .session
            .catch_up(Duration::from_secs(60))
        {}
        self.harness.run_steps(2);
    }

    fn moment(&self) -> (f64, Vec<f64>) {
        (self.lab().session.span().unwrap().1, self.state())
    }
}

#[test]
fn a_moment_of_the_past_has_the_bits_of_a_plain_run() {
    for name in [
        "double-pendulum",
        "pluck",
        "bouncing-ball",
        "two-blocks",
        "rope",
        "belt",
    ] {
        let mut user = User::opens(name);
        user.wait(3.0);
        let end = user.experiment().time();
        for share in [0.3, 0.7] {
            user.scrub(share);
            let (time, mut alone) = (
                user.experiment().time(),
                hooke::Simulation::endless(user.experiment().scene()),
            );
            assert!(
                (time / end - f64::from(share)).abs() < 0.03,
                "{name}: {time} of {end}"
            );
            alone.advance_to(time).unwrap();
            assert_eq!(user.state(), alone.state(), "{name}");
        }
    }
}

#[test]
fn steps_are_taken_back_one_by_one() {
    let mut user = User::opens("nine-beads");
    user.click("Pause");
    user.click("Reset");
    let step = |user: &mut User| {
        user.click("Step");
        user.state()
    };
    let states: Vec<_> = (0..4).map(|_| step(&mut user)).collect();
    for earlier in states[..3].iter().rev() {
        user.click("Back");
        assert!(
            user.state()
                .iter()
                .zip(earlier)
                .all(|(a, b)| (a - b).abs() < 1e-8),
            "{}",
            user.experiment().time()
        );
    }
    assert_eq!(step(&mut user), states[1]);
}

#[test]
fn a_change_in_the_past_goes_on_from_there_beside_the_earlier_trace() {
    let mut user = User::writes(
        "model = { kind = 'pendulum', angles = 0.5 }\nview.plots = [{ kind = 'time', y = 'theta0' }]",
    );
    user.wait(6.0);
    let whole = user.chart(0).curves.remove(0).points;
    user.seek(2.0);
    let state = user.state();
    user.set("Gravity", "2");
    assert!(user.state() == state && !user.lab().session.is_looking_back());
    user.wait(2.0);
    let [now, earlier] = &user.chart(0).curves[..] else {
        panic!()
    };
    let last = now.points[now.points.len() - 1];
    assert!((last[0] - 4.0).abs() < 1e-9 && user.sees("earlier"));
    assert!(
        earlier.points[2..] == whole[whole.len() + 2 - earlier.points.len()..]
            && earlier.points.len() > 1400
    );
    let text = format!(
        "model = {{ kind = 'pendulum', angles = {}, velocities = {}, gravity = 2 }}",
        state[0], state[1]
    );
    let mut alone = hooke::Simulation::new(&hooke::Scene::parse(&text).unwrap());
    alone.advance_to(2.0).unwrap();
    assert!((last[1] - alone.state()[0]).abs() < 1e-6);
    user.click("Reset");
    assert_eq!(user.chart(0).curves.len(), 1);
}

#[test]
fn the_past_keeps_its_changes_and_what_follows_it_has_the_present_settings() {
    let mut user = User::opens("elastic-pendulum");
    user.click("Pause");
    let mut moments = Vec::new();
    for gravity in ["3", "20"] {
        for _ in 0..3 {
            user.wait(0.3);
            moments.push(user.moment());
        }
        user.wait(0.1);
        user.set("Gravity", gravity);
    }
    for (clock, state) in moments.iter().rev() {
        user.seek(*clock);
        assert_eq!(&user.state(), state, "{clock}");
    }
    user.wait(0.1);
    let controls = internal::controls(user.experiment().leader().scene());
    assert!(
        controls
            .iter()
            .any(|own| own.setting == internal::Setting::Number(20.0))
    );
}
