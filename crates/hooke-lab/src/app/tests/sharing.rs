//! Restoring, embedding, and the way in by keyboard and screen reader.

use egui_kittest::kittest::by;

use super::*;

#[test]
fn the_original_is_restored_even_after_a_reload_and_that_is_undone() {
    // A teacher's own scene, under the name of the built-in one that it was made from.
    let text = BuiltIn::named("double-pendulum").unwrap().text();
    let mut user = User::writes(&text.replace("[model]\n", "[model]\ndamping = 0.1\n"));
    let original = user.text();
    assert!(original.contains("damping = 0.1"));
    user.set("Length of the upper rod", "2");
    user.choose("Dormand-Prince 8", "Verlet");
    let changed = user.text();
    user.click("Restore");
    assert_eq!(user.text(), original);
    user.click("Undo");
    assert_eq!(user.text(), changed);
    let mut reloaded = User::on(
        user.host.clone(),
        [1280.0, 900.0],
        Draft::parse(&changed).unwrap(),
    );
    reloaded.click("Restore");
    assert_eq!(reloaded.text(), original);
    assert!(user.host.storage.borrow().is_empty());
}

#[test]
fn a_frame_shows_the_sliders_and_the_plots_that_its_author_chose() {
    let mut user = User::writes(
        "title = 'A \"<b>\" & c'\nmodel.kind = 'pendulum'\nview.plots = [{ kind = 'energy' }, { kind = 'drift' }]",
    );
    let before = user.text();
    user.click("File");
    user.click("Embed in a page…");
    for name in ["Gravity", "Energy drift"] {
        user.harness
            .get_by_role_and_label(Role::CheckBox, name)
            .click();
        user.harness.run_steps(2);
    }
    let html = user.copied("Copy the frame's HTML");
    let attribute = |name: &str| {
        html.split_once(&format!(" {name}=\""))
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap()
    };
    assert!(html.starts_with("<iframe ") && html.ends_with("></iframe>") && user.text() == before);
    assert_eq!(attribute("title"), "A &quot;&lt;b>&quot; &amp; c");
    let size = ["width", "height"].map(|name| attribute(name).parse().unwrap());
    let mut reader = User::at(size, BuiltIn::ALL[0].draft());
    reader.receive(HostMessage::Link(Link::parse(
        &attribute("src").replace("&amp;", "&"),
    )));
    assert!(reader.sees("Energy bars") && !reader.sees("Energy drift") && !reader.sees("Damping"));
    reader.set("Gravity", "1.62");
    assert!(reader.text().contains("gravity = 1.62"));
}

#[test]
fn every_control_has_a_name_and_no_words_have_backticks_or_keys() {
    let roles = [
        Role::Button,
        Role::Slider,
        Role::SpinButton,
        Role::ComboBox,
        Role::CheckBox,
        Role::TextInput,
        Role::MultilineTextInput,
        Role::Image,
    ];
    for name in [
        "standing-wave",
        "cart-pendulum",
        "cloth-race",
        "drape",
        "ten-blocks",
    ] {
        let mut user = User::opens(name);
        user.click("Pause");
        for key in [Key::M, Key::E, Key::Num1, Key::Num2, Key::Num3] {
            user.press(Modifiers::NONE, key);
        }
        for node in user.harness.query_all(by().predicate(|_| true)) {
            let node = node.accesskit_node();
            let label = node.label().unwrap_or_default();
            assert!(
                !roles.contains(&node.role()) || !label.is_empty(),
                "{name}: {:?} {:?}",
                node.role(),
                node.value()
            );
            let words = label + &node.value().unwrap_or_default();
            assert!(
                !words.contains('`') && !words.contains("model."),
                "{name}: {words}"
            );
        }
    }
}

#[test]
fn the_keyboard_reaches_the_view_and_moves_a_body() {
    let mut user = User::opens("double-pendulum");
    user.press(Modifiers::NONE, Key::Space);
    user.press(Modifiers::NONE, Key::R);
    let mut reached = String::new();
    for _ in 0..200 {
        user.press(Modifiers::NONE, Key::Tab);
        let focused = user
            .harness
            .query_all(by().predicate(|own| own.is_focused()))
            .next();
        reached += &focused
            .and_then(|own| own.accesskit_node().label())
            .unwrap_or_default();
        if reached.contains("View of Double pendulum") {
            break;
        }
    }
    for name in [
        "Tools",
        "Method",
        "Mass of the lower bob",
        "Freeze",
        "Plot of",
        "View of",
    ] {
        assert!(reached.contains(name), "{name}: {reached}");
    }
    let (distance, before) = (user.lab().scenes[0].stage.camera_distance(), user.state());
    user.press(Modifiers::NONE, Key::Plus);
    user.press(Modifiers::NONE, Key::PageDown);
    user.press(Modifiers::NONE, Key::ArrowDown);
    assert!(user.lab().scenes[0].stage.camera_distance() < 0.9 * distance);
    assert!(user.experiment().probe == Some(0) && user.state()[0] < before[0] - 0.01);
}
