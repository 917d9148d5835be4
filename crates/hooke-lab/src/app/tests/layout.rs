//! The lab stays usable, and readable, on any screen.

use super::*;

#[test]
fn a_step_that_would_stop_the_page_is_not_taken_unasked() {
    let mut user = User::writes(
        "model = { kind = 'cloth', particles = 90, stiffness = { structural = 100, shear = 10, \
         bend = 1 } }\nsolver.dt = 1e-9",
    );
    user.choose("XPBD", "Implicit Euler");
    let paused_at = user.experiment().time();
    for key in [Key::Space, Key::S] {
        user.press(Modifiers::NONE, key);
        assert!(
            user.sees("one step of this scene"),
            "{key:?} {:?}",
            user.lab().status().notice
        );
        assert_eq!(user.experiment().time(), paused_at);
    }
    user.click("Run it anyway");
    assert!(user.lab().session.is_playing && !user.sees("one step of this scene"));
}

#[test]
fn a_swipe_over_a_slider_scrolls_and_a_slide_along_it_sets_it() {
    let mut user = User::at([390.0, 844.0], Draft::open("pluck").unwrap());
    let rail = |user: &User| {
        user.harness
            .get_by_role_and_label(Role::Slider, "Number of beads")
            .rect()
    };
    let (before, at) = (user.text(), rail(&user).center() + vec2(30.0, 0.0));
    user.drag(
        &[0.0, 4.0, 30.0, 60.0].map(|up| at - vec2(0.2 * up, up)),
        true,
    );
    assert!(user.text() == before && rail(&user).center().y < at.y - 40.0);
    let at = rail(&user).center();
    user.drag(&[0.0, 4.0, 30.0].map(|across| at + vec2(across, 2.0)), true);
    assert!(user.text() != before);
}

#[test]
fn the_bar_holds_its_buttons_at_every_width() {
    for name in ["cloth", "lorenz"] {
        let mut user = User::opens(name);
        user.click("Pause");
        for width in (700..1400).step_by(20) {
            user.harness.set_size(vec2(width as f32, 720.0));
            user.harness.run_steps(2);
            let buttons = user
                .harness
                .get_all_by_role(Role::Button)
                .map(|button| button.rect());
            let mut rects: Vec<_> = buttons.filter(|rect| rect.top() < 30.0).collect();
            rects.sort_by(|a, b| a.left().total_cmp(&b.left()));
            assert!(
                rects.array_windows().all(|[a, b]| a.right() <= b.left()),
                "{name} at {width}"
            );
            assert!(
                user.sees("Copy link")
                    && user.harness.get_by_label("Help").rect().right() < width as f32
            );
        }
    }
}

#[test]
fn the_projector_keeps_every_plot() {
    let text = "model.kind = 'pendulum'\nview.plots = [{ kind = 'phase' }, { kind = 'energy' }, \
        { kind = 'drift' }, { kind = 'step' }]";
    for size in [[1280.0, 720.0], [1024.0, 768.0]] {
        let mut user = User::at(size, Draft::parse(text).unwrap());
        user.press(Modifiers::NONE, Key::F);
        assert!(
            ["Phase plot", "Energy bars", "Energy drift", "Step size"]
                .iter()
                .all(|title| user.sees(title))
        );
    }
}

#[test]
fn the_editor_stands_still_and_keeps_letters_from_the_shortcuts() {
    let mut user = User::opens("pluck");
    user.click("Edit text");
    let editor = |user: &User| user.harness.get_by_role(Role::MultilineTextInput).rect();
    let before = editor(&user);
    user.press(Modifiers::NONE, Key::G);
    assert!(!user.lab().mode.shows_gallery);
    let shapes = user.harness.output().shapes.iter();
    let numbers = shapes.filter_map(|clipped| match &clipped.shape {
        eframe::egui::Shape::Text(text) if text.pos.x < 40.0 => {
            text.galley.text().parse::<usize>().ok()
        }
        _ => None,
    });
    assert!(numbers.eq(1..=user.text().lines().count() + 1));
    user.fill(
        Role::MultilineTextInput,
        None,
        "model.kind = 'a kind with a long name, and a long message'",
    );
    assert!(user.sees("Line 1: ") && editor(&user) == before && before.height() > 600.0);
}

#[test]
fn a_slider_suits_a_value_far_below_its_usual_range() {
    let mut user = User::opens("one-block");
    let rail = user
        .harness
        .get_by_role_and_label(Role::Slider, "Static friction on the block")
        .rect();
    user.click_at(rail.center());
    assert!(user.text().contains("static = [2.5]"), "{}", user.text());
}

#[test]
fn the_method_is_in_sight_at_every_width() {
    let mut user = User::opens("rope");
    for width in [720.0, 1024.0, 1300.0] {
        user.harness.set_size(vec2(width, 720.0));
        user.harness.run_steps(2);
        for name in ["Passes", "The step in seconds", "×2"] {
            let place = user.harness.get_by_label(name).rect();
            assert!(
                place.bottom() < 70.0 && place.right() < width,
                "{name} at {width}"
            );
        }
    }
    user.harness.set_size(vec2(390.0, 844.0));
    user.harness.run_steps(2);
    user.click("Method");
    user.choose("XPBD", "Dormand-Prince 8");
    assert_eq!(user.experiment().scene().method(), Method::Dop853);
}

#[test]
fn a_rigid_link_slides_to_a_usual_stiffness_and_is_typed_back() {
    let mut user = User::writes("model = { kind = 'cloth', particles = 4 }");
    let (name, rigid) = ("Stretch stiffness", user.experiment().scene().clone());
    let stiffness = |scene: &hooke::Scene| {
        let mut all = internal::controls(scene).iter();
        match all
            .find(|own| own.path.ends_with("structural"))
            .unwrap()
            .setting
        {
            internal::Setting::Number(value) => value,
            _ => panic!("it is a number"),
        }
    };
    assert_eq!(stiffness(&rigid), f64::INFINITY);
    user.click_at(
        user.harness
            .get_by_role_and_label(Role::Slider, name)
            .rect()
            .center(),
    );
    assert!((1.0..1e5).contains(&stiffness(user.experiment().scene())));
    user.set(name, "infinite");
    assert_eq!(stiffness(user.experiment().scene()), f64::INFINITY);
}
