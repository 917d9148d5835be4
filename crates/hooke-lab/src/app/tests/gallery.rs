//! How each built-in scene looks as it opens, on a laptop and on a phone.

use eframe::egui::{Rect, Shape};

use super::*;

/// Every line of text that is seen, with the place of its letters.
fn lines(user: &User) -> Vec<(String, Rect)> {
    let mut lines = Vec::new();
    for clipped in &user.harness.output().shapes {
        let Shape::Text(text) = &clipped.shape else {
            continue;
        };
        for row in &text.galley.rows {
            let corners = &row.visuals.mesh.vertices[row.visuals.glyph_vertex_range.clone()];
            let corners: Vec<Pos2> = corners.iter().map(|own| own.pos).collect();
            let letters = Rect::from_points(&corners).translate(row.pos.to_vec2());
            let turned = letters.rotate_bb(eframe::emath::Rot2::from_angle(text.angle));
            let place = turned
                .translate(text.pos.to_vec2())
                .intersect(clipped.clip_rect);
            lines.extend(
                (letters.is_positive() && place.is_positive()).then(|| (row.text(), place)),
            );
        }
    }
    lines
}

fn collisions(user: &User) -> Vec<String> {
    let all = lines(user);
    let pairs = (0..all.len()).flat_map(|k| (0..k).map(move |other| (k, other)));
    pairs
        .filter(|&(a, b)| all[a].1.shrink(1.0).intersects(all[b].1.shrink(1.0)))
        .map(|(a, b)| format!("{:?} meets {:?}", all[a].0, all[b].0))
        .collect()
}

const SCREENS: [[f32; 2]; 2] = [[1280.0, 720.0], [390.0, 844.0]];

#[test]
fn no_words_collide_and_the_sliders_leave_the_view_its_room() {
    let mut faults = Vec::new();
    for scene in BuiltIn::ALL {
        let mut user = User::at(SCREENS[0], scene.draft());
        if user.experiment().members.len() * user.state().len() < 200 {
            user.wait(0.3);
        }
        user.harness.state_mut().session.is_playing = false;
        for key in [Key::D, Key::V, Key::A] {
            user.press(Modifiers::NONE, key);
        }
        assert!(
            user.lab().scenes[0].stage.covered()[0].left() < 400.0,
            "{}",
            scene.name()
        );
        let mut own = collisions(&user);
        user.harness.set_size(SCREENS[1].into());
        user.harness.state_mut().mode.tab = Tab::Plots;
        user.harness.run_steps(3);
        own.extend(collisions(&user));
        faults.extend(own.iter().map(|own| format!("{}: {own}", scene.name())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_names_of_five_energy_bars_and_of_near_peaks_stay_apart() {
    let mut user = User::at(SCREENS[0], Draft::parse(
        "model = { kind = 'pendulum', damping = 0.1, drive = { torque = 3, frequency = 0.3 } }\n\
         run.duration = 20\n\
         view.plots = [{ kind = 'energy' }, { kind = 'spectrum' }, { kind = 'phase' }]").unwrap());
    user.wait(1.0);
    user.analyse();
    assert!(user.chart(0).curves.len() == 5 && !user.chart(1).labels.is_empty());
    assert_eq!(collisions(&user), [""; 0]);
}

#[test]
fn a_motion_fills_its_view_and_stays_in_it() {
    let small_flag = [
        ("model.particles", "[10, 7]"),
        ("model.self_collision", "false"),
        ("view.plots", "[]"),
    ];
    let scenes: [(&str, &[(&str, &str)]); 5] = [
        ("simple-pendulum", &[]),
        ("pendulum-wave", &[]),
        ("tumbling-book", &[]),
        ("pluck", &[]),
        ("flag", &small_flag),
    ];
    for ((name, changes), screen) in scenes
        .into_iter()
        .flat_map(|own| SCREENS.map(|screen| (own, screen)))
    {
        let mut draft = Draft::open(name).unwrap();
        changes
            .iter()
            .for_each(|own| draft.set(own.0, own.1).unwrap());
        let (mut user, mut covered) = (User::at(screen, draft), Rect::NOTHING);
        for _ in 0..10 {
            user.wait(0.2);
            covered |= user.lab().scenes[0].stage.covered()[1];
        }
        let pane = user.lab().scenes[0].stage.covered()[0];
        let share = (covered.size() / pane.size()).max_elem();
        assert!(
            share > 0.6 && pane.contains_rect(covered),
            "{name} at {screen:?}: {share}"
        );
    }
}
