//! What the lab shows stays true when something is changed.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use hooke::picture::Picture;

use super::*;

fn energy(user: &User) -> f64 {
    user.experiment().leader().energy().unwrap().total()
}

fn paused_after(seconds: f64, mut user: User) -> User {
    user.click("Pause");
    user.click("Reset");
    user.wait(seconds);
    user
}

/// All that is drawn as a ball.
fn balls(user: &User) -> Vec<DVec3> {
    let mut picture = Picture::default();
    user.experiment().leader().draw(&mut picture);
    picture
        .spheres
        .iter()
        .map(|sphere| sphere.center.into())
        .collect()
}

#[test]
fn a_free_end_that_is_fixed_glides_home() {
    let mut user = paused_after(0.0, User::opens("pluck"));
    user.choose("fixed", "free");
    user.wait(0.2);
    let (height, before) = (user.state()[0], energy(&user));
    user.choose("free", "fixed");
    assert!(height.abs() > 0.03 && (energy(&user) / before - 1.0).abs() < 1e-12);
    user.wait(5.0);
    let end = balls(&user).into_iter().find(|ball| ball.x == 0.0).unwrap();
    assert!(end.y == 0.0 && energy(&user) < 1.5 * before);
}

#[test]
fn a_strings_drive_keeps_its_place_through_any_change() {
    let mut user = paused_after(10.1, User::opens("standing-wave"));
    let (before, end) = (energy(&user), |user: &User| balls(user)[80].y);
    let place = end(&user);
    user.set("Frequency of the left end", "1.73");
    assert!((place - 0.025 * (TAU * 1.5 * 10.1).sin()).abs() < 1e-12);
    user.wait(0.3);
    assert!((end(&user) - 0.025 * (TAU * (1.5 * 10.1 + 1.73 * 0.3)).sin()).abs() < 1e-12);
    assert!(energy(&user) < 1.1 * before);
    let place = end(&user);
    user.set("Amplitude of the left end", "0.1");
    assert!((end(&user) - place).abs() < 1e-15);
    user.choose("sine", "pulse");
    assert!((end(&user) - place).abs() < 1e-15);
}

#[test]
fn a_pendulums_drive_and_a_typed_one_keep_their_phase() {
    // Without gravity the velocity is the integral of the drive.
    let built_in = "[model]\nkind = 'pendulum'\ngravity = 0\nangles = 0\ndrive = { torque = 1, \
        frequency = 0.3 }";
    let typed = "[model]\nkind = 'lagrangian'\nparameters = { frequency = 0.3 }\nstart = { x = 0 \
        }\n\
        lagrangian = 'x_dot^2/2 + x*sin(2*pi*frequency*t)'";
    for (scene, label) in [(built_in, "Frequency of the drive"), (typed, "frequency")] {
        let mut user = paused_after(7.0, User::writes(&format!("view.speed = 1\n{scene}")));
        let (mut phase, mut speed) = (TAU * 0.3 * 7.0, user.state()[1]);
        for frequency in [0.55, 1.1] {
            user.set(label, &frequency.to_string());
            user.wait(1.0);
            let omega = TAU * frequency;
            (speed, phase) = (
                speed + (phase.cos() - (phase + omega).cos()) / omega,
                phase + omega,
            );
            assert!((user.state()[1] - speed).abs() < 1e-7, "{scene}");
        }
    }
}

#[test]
fn the_driver_of_blocks_goes_on_from_its_place() {
    for name in ["one-block", "rate-state-stable"] {
        let mut user = paused_after(5.0, User::opens(name));
        let read = |user: &User| {
            let blocks = user.experiment().leader();
            [
                blocks.time(),
                blocks.driver_position(),
                blocks.driver_force().unwrap(),
            ]
        };
        let before = read(&user);
        user.set("Speed of the driver", "0.03");
        assert!(
            (0..3).all(|k| (read(&user)[k] - before[k]).abs() < 1e-12),
            "{name}"
        );
        user.wait(0.1);
        let [time, place, load] = read(&user);
        assert!((place - before[1] - 0.03 * (time - before[0])).abs() < 1e-12);
        assert!((load - before[2]).abs() < 0.4, "{name}");
    }
}

