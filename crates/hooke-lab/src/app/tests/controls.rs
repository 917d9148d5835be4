//! Each control, used once.

use super::*;

#[test]
fn every_built_in_scene_opens_and_moves_with_every_instrument_that_suits_it() {
    for scene in BuiltIn::ALL {
        let mut draft = scene.draft();
        let checked = draft.check().unwrap();
        let plots = Instrument::ALL.iter().filter_map(|&instrument| {
            Some(internal::usual_plot(&checked, instrument).ok()?.to_toml())
        });
        draft
            .set(
                "view.plots",
                &format!("[{}]", plots.collect::<Vec<_>>().join(", ")),
            )
            .unwrap();
        let mut user = User::at([1280.0, 900.0], draft);
        let start = user.experiment().leader().state().to_vec();
        user.harness.state_mut().overlays = Overlays {
            velocity: true,
            force: true,
            free_body: true,
            ruler: true,
            protractor: true,
            stopwatch: true,
        };
        // Blocks start stuck.
        user.harness.state_mut().session.experiments[0].skip_waiting();
        user.wait(internal::view(&checked).delay + 0.1);
        assert!(
            user.experiment().leader().state() != start && user.lab().notice.is_none(),
            "{}",
            scene.name()
        );
    }
}

#[test]
fn the_buttons_and_the_keys_pause_step_and_reset() {
    let mut user = User::opens("nine-beads");
    user.click("Pause");
    let paused_at = user.experiment().time();
    user.harness.run_steps(5);
    assert!(paused_at > 0.0 && user.experiment().time() == paused_at);
    user.click("Reset");
    user.click("Step");
    user.press(Modifiers::NONE, Key::S);
    assert!((user.experiment().time() - 2.0 / 60.0).abs() < 1e-12);
    user.press(Modifiers::NONE, Key::R);
    assert_eq!(user.experiment().time(), 0.0);
    user.press(Modifiers::NONE, Key::CloseBracket);
    user.press(Modifiers::NONE, Key::Space);
    assert!(user.experiment().time() > 0.0 && user.lab().session.speed == 2.0);
}

#[test]
fn help_and_the_projector_open_and_close() {
    let mut user = User::opens("pluck");
    user.press(Modifiers::SHIFT, Key::Questionmark);
    assert!(user.sees("Using the lab"));
    user.press(Modifiers::NONE, Key::Escape);
    user.press(Modifiers::NONE, Key::F);
    assert!(!user.sees("Using the lab") && !user.sees("Tension") && user.host.is_full_screen.get());
    user.host.is_full_screen.set(false);
    user.harness.run_steps(3);
    assert!(user.sees("Tension"));
}

#[test]
fn a_method_picked_from_the_list_takes_over_and_is_warned_of() {
    let mut user = User::opens("nine-beads");
    user.harness.get_by_value("Runge-Kutta 4").click();
    user.harness.run_steps(3);
    user.click("Euler");
    assert!(
        user.experiment().scene().method() == Method::Euler && user.sees("unstable at every step")
    );
}

#[test]
fn a_typed_equation_is_marked_where_it_is_wrong_and_takes_over_once_it_is_right() {
    let mut user = User::opens("lorenz");
    user.fill(Role::MultilineTextInput, Some("dx/dt ="), "speed");
    assert!(user.sees("“speed” is not a name here"));
    user.click("Add speed as a parameter");
    let read = |user: &User| {
        (
            user.experiment().time(),
            user.experiment().leader().state()[0],
        )
    };
    let before = read(&user);
    user.wait(0.2);
    let after = read(&user);
    assert!(
        before.0 > 0.0
            && after.0 > before.0
            && (after.1 - before.1 - (after.0 - before.0)).abs() < 1e-9
    );
}

#[test]
fn the_whole_scene_can_be_edited_as_text() {
    let mut user = User::opens("pluck");
    user.click("Edit text");
    user.fill(Role::MultilineTextInput, None, "model.kind = 'pendulm'");
    user.harness.run_steps(100);
    assert!(user.sees("Did you mean “pendulum”?") && user.experiment().scene().kind() == "string");
    user.fill(Role::MultilineTextInput, None, "model.kind = 'pendulum'");
    user.harness.run_steps(100);
    assert_eq!(user.experiment().scene().kind(), "pendulum");
}

#[test]
fn a_value_is_typed_beside_its_slider_and_a_click_tunes_to_a_harmonic() {
    let mut user = User::opens("standing-wave");
    user.fill(Role::SpinButton, Some("Tension"), "1/5");
    user.press(Modifiers::NONE, Key::Enter);
    user.click("Harmonic 2");
    let text = user.experiment().draft().to_toml().unwrap();
    assert!(
        text.contains("tension = 0.2   # the") && text.contains("frequency = 1.999"),
        "{text}"
    );
}

#[test]
fn an_instrument_is_added_aimed_exported_and_closed() {
    let mut user = User::opens("simple-pendulum");
    user.wait(5.0);
    assert!(user.sees("measured 2.0215 s, exact 2.0215 s, for small angles 2.0061 s"));
    user.click("Add an instrument");
    user.click("Against time");
    user.click("Options");
    user.click("omega0");
    user.click("Export as CSV");
    let (name, text) = user.host.offered.take();
    let rows: Vec<Vec<f64>> = text
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect();
    assert!(
        name == "time.csv" && text.starts_with("time (s),theta0,omega0\n") && rows.len() > 1200
    );
    let mut alone = hooke::Simulation::new(user.experiment().scene());
    alone.advance_to(rows[1000][0]).unwrap();
    assert_eq!(&rows[1000][1..], alone.state());
    user.click("Options");
    user.click("Close this instrument");
    assert_eq!(user.instruments(), [Instrument::Theory, Instrument::Energy]);
}

