//! Nothing that a user has done is lost.

use super::*;

fn type_text(user: &mut User, text: &str) {
    user.fill(Role::MultilineTextInput, None, text);
}

/// The text of the scene in the link that is copied, if one is.
fn linked_text(user: &mut User) -> Option<String> {
    user.harness.get_by_label("Copy link").click();
    user.harness.step();
    let [OutputCommand::CopyText(url)] = &user.harness.output().platform_output.commands[..] else {
        user.harness.run_steps(2);
        return None;
    };
    Some(Link::parse(url).unwrap().drafts[0].text().to_owned())
}

fn file(name: &str, text: &str) -> HostMessage {
    HostMessage::File {
        name: name.to_owned(),
        bytes: text.into(),
    }
}

#[test]
fn a_change_is_marked_and_is_in_the_address_and_outlasts_the_lab() {
    let mut user = User::opens("lorenz");
    assert!(!user.sees("Changed") && user.host.storage.borrow().is_empty());
    user.set("rho", "99");
    let (text, address) = (user.text(), user.host.addresses.borrow().concat());
    assert!(user.sees("Changed, not saved") && text.contains("rho = 99"));
    user.click("Gallery");
    user.click("Open Plucked string");
    assert_eq!(
        *user.host.addresses.borrow(),
        [&address, "#v=1&example=pluck"]
    );
    user.click("Go back to them");
    assert_eq!(user.text(), text);

    let mut reloaded = User::on(user.host.clone(), [1280.0, 900.0], BuiltIn::ALL[0].draft());
    reloaded.click("File");
    reloaded
        .harness
        .get_by_label_contains("Recent changes")
        .click();
    reloaded.harness.run_steps(3);
    reloaded.harness.get_by_label_contains("just now").click();
    reloaded.harness.run_steps(3);
    assert_eq!(reloaded.text(), text);
    reloaded.receive(HostMessage::Link(Link::parse(&address)));
    assert!(reloaded.text() == text && reloaded.sees("Changed, not saved"));
    reloaded.receive(HostMessage::Downloaded("lorenz.toml".to_owned()));
    assert!(!reloaded.sees("Changed, not saved") && user.host.storage.borrow().is_empty());
}

#[test]
fn a_value_that_another_key_forbids_is_refused_by_name() {
    let typed = "[model]\nkind = 'lagrangian'\nparameters = { Q = 2, c = '3/Q' }\nstart = { x = \
        1 }\n\
        lagrangian = 'x_dot^2 - x^2'\nforces = { x = '-c*x_dot' }\n";
    for (mut user, label, value, other) in [
        (User::writes(typed), "Q", "0", "“c”"),
        (
            User::opens("ten-blocks"),
            "Static friction on each block",
            "9",
            "“Sliding friction on",
        ),
    ] {
        let before = user.text();
        user.set(label, value);
        assert!(user.text() == before && user.sees(&format!("With that value, {other}")));
    }
}

#[test]
fn what_a_count_or_a_choice_drops_is_named_and_can_be_had_back() {
    let mut user = User::opens("nine-beads");
    let before = user.text();
    user.set("Number of beads", "20");
    assert!(user.sees("drops “position”."));
    user.click("Undo the change");
    assert_eq!(user.text(), before);

    let rail = user
        .harness
        .get_by_role_and_label(Role::Slider, "Number of beads")
        .rect();
    let along = |share: f32| pos2(rail.left() + share * rail.width(), rail.center().y);
    let mut places: Vec<Pos2> = [0.6, 0.5, 0.4].map(along).into();
    user.drag(&places, false);
    user.click("Undo");
    assert_eq!(user.text(), before);
    // Nine lies at about three tenths of the way.
    let has_come_back = (280..330).step_by(4).any(|place| {
        user.press(Modifiers::COMMAND, Key::Z);
        places.push(along(place as f32 / 1000.0));
        user.drag(&places, false);
        user.state().len() == 18
    });
    assert!(has_come_back && user.text() == before);

    let mut user = User::opens("standing-wave");
    user.choose("sine", "free");
    assert!(user.sees("drops “Amplitude of the left end”, “Frequency of the left end”."));
}