#[test]
fn a_fast_string_has_its_true_peaks_and_its_true_curve() {
    let mut draft = Draft::open("pluck").unwrap();
    draft
        .set("view.plots", "[{ kind = 'spectrum' }, { kind = 'time' }]")
        .unwrap();
    let mut user = paused_after(0.0, User::at([1280.0, 900.0], draft));
    user.set("Tension", "100");
    user.set("Density at each bead", "0.005");
    user.analyse();
    let (chart, omega) = (user.chart(0), 2.0 * 61.0 * (100.0_f64 / 0.005).sqrt());
    let harmonic = |number: u32| omega * (f64::from(number) * PI / 122.0).sin() / TAU;
    assert!(chart.labels.len() >= 3);
    for ([frequency, _], _) in &chart.labels {
        assert!(
            (1..60).any(|number| (frequency - harmonic(number)).abs() < 0.1),
            "{frequency}"
        );
    }
    let heights = || chart.curves[0].points.iter().map(|point| point[1]);
    assert!(heights().fold(1.0, f64::min) < 1e-6 * heights().fold(0.0, f64::max));
    user.wait(0.5);
    let curve = &user.chart(1).curves[0].points;
    assert!(
        curve[100..]
            .array_windows()
            .all(|[a, b]| (b[0] - a[0]) * harmonic(1) < 0.12)
    );
}

#[test]
fn skipped_waits_leave_the_spectrum_alone() {
    let mut draft = Draft::open("one-block").unwrap();
    draft
        .set(
            "view",
            "{ skip_waiting = true, plots = [{ kind = 'spectrum' }] }",
        )
        .unwrap();
    let Some(internal::Theory::Block(cycle)) = internal::theory(&draft.check().unwrap()) else {
        panic!()
    };
    let mut user = paused_after(20.0, User::at([1280.0, 900.0], draft));
    user.analyse();
    assert!((user.chart(0).labels[0].0[0] * cycle.period() - 1.0).abs() < 0.01);
}

#[test]
fn the_bars_forget_a_former_mass() {
    let mut user = paused_after(1.0, User::opens("simple-pendulum"));
    let total = |user: &mut User| {
        user.wait(2.2);
        let chart = user.chart(1);
        [chart.curves[2].points[0][1], chart.reach[1][1]]
    };
    let before = total(&mut user);
    user.set("Mass of the bob", "0.25");
    let after = total(&mut user);
    assert!(
        (0..2).all(|k| (after[k] / before[k] - 0.25).abs() < 1e-3),
        "{before:?} {after:?}"
    );
}

#[test]
fn the_total_bar_stands_still_from_the_first_moment() {
    let planet = "view.plots = [{ kind = 'time' }, { kind = 'energy' }]\n[model]\nkind = \
        'lagrangian'\n\
        lagrangian = '3e24*(x_dot^2 + y_dot^2) + 8e44/hypot(x, y)'\nstart = { x = 1.5e11, y = \
        [0, 25000] }\n\
        [run]\nduration = 3e7";
    for user in [User::opens("simple-pendulum"), User::writes(planet)] {
        let mut user = paused_after(0.0, user);
        let total = |user: &User| user.chart(1).curves[2].points[0][1];
        let first = total(&user);
        user.wait(0.3);
        assert!(first > 0.0 && (total(&user) / first - 1.0).abs() < 1e-6);
    }
}

#[test]
fn a_section_and_a_plot_keep_in_step_with_a_drive_whose_frequency_has_changed() {
    let rest = "view.plots = [{ kind = 'poincare', when = 'sin(2*pi*frequency*t)', x = \
        'cos(2*pi*frequency*t)', y = 'SPEED' }]";
    let built_in = "kind = 'pendulum', gravity = 0, angles = 0, damping = 5, drive = { torque = \
        1, frequency = 0.3 }";
    let typed = "kind = 'ode', parameters.frequency = 0.3, start.v = 0, rates.v = \
        'sin(2*pi*frequency*t) - 5*v'";
    for (model, speed, label) in [
        (built_in, "omega0", "Frequency of the drive"),
        (typed, "v", "frequency"),
    ] {
        let scene = format!("model = {{ {model} }}\n{}", rest.replace("SPEED", speed));
        let mut user = paused_after(7.0, User::writes(&scene));
        user.set(label, "0.55");
        user.analyse();
        let ([cosine, speed], omega) = (user.chart(0).curves[0].points[20], TAU * 0.55);
        assert!(
            (cosine - 1.0).abs() < 1e-9 && (speed + omega / (25.0 + omega * omega)).abs() < 1e-6,
            "{model}: {speed}"
        );
    }
}

