//! Choosing the methods of a race.

use eframe::egui::{Button, Sense, Ui, vec2};
use hooke::internal::{self, MOST_RACERS, Settings};
use hooke::{Method, Scene};

use super::{Action, solver};
use crate::session::Experiment;
use crate::theme::{Palette, paint};

/// The order in which methods are added, so that a race soon shows contrasts.
const RIVALS: [Method; 8] = [
    Method::Rk4,
    Method::Euler,
    Method::Verlet,
    Method::Midpoint,
    Method::ImplicitEuler,
    Method::Xpbd,
    Method::Pbd,
    Method::Dopri5,
];

/// Only what differs from the scene's own solver, so that a change to that reaches every racer.
fn entry(racer: &Settings, scene: &Scene) -> String {
    let (base, mut keys) = (
        internal::settings(scene),
        vec![format!("method = \"{}\"", racer.method)],
    );
    let numbers = [
        ("dt", racer.dt, base.dt),
        ("rtol", racer.rtol, base.rtol),
        ("max_step", racer.max_step, base.max_step),
    ];
    let own = numbers
        .iter()
        .filter(|(_, own, base)| own.is_finite() && own != base);
    keys.extend(own.map(|(key, value, _)| format!("{key} = {value:?}")));
    keys.extend((racer.atol != base.atol).then(|| match racer.atol[..] {
        [Some(atol)] => format!("atol = {atol:?}"),
        _ => {
            let each = scene.names().zip(&racer.atol);
            let given = each.filter_map(|(name, atol)| Some(format!("{name:?} = {:?}", (*atol)?)));
            format!("atol = {{ {} }}", given.collect::<Vec<_>>().join(", "))
        }
    }));
    keys.extend(
        racer
            .method
            .needs_links()
            .then(|| format!("iterations = {}", racer.iterations)),
    );
    format!("{{ {} }}", keys.join(", "))
}

fn line_up(scene: &Scene, entries: &[String]) -> Action {
    let race = (entries.len() > 1).then(|| format!("[{}]", entries.join(", ")));
    let mut changes = vec![("view.race".to_owned(), race.clone())];
    // A race that starts or ends gets the instruments that suit it.
    changes.extend(
        (race.is_some() == internal::view(scene).race.is_empty())
            .then(|| ("view.plots".to_owned(), None)),
    );
    Action::Change(changes)
}

pub fn show(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let (scene, colors) = (experiment.scene(), Palette::of(ui).bodies);
    let racers = if experiment.is_race() {
        &internal::view(scene).race[..]
    } else {
        std::slice::from_ref(internal::settings(scene))
    };
    let mut entries: Vec<String> = racers.iter().map(|racer| entry(racer, scene)).collect();
    for (index, racer) in scene.racers().iter().enumerate() {
        let table = format!("view.race.{index}");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 5.0;
            let (dot, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
            ui.painter()
                .circle_filled(dot.center(), 5.0, paint(colors[index]));
            solver::show_method(
                ui,
                racer,
                &table,
                if racer.method().needs_links() {
                    64.0
                } else {
                    156.0
                },
                actions,
            );
            solver::show_step(ui, racer, &table, actions);
            solver::show_passes(ui, racer, &table, actions);
            if ui
                .small_button("×")
                .on_hover_text("Take it out of the race")
                .clicked()
            {
                actions.push(line_up(
                    scene,
                    &[&entries[..index], &entries[index + 1..]].concat(),
                ));
            }
        });
    }
    ui.horizontal(|ui| {
        let label = if experiment.is_race() {
            "Add a method"
        } else {
            "Race another method"
        };
        let button = ui.add_enabled(racers.len() < MOST_RACERS, Button::new(label));
        if button
            .on_hover_text("Up to six methods run this scene from the same state.")
            .clicked()
        {
            let is_new = |&rival: &Method| {
                scene.methods().any(|able| able == rival)
                    && racers.iter().all(|racer| racer.method != rival)
            };
            entries.push(format!(
                "{{ method = \"{}\" }}",
                RIVALS.into_iter().find(is_new).unwrap_or(scene.method())
            ));
            actions.push(line_up(scene, &entries));
        }
        let mut is_split = internal::view(scene).is_side_by_side;
        if experiment.is_race() && ui.checkbox(&mut is_split, "side by side").changed() {
            actions.push(Action::set("view.side_by_side", is_split));
        }
    });
}