#[test]
fn fewer_beads_keep_the_instruments() {
    let mut user = User::writes(
        "model.kind = 'string'\nview.plots = [{ kind = 'time', y = 'y50' }, { kind = 'energy' }]",
    );
    for is_as_written in [true, false] {
        if !is_as_written {
            user.click("Race another method");
            user.click("Take it out of the race");
        }
        user.set("Number of beads", "9");
        assert_eq!(user.instruments(), [Instrument::Time, Instrument::Energy]);
        assert!(user.sees("shows y1 in place of y50") && hooke::Scene::parse(&user.text()).is_ok());
        user.click("Undo");
    }
}

#[test]
fn nothing_is_saved_or_copied_without_what_is_being_typed() {
    let mut user = User::opens("lorenz");
    user.fill(Role::MultilineTextInput, Some("dx/dt ="), "sigma*(y -");
    assert!(user.sees("Still running: sigma*(y - x)") && user.sees("not in effect"));
    assert!(linked_text(&mut user).is_none() && user.sees("No link was copied"));
    user.fill(Role::MultilineTextInput, Some("dx/dt ="), "sigma");
    user.harness.run_steps(80);
    assert!(user.sees("Enter applies it") && user.text().contains("sigma*(y - x)"));
    user.press(Modifiers::COMMAND, Key::S);
    assert!(user.host.offered.take().1.contains("x = \"sigma\""));
    user.fill(Role::SpinButton, Some("rho"), "77");
    user.press(Modifiers::COMMAND, Key::S);
    assert!(user.host.offered.take().1.contains("rho = 77"));

    user.click("Edit text");
    let text = user.text();
    type_text(&mut user, &text.replace("rho = 77", "rho = = 5"));
    user.press(Modifiers::COMMAND, Key::S);
    assert!(user.host.offered.take().1.is_empty() && user.sees("Nothing was saved"));
    assert!(user.host.kept()[0].1.contains("rho = = 5"));
    type_text(&mut user, &text.replace("rho = 77", "rho = 5"));
    assert!(linked_text(&mut user).unwrap().contains("rho = 5"));
}

#[test]
fn a_link_starts_from_the_pose() {
    for name in [
        "double-pendulum",
        "pluck",
        "cart-pendulum",
        "elastic-pendulum",
        "coupled-pendulums",
        "van-der-pol",
        "ten-blocks",
    ] {
        let mut user = User::opens(name);
        user.click("Pause");
        user.click("Reset");
        let (before, text, at) = (user.state(), user.text(), user.handle(0));
        user.drag(
            &[at, at + vec2(-20.0, -20.0), at + vec2(-40.0, -30.0)],
            false,
        );
        let scene = hooke::Scene::parse(&linked_text(&mut user).unwrap()).unwrap();
        let (posed, linked) = (user.state(), hooke::Simulation::new(&scene));
        let is_close = posed
            .iter()
            .zip(linked.state())
            .all(|(a, b)| (a - b).abs() < 1e-7);
        assert!(posed != before && is_close, "{name}");
        user.click("Undo");
        assert!(user.state() == before && user.text() == text, "{name}");
    }
    let mut user = User::opens("butterfly");
    user.click("Pause");
    let at = user.handle(0);
    user.drag(&[at, at + vec2(-20.0, 20.0), at + vec2(-40.0, 30.0)], false);
    linked_text(&mut user);
    user.harness.run_steps(2);
    assert!(user.sees("The pose is left out"));
}

#[test]
fn a_corrected_text_keeps_the_sliders_that_moved_meanwhile() {
    let mut user = User::opens("lorenz");
    let text = user.text();
    user.click("Edit text");
    type_text(&mut user, &text.replace("rho = 28", "rho = 30x"));
    user.click("Controls");
    user.set("sigma", "12");
    user.click("Edit text");
    type_text(&mut user, &text.replace("rho = 28", "rho = 30"));
    // With no pause.
    user.click("Controls");
    assert_eq!(
        user.text(),
        text.replace("rho = 28", "rho = 30")
            .replace("sigma = 10", "sigma = 12")
    );
}