#[test]
fn the_clock_suits_a_motion_whose_scene_names_no_duration() {
    for (lagrangian, start, period) in [
        (
            "(x_dot^2 + y_dot^2)/2 + 1.327e20/hypot(x, y)",
            "x = 1.496e11, y = [0, 29780]",
            3.156e7,
        ),
        (
            "(x_dot^2 + y_dot^2)/2 + 1.759e9*x*y_dot + 1.759e14*x",
            "x = 0, y = 0",
            3.572e-9,
        ),
        ("x_dot^2/2 - 9.81*x", "x = 0", 2.0),
    ] {
        let text = format!(
            "model = {{ kind = 'lagrangian', lagrangian = '{lagrangian}', start = {{ {start} }} }}"
        );
        let seconds = period / internal::speed(&hooke::Scene::parse(&text).unwrap());
        assert!((1.0..6.0).contains(&seconds), "{lagrangian}: {seconds}");
    }
}

#[test]
fn a_section_of_one_point_is_shown_on_the_scale_of_the_motion_while_paused() {
    let mut user = paused_after(
        0.0,
        User::writes("model = { kind = 'pendulum', angles = 1 }"),
    );
    user.click("Add an instrument");
    user.click("Poincaré section");
    while user
        .chart(2)
        .curves
        .first()
        .is_none_or(|curve| curve.points.len() < 50)
    {
        assert!(!user.experiment().analyses.is_empty());
        user.harness.step();
    }
    let fastest = (2.0 * 9.81 * (1.0 - 1.0_f64.cos())).sqrt();
    let reach = user.chart(2).reach;
    assert!(
        (reach[1][0] - 1.0).abs() < 0.01 && (reach[0][1] + fastest).abs() < 0.01,
        "{reach:?}"
    );
}

#[test]
fn a_poor_fit_is_called_so_and_a_good_one_is_explained() {
    for (fit, words) in [
        ("[0.01, 10]", "falls as 1/M^B"),
        ("[1e-9, 1e4]", "A poor fit"),
    ] {
        let mut draft = Draft::open("carlson-langer").unwrap();
        draft.set("model.catalog.fit", fit).unwrap();
        draft
            .set("view", "{ speed = 1e7, plots = [{ kind = 'magnitudes' }] }")
            .unwrap();
        let user = paused_after(4.0, User::at([1280.0, 900.0], draft));
        let is_warned_of = !user.experiment().leader().warnings().is_empty();
        assert!(
            user.sees(words) && is_warned_of == words.contains("poor"),
            "{}",
            user.chart(0).remark
        );
    }
}

#[test]
fn trails_follow_the_true_path_at_any_scale_and_speed() {
    let circle = |omega: f64, rest: &str| {
        format!(
            "{rest}\n[model]\nkind = 'ode'\nstart = {{ x = 3, y = 0 }}\nparameters = {{ w = \
             {omega:e} }}\n\
             rates = {{ x = '-w*y', y = 'w*x' }}\npath = ['x', 'y']"
        )
    };
    for scene in [
        circle(3e9, "run.duration = 1e-8"),
        circle(2e-7, "run.duration = 3.2e7"),
        circle(TAU * 240.0, "view = { speed = 1, trail = 0.05 }"),
        circle(1.0, "view = { speed = 50, trail = 1e4 }"),
    ] {
        let user = paused_after(8.0, User::writes(&scene));
        let points = user.experiment().members[0].trail.points.iter();
        let points: Vec<DVec3> = points.map(|point| point.1[0].into()).collect();
        let chords = || {
            points
                .array_windows()
                .map(|[a, b]| (a.midpoint(*b).length(), a.distance(*b)))
        };
        assert!(chords().all(|(radius, _)| radius > 2.99), "{scene}");
        assert!(
            chords().map(|chord| chord.1).sum::<f64>() > 3.0 * PI,
            "{scene}"
        );
    }
}

