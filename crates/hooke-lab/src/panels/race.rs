//! Choosing the methods of a race.

use eframe::egui::{Button, Sense, Ui, vec2};
use hooke::internal::{self, Instrument, MOST_PLOTS, MOST_RACERS, Plot, Settings, quoted};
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

/// A racer's keys, with their values.
type Entry = Vec<(&'static str, String)>;

/// Only what differs from the scene's own solver, so that a change to that reaches every racer.
fn entry(racer: &Settings, scene: &Scene) -> Entry {
    let (base, mut keys) = (internal::settings(scene), only(racer.method));
    let numbers = [
        ("dt", racer.dt, base.dt),
        ("rtol", racer.rtol, base.rtol),
        ("max_step", racer.max_step, base.max_step),
    ];
    let own = numbers
        .iter()
        .filter(|(_, own, base)| own.is_finite() && own != base);
    keys.extend(own.map(|(key, value, _)| (*key, format!("{value:?}"))));
    keys.extend((racer.atol != base.atol).then(|| match racer.atol[..] {
        [Some(atol)] => ("atol", format!("{atol:?}")),
        _ => {
            let each = scene.names().zip(&racer.atol);
            let given = each.filter_map(|(name, atol)| Some(format!("{name:?} = {:?}", (*atol)?)));
            (
                "atol",
                format!("{{ {} }}", given.collect::<Vec<_>>().join(", ")),
            )
        }
    }));
    keys.extend(
        racer
            .method
            .needs_links()
            .then(|| ("iterations", racer.iterations.to_string())),
    );
    keys
}

fn only(method: Method) -> Entry {
    vec![("method", quoted(method.name()))]
}

fn line_up(scene: &Scene, entries: &[Entry]) -> Action {
    let table = |entry: &Entry| {
        let keys: Vec<_> = entry
            .iter()
            .map(|(key, value)| format!("{key} = {value}"))
            .collect();
        format!("{{ {} }}", keys.join(", "))
    };
    let tables: Vec<String> = entries.iter().map(table).collect();
    let race = (entries.len() > 1).then(|| format!("[{}]", tables.join(", ")));
    let (view, mut changes) = (internal::view(scene), vec![("view.race".to_owned(), race)]);
    let mut plots = view.plots.clone();
    let is_error = |plot: &Plot| plot.instrument == Instrument::Error;
    if let [last] = entries {
        // The one that is left becomes the scene's own.
        changes.extend(
            last.iter()
                .map(|(key, value)| (format!("solver.{key}"), Some(value.clone()))),
        );
        changes.extend(
            view.is_side_by_side
                .then(|| ("view.side_by_side".to_owned(), None)),
        );
        plots.retain(|plot| !is_error(plot));
    } else if view.race.is_empty() && plots.len() < MOST_PLOTS && !plots.iter().any(is_error) {
        plots.extend(internal::usual_plot(scene, Instrument::Error));
    }
    if plots != view.plots || view.race.is_empty() {
        changes.push(("view.plots".to_owned(), Some(Plot::list_to_toml(&plots))));
    }
    Action::Change(changes)
}

pub fn show(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let (scene, colors) = (experiment.scene(), Palette::of(ui).bodies);
    let racers = if experiment.is_race() {
        &internal::view(scene).race[..]
    } else {
        std::slice::from_ref(internal::settings(scene))
    };
    let mut entries: Vec<Entry> = racers.iter().map(|racer| entry(racer, scene)).collect();
    for (index, racer) in scene.racers().iter().enumerate() {
        let table = format!("view.race.{index}");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 5.0;
            let (dot, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
            ui.painter()
                .circle_filled(dot.center(), 5.0, paint(colors[experiment.colors[index]]));
            solver::show_method(
                ui,
                racer,
                &table,
                if racer.method().needs_links() {
                    72.0
                } else {
                    156.0
                },
                actions,
            );
            solver::show_step(ui, racer, &table, actions);
            solver::show_passes(ui, racer, &table, actions);
            if ui
                .small_button("×")
                .accessible_name("Take it out of the race")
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
            entries.push(only(
                RIVALS.into_iter().find(is_new).unwrap_or(scene.method()),
            ));
            actions.push(line_up(scene, &entries));
        }
        let mut is_split = internal::view(scene).is_side_by_side;
        if experiment.is_race() && ui.checkbox(&mut is_split, "Side by side").changed() {
            actions.push(Action::set("view.side_by_side", is_split));
        }
    });
}