#[test]
fn undo_never_brings_another_scene_back() {
    let mut user = User::opens("pluck");
    user.click("Edit text");
    type_text(&mut user, "model.kind = 'pendulum'");
    user.harness.run_steps(130);
    user.press(Modifiers::COMMAND, Key::O);
    let opened = user.text();
    user.press(Modifiers::COMMAND, Key::Z);
    user.click("Edit text");
    user.harness.get_by_role(Role::MultilineTextInput).focus();
    for _ in 0..3 {
        user.press(Modifiers::COMMAND, Key::Z);
    }
    user.click("Controls");
    assert!(user.text() == opened && opened.contains("rho"));
}

#[test]
fn a_file_with_a_mistake_opens_to_be_corrected_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (path, right) = (
        folder.path().join("mine.toml"),
        "[model]\nkind = 'string' # mine\n",
    );
    for wrong in [right.replace("string", "strng"), right.replace(']', "")] {
        let mut user = User::opens("lorenz");
        std::fs::write(&path, &wrong).unwrap();
        user.receive(HostMessage::Path(path.clone()));
        assert!(user.sees("Line ") && user.sees("This file has a mistake"));
        assert_eq!(
            user.harness.get_by_role(Role::MultilineTextInput).value(),
            Some(wrong)
        );
        type_text(&mut user, right);
        user.press(Modifiers::COMMAND, Key::S);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), right);
        assert!(user.experiment().scene().kind() == "string" && user.sees("No changes to save"));
    }
}

#[test]
fn a_data_file_is_laid_over_a_plot_and_saved_with_the_scene() {
    let mut user = User::writes("model.kind = 'pendulum'\nview.plots = [{ kind = 'phase' }]");
    let points = |user: &User| {
        let plot = &internal::view(user.experiment().scene()).plots[0];
        let chart = instruments::chart(user.experiment(), plot);
        chart.curves.get(1).map(|curve| curve.points.clone())
    };
    user.receive(file("film.csv", "t;omega0;theta0\n0;1,5;2\n1;;3\n2;4;5\n"));
    assert_eq!(points(&user), Some(vec![[2.0, 1.5], [5.0, 4.0]]));
    assert!(user.sees("column omega0 of film.csv"));
    user.click("Options");
    user.click("t");
    assert!(
        user.text().contains("x = [2, 3, 5], y = [0, 1, 2]"),
        "{}",
        user.text()
    );
    user.click("Remove the data");
    assert_eq!(points(&user), None);
}

#[test]
fn the_time_is_shown_in_a_unit_that_suits_the_run() {
    for (duration, words) in [
        (10.0, "t = 0.00 s"),
        (0.02, "t = 0.0 ms"),
        (2e-6, "t = 0.00 µs"),
    ] {
        let scene = format!(
            "model.kind = 'string'\nrun.duration = {duration}\nview = {{ speed = 1, delay = 9 }}"
        );
        assert_eq!(User::writes(&scene).experiment().time_in_words(2), words);
    }
}

#[test]
fn what_is_no_scene_is_called_so() {
    let (mut user, folder) = (User::opens("pluck"), tempfile::tempdir().unwrap());
    for (message, words) in [
        (
            file("notes.txt", "Swing it at noon.\n"),
            "notes.txt is not a scene",
        ),
        (file("new.toml", "\n"), "new.toml is empty"),
        (HostMessage::Path(folder.path().to_owned()), "is a folder"),
    ] {
        user.receive(message);
        assert!(user.sees(words) && user.experiment().scene().kind() == "string");
    }
    user.click("Edit text");
    type_text(&mut user, " ");
    assert!(user.sees("A scene needs a model") && !user.sees("hooke show"));
}