#[test]
fn the_built_in_scenes_that_name_no_speed_play_in_real_time() {
    for scene in BuiltIn::ALL
        .iter()
        .map(|scene| scene.draft().check().unwrap())
    {
        assert_eq!(
            internal::speed(&scene),
            internal::view(&scene).speed.unwrap_or(1.0),
            "{}",
            scene.title()
        );
    }
}

const RACE: &str = "model = { kind = 'pendulum', angles = 1 }\nsolver.dt = 0.05\n[view]\n\
    race = [{ method = 'euler' }, { method = 'verlet', dt = 0.01 }, { method = 'rk4' }]\n\
    plots = [{ kind = 'drift' }, { kind = 'energy' }]\n";

#[test]
fn the_probe_and_the_instruments_follow_the_racer_that_was_clicked() {
    for layout in ["", "side_by_side = true"] {
        let mut user = paused_after(3.0, User::writes(&format!("{RACE}{layout}")));
        user.click_at(user.handle(1));
        let focus = user.experiment().focus;
        let angle = user.experiment().members[focus].simulation.state()[0];
        assert!(focus > 0 && user.sees(&format!("{angle:.4}")));
        let name = user.experiment().racer_name(focus);
        assert_eq!(user.chart(1).title, format!("Energy bars: {name}"));
        assert!(user.chart(0).has_legend && user.chart(1).curves[0].color == Some(focus));
    }
}

#[test]
fn racers_keep_their_colours_and_the_last_keeps_its_method() {
    let mut user = paused_after(0.0, User::writes(RACE));
    let remove = |user: &mut User, index: usize| {
        user.harness
            .get_all_by_label("Take it out of the race")
            .nth(index)
            .unwrap()
            .click();
        user.harness.run_steps(3);
    };
    remove(&mut user, 0);
    assert_eq!(
        [0, 1].map(|k| user.chart(0).curves[k].color),
        [Some(1), Some(2)]
    );
    remove(&mut user, 1);
    let scene = user.experiment().scene();
    assert_eq!((scene.method(), scene.dt()), (Method::Verlet, Some(0.01)));
    assert_eq!(user.instruments(), [Instrument::Drift, Instrument::Energy]);
}

#[test]
fn a_racer_that_runs_away_stays_in_a_long_plot() {
    let user = paused_after(40.0, User::writes(&format!("{RACE}speed = 20")));
    let chart = user.chart(0);
    assert!(chart.curves[0].points.len() > 1000 && chart.off_scale == [0]);
    assert_eq!(chart.curves[0].name, "Euler, off the scale");
}

#[test]
fn a_better_method_starts_a_blown_up_motion_again_and_the_camera_comes_back() {
    for cure in ["rk4", "Reset"] {
        let mut user = User::opens("nine-beads");
        let distance = |user: &User| user.lab().scenes[0].stage.camera_distance();
        let near = distance(&user);
        user.choose("Runge-Kutta 4", "Euler");
        user.wait(1.0);
        user.harness.run_steps(80);
        assert!(user.state()[0].abs() > 1e3 && distance(&user) > 1.5 * near);
        if cure == "rk4" {
            user.choose("Euler", "Runge-Kutta 4");
            assert!(user.sees("had blown up"));
        } else {
            // The key acts before the frame's steps, so no frame is at the start.
            user.harness.key_press(Key::R);
            user.harness.step();
            user.harness.state_mut().session.is_playing = false;
        }
        user.harness.run_steps(100);
        assert!(user.state().iter().take(9).all(|y| y.abs() < 3.0) && distance(&user) < 1.2 * near);
    }
}

#[test]
fn the_first_step_after_a_pause_moves() {
    for name in [
        "nine-beads",
        "double-pendulum",
        "bouncing-ball",
        "lorenz",
        "rope",
        "pendulum-race",
    ] {
        let mut user = paused_after(0.0, User::opens(name));
        for frame in 1..16 {
            let session = &mut user.harness.state_mut().session;
            session.play(
                1.0 / 60.0 - 1e-5 * f64::from(frame % 3),
                Duration::from_secs(60),
            );
            let before = user.experiment().time();
            user.harness.key_press(Key::S);
            user.harness.step();
            let step = user.experiment().leader().last_step();
            let moved = user.experiment().time() - before;
            assert!(
                moved > 0.29 * step && moved > 0.0,
                "{name}: {moved} of {step}"
            );
        }
    }
}