#[test]
fn a_section_and_an_exponent_run_ahead_of_the_lab() {
    let mut user = User::opens("lorenz");
    while user
        .experiment()
        .analyses
        .iter()
        .any(|analysis| match &analysis.result {
            AnalysisResult::Exponent(found) => found.elapsed() < 500.0,
            _ => false,
        })
    {
        user.harness.state_mut().session.experiments[0].run_analyses(Duration::from_millis(50));
    }
    let [
        AnalysisResult::Section(section),
        AnalysisResult::Exponent(lyapunov),
    ] = [0, 1].map(|k| &user.experiment().analyses[k].result)
    else {
        panic!()
    };
    assert!(
        user.experiment().time() < 1.0
            && !section.points().is_empty()
            && (lyapunov.exponent().unwrap() - 0.906).abs() < 0.06
    );
}

#[test]
fn a_click_on_a_body_probes_it() {
    let mut user = User::opens("double-pendulum");
    user.click("Pause");
    user.click_at(user.handle(0));
    user.click("Plot theta1");
    assert!(
        user.sees("rad/s")
            && internal::view(user.experiment().scene()).plots[3].y[0].name == "theta1"
    );
    user.click("Close");
    assert_eq!(user.experiment().probe, None);
}

#[test]
fn a_race_is_started_from_the_lab_and_goes_on_when_one_blows_up() {
    let mut user = User::opens("nine-beads");
    user.click("Race another method");
    user.click("Add a method");
    user.click("Side by side");
    user.wait(10.0);
    let racers = user.experiment().shown();
    assert_eq!(
        racers
            .iter()
            .map(|racer| racer.failure.is_some())
            .collect::<Vec<_>>(),
        [false, true, false]
    );
    assert!(user.sees("Euler: the run blew up") && user.experiment().time() > 10.0);
    assert_eq!(
        user.instruments(),
        [Instrument::Drift, Instrument::Step, Instrument::Error]
    );
    user.click("Take it out of the race");
    user.click("Take it out of the race");
    assert!(!user.experiment().is_race());
}

#[test]
fn the_gallery_opens_a_scene_on_a_phone() {
    let mut user = User::at([390.0, 780.0], BuiltIn::ALL[2].draft());
    user.click("Gallery");
    user.click("Open Plucked string");
    user.click("Plots");
    assert!(user.experiment().scene().title() == "Plucked string" && user.sees("Options"));
}

#[test]
fn a_link_carries_the_changes_and_a_bad_one_leaves_the_lab_running() {
    let mut user = User::opens("pluck");
    user.fill(Role::SpinButton, Some("Number of beads"), "7");
    user.press(Modifiers::NONE, Key::Enter);
    user.harness.get_by_label("Copy link").click();
    user.harness.step();
    let [OutputCommand::CopyText(url)] = &user.harness.output().platform_output.commands[..] else {
        panic!()
    };
    let (url, mut friend) = (url.clone(), User::opens("lorenz"));
    let sender = friend.lab().sender(&friend.harness.ctx);
    sender.send(HostMessage::Link(Link::parse(&url[..url.len() - 9])));
    friend.wait(0.2);
    assert!(friend.sees("This link is damaged") && friend.experiment().time() > 0.2);
    sender.send(HostMessage::Link(Link::parse(&(url + "&embed"))));
    friend.harness.run_steps(3);
    assert!(
        friend.experiment().leader().position().len() == 7
            && friend.sees("Open in Hooke")
            && !friend.sees("damaged")
    );
}

#[test]
fn a_file_is_watched_and_saved_and_a_mistake_in_it_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    let write = |rest: &str| {
        std::fs::write(
            &path,
            format!("[model]\nkind = 'pendulum' # mine\n{rest}\n"),
        )
        .unwrap()
    };
    write("");
    let mut draft = Draft::open(&path).unwrap();
    draft.set("solver.method", "verlet").unwrap();
    let mut user = User::at([1280.0, 900.0], draft);
    user.wait(1.0);
    write("gravity = 2");
    user.harness.run_steps(20);
    assert!(
        user.experiment().draft().text().contains("gravity = 2")
            && user.experiment().scene().method() == Method::Verlet
    );
    write("gravty = 3");
    user.harness.run_steps(20);
    assert!(user.sees("Did you mean “gravity”?") && user.experiment().time() > 1.3);
    user.press(Modifiers::COMMAND, Key::S);
    assert!(
        std::fs::read_to_string(&path).unwrap().contains("gravty")
            && user.host.offered.take().1.contains("gravity = 2")
    );
    write("gravity = 30");
    user.harness.run_steps(20);
    user.press(Modifiers::COMMAND, Key::S);
    let saved = std::fs::read_to_string(&path).unwrap();
    assert_eq!(
        saved,
        "[model]\nkind = 'pendulum' # mine\ngravity = 30\n\n[solver]\nmethod = \"verlet\"\n"
    );
    user.press(Modifiers::COMMAND, Key::O);
    assert_eq!(user.experiment().scene().kind(), "ode");
}