/// Any of the changes that the controls, the pointer and the editor can make.
fn edit_at_random(user: &mut User, random: &mut impl FnMut(usize) -> usize) {
    let (scene, context) = (user.experiment().scene().clone(), user.harness.ctx.clone());
    let controls = internal::controls(&scene);
    let control = &controls[random(controls.len())];
    let set = |key: &str, value: String| Action::Change(vec![(key.to_owned(), Some(value))]);
    let action = match (random(8), &control.setting, control.key.form) {
        (0, ..) => {
            let methods: Vec<Method> = scene
                .methods()
                .filter(|method| !method.is_implicit())
                .collect();
            set("solver.method", methods[random(methods.len())].to_string())
        }
        (1, ..) => {
            let at = user.handle(0);
            return user.drag(&[at, at + vec2(random(3) as f32 * 20.0, 0.0)], false);
        }
        (2, ..) => {
            let text = format!("# note {}\n{}", random(100), user.text());
            Action::Rewrite(user.experiment().draft().rewritten(&text).unwrap())
        }
        (3, ..) if !user.experiment().is_race() => return user.click("Race another method"),
        (3, ..) => return user.click("Take it out of the race"),
        (4, ..) if random(2) == 0 => Action::Reset,
        (.., internal::Form::Choice(_, variants)) => set(
            &control.path,
            variants[random(variants.len())].name.to_owned(),
        ),
        (_, internal::Setting::Number(value), _) => set(
            &control.path,
            [0.0, -1.0, 3.0, value * 2.0, value + 1.0][random(5)].to_string(),
        ),
        (_, internal::Setting::Formula(text), _) => {
            set(&control.path, internal::quoted(&format!("2*({text})")))
        }
        _ => Action::Step,
    };
    user.harness.state_mut().act(&context, action);
    user.harness.run_steps(2);
}

#[test]
fn undo_and_redo_restore_the_text_after_any_edits() {
    let names = [
        "nine-beads",
        "standing-wave",
        "driven-pendulum",
        "ten-blocks",
        "kapitza",
        "lorenz",
        "rope",
        "elastic-pendulum",
    ];
    for (mut seed, name) in (1_u64..).zip(names) {
        let mut random = move |count: usize| {
            seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) as usize % count
        };
        let mut user = User::at([1280.0, 1600.0], Draft::open(name).unwrap());
        user.click("Pause");
        let mut texts = vec![user.text()];
        for _ in 0..20 {
            edit_at_random(&mut user, &mut random);
            texts.push(user.experiment().draft().to_toml().unwrap());
            assert!(hooke::Scene::parse(&user.text()).is_ok(), "{}", user.text());
        }
        texts.dedup();
        assert!(texts.len() > 6, "{name}");
        let back = texts
            .iter()
            .rev()
            .skip(1)
            .map(|text| (Modifiers::COMMAND, text));
        let forth = texts
            .iter()
            .skip(1)
            .map(|text| (Modifiers::COMMAND | Modifiers::SHIFT, text));
        for (modifiers, text) in back.chain(forth) {
            user.press(modifiers, Key::Z);
            assert_eq!(
                [&user.text(), &user.experiment().draft().to_toml().unwrap()],
                [text; 2]
            );
        }
    }
}

#[test]
fn typing_with_a_mistake_comes_back_after_a_reload_or_a_discard() {
    let mut user = User::opens("lorenz");
    user.set("rho", "20");
    user.click("Edit text");
    let typed = user.text() + "# more work\nbar = = 2\n";
    type_text(&mut user, &typed);
    let (address, host) = (user.host.addresses.borrow().concat(), user.host.clone());
    let mut reloaded = User::on(host, [1280.0, 900.0], BuiltIn::ALL[0].draft());
    reloaded.receive(HostMessage::Link(Link::parse(&address)));
    assert!(reloaded.sees("rho = 20 (with a mistake) are kept"));
    user.click("Discard typing");
    assert!(!user.sees("Has a mistake"));
    user.click("Bring it back");
    let field = user.harness.get_by_role(Role::MultilineTextInput);
    assert_eq!(field.value().unwrap(), typed);
}

#[test]
fn a_number_that_is_mistyped_is_refused_aloud() {
    let mut user = User::opens("lorenz");
    user.set("rho", "2o");
    assert!(user.sees("“2o” is not a number") && user.text().contains("rho = 28"));
}
