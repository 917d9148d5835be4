//! The row of instruments, and the choice of what they measure.

mod analyses;
mod bars;
mod chart;
mod draw;
mod inspect;
mod measure;
pub mod overlay;
mod theory;
mod traces;

#[cfg(test)]
pub use {chart::Chart, measure::chart};

use std::sync::Arc;

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{Align, Button, Layout, PopupCloseBehavior, Rect, Ui, UiBuilder, vec2};
use hooke::internal::{self, Instrument, Plot};
use hooke::{Crossing, Quantity};

use self::inspect::Inspection;
use super::{Action, text_field};
use crate::session::Experiment;

/// Of a plot without its menu, and with it.
const NARROWEST: [f32; 2] = [165.0, 270.0];
/// Plots that have less room stand in a list, which the wheel scrolls.
const NARROW: f32 = 380.0;
const MOST_SUGGESTED: usize = 12;

fn replace(plots: &[Plot]) -> Action {
    Action::set("view.plots", Plot::list_to_toml(plots))
}

pub fn add(experiment: &Experiment, plot: Plot) -> Action {
    replace(&[&internal::view(experiment.scene()).plots[..], &[plot]].concat())
}

/// Its instrument and its quantities.
pub fn describe(plot: &Plot) -> String {
    let names: Vec<&str> = plot.y.iter().map(|own| &*own.name).collect();
    let text = format!("{}: {:.40}", plot.instrument.title(), names.join(", "));
    text.trim_end_matches([':', ' ']).to_owned()
}

/// How many rows the plots take at this width.
pub fn rows(experiment: &Experiment, width: f32, has_menus: bool) -> usize {
    internal::view(experiment.scene())
        .plots
        .len()
        .div_ceil(((width / NARROWEST[usize::from(has_menus)]) as usize).max(1))
}

pub fn show_add_button(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    ui.menu_button("Add an instrument", |ui| {
        for &instrument in Instrument::ALL
            .iter()
            .filter(|&&instrument| instrument != Instrument::Error || experiment.is_race())
        {
            if let Ok(plot) = internal::usual_plot(experiment.scene(), instrument) {
                actions.extend(
                    ui.button(instrument.title())
                        .clicked()
                        .then(|| add(experiment, plot)),
                );
            }
        }
    });
}

/// Fills a rectangle with the plots. With `has_menus` false they can only be looked at.
pub fn show(
    ui: &mut Ui,
    rect: Rect,
    experiment: &Experiment,
    has_menus: bool,
    actions: &mut Vec<Action>,
) {
    let rows = rows(experiment, rect.width(), has_menus).max(1);
    show_in_rows(ui, (rect, rows), experiment, has_menus, actions);
}

/// As `show`, in so many rows.
pub fn show_in_rows(
    ui: &mut Ui,
    (rect, rows): (Rect, usize),
    experiment: &Experiment,
    has_menus: bool,
    actions: &mut Vec<Action>,
) {
    let plots = &internal::view(experiment.scene()).plots;
    let columns = plots.len().div_ceil(rows);
    let size = (rect.size() + vec2(16.0, 8.0)) / vec2(columns as f32, rows as f32);
    for (index, plot) in plots.iter().enumerate() {
        let cell = Rect::from_min_size(
            rect.min + size * vec2((index % columns) as f32, (index / columns) as f32),
            size - vec2(16.0, 8.0),
        );
        if !ui.is_rect_visible(cell) {
            continue;
        }
        let mut ui = ui.new_child(UiBuilder::new().id_salt(("plot", index)).max_rect(cell));
        ui.set_clip_rect(cell.expand(4.0).intersect(ui.clip_rect()));
        let id = ui.scope_id().with("inspection");
        let mut inspection = Inspection::load(&ui, id, plot, experiment.serial);
        let chart = inspection.frozen.clone();
        let chart = chart.unwrap_or_else(|| Arc::new(measure::chart(experiment, plot)));
        let mut needs_legend = false;
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let stays_open =
                    MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                let show_menu = |ui: &mut Ui| show_menu(ui, experiment, index, &chart, actions);
                has_menus.then(|| {
                    MenuButton::from_button(Button::new("Options").small())
                        .config(stays_open)
                        .ui(ui, show_menu)
                });
                let freeze = Button::new("Freeze")
                    .small()
                    .selected(inspection.frozen.is_some());
                if has_menus
                    && ui
                        .add(freeze)
                        .on_hover_text("Holds this plot, while the scene runs on")
                        .clicked()
                {
                    inspection.frozen = inspection.frozen.take().xor(Some(chart.clone()));
                }
                if inspection.is_zoomed()
                    && ui
                        .small_button("All")
                        .on_hover_text("Undoes the zoom")
                        .clicked()
                {
                    inspection.show_all();
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    needs_legend = draw::show_title(ui, &chart);
                });
            });
        });
        if needs_legend {
            draw::show_legend(&mut ui, &chart);
        }
        draw::show(
            &mut ui,
            &chart,
            &mut inspection,
            has_menus && rect.width() > NARROW,
        );
        inspection.store(&ui, id);
    }
    ui.allocate_rect(rect, eframe::egui::Sense::hover());
}

fn show_menu(
    ui: &mut Ui,
    experiment: &Experiment,
    index: usize,
    chart: &chart::Chart,
    actions: &mut Vec<Action>,
) {
    let mut plots = internal::view(experiment.scene()).plots.clone();
    let before = plots[index].clone();
    ui.set_max_width(270.0);
    if let Err(mistake) = choose_quantities(ui, experiment, &mut plots[index]) {
        actions.push(Action::Refuse(mistake));
    }
    overlay::show_choices(ui, index, &mut plots[index], actions);
    if ui.button("Clear the plots").clicked() {
        actions.push(Action::ClearTraces);
        ui.close();
    }
    if ui.button("Export as CSV").clicked() {
        actions.push(match chart.to_csv() {
            Ok(bytes) => Action::Export {
                name: format!("{}.csv", before.instrument.name()),
                bytes,
            },
            Err(error) => Action::Refuse(error.to_string()),
        });
        ui.close();
    }
    if ui.button("Close this instrument").clicked() {
        plots.remove(index);
        ui.close();
    }
    actions.extend((plots != internal::view(experiment.scene()).plots).then(|| replace(&plots)));
}

/// A small state whole, or else the plot's own names and the probed part's; and whatever else the
/// model has.
fn suggestions(experiment: &Experiment, plot: &Plot) -> Vec<Quantity> {
    let scene = experiment.scene();
    let mut names: Vec<String> = scene.names().take(MOST_SUGGESTED + 1).collect();
    if names.len() > MOST_SUGGESTED {
        let usual = internal::usual_plot(scene, Instrument::Phase)
            .into_iter()
            .flat_map(|usual| usual.x.into_iter().chain(usual.y));
        names = usual
            .map(|quantity| quantity.name)
            .chain(
                experiment
                    .probe
                    .into_iter()
                    .flat_map(|part| experiment.leader().names_of_part(part)),
            )
            .collect();
    }
    let others = ["kinetic", "potential", "energy", "load"]
        .iter()
        .chain(scene.measure_names())
        .map(|&name| name.to_owned());
    let own = plot.x.iter().chain(&plot.y).cloned();
    let mut all: Vec<Quantity> = Vec::new();
    for quantity in names
        .into_iter()
        .chain(others)
        .filter_map(|name| scene.quantity(&name).ok())
        .chain(own)
    {
        all.extend(Some(quantity).filter(|quantity| !all.contains(quantity)));
    }
    all
}

fn choose_quantities(ui: &mut Ui, experiment: &Experiment, plot: &mut Plot) -> Result<(), String> {
    let (suggested, takes_several) = (
        suggestions(experiment, plot),
        plot.instrument == Instrument::Time,
    );
    let field = |ui: &mut Ui, label: &str, shown: &str| {
        let row = ui.horizontal(|ui| {
            let label = ui.label(label);
            let (field, typed) = text_field(ui, label.id, shown, 170.0);
            field
                .labelled_by(label.id)
                .on_hover_text("A name, or an expression of names and t.");
            typed
        });
        let typed = row.inner.filter(|text| !text.trim().is_empty());
        typed
            .map(|text| {
                experiment
                    .scene()
                    .quantity(&text)
                    .map_err(|error| error.to_string())
            })
            .transpose()
    };
    let pick =
        |ui: &mut Ui, label: &str, chosen: &[Quantity]| -> Result<Option<Quantity>, String> {
            let typed = field(ui, label, "")?;
            let chip = |ui: &mut Ui, quantity: &Quantity| {
                ui.selectable_label(chosen.contains(quantity), &quantity.name)
                    .clicked()
            };
            let clicked = ui
                .horizontal_wrapped(|ui| {
                    suggested
                        .iter()
                        .filter(|quantity| chip(ui, quantity))
                        .last()
                        .cloned()
                })
                .inner;
            ui.separator();
            Ok(typed.or(clicked))
        };
    if let Some(x) = &mut plot.x {
        *x = pick(ui, "Across", std::slice::from_ref(x))?.unwrap_or_else(|| x.clone());
    }
    let picked = if plot.y.is_empty() {
        None
    } else {
        pick(
            ui,
            if plot.x.is_some() { "Up" } else { "Quantity" },
            &plot.y,
        )?
    };
    match picked {
        Some(picked) if !takes_several => plot.y = vec![picked],
        Some(picked) if !plot.y.contains(&picked) => plot.y.push(picked),
        Some(picked) if plot.y.len() > 1 => plot.y.retain(|other| *other != picked),
        _ => {}
    }
    if let Some(when) = &mut plot.when {
        *when = field(ui, "At a zero of", &when.name)?.unwrap_or_else(|| when.clone());
        ui.horizontal(|ui| {
            for (name, crossing) in [
                ("rising", Crossing::Rising),
                ("falling", Crossing::Falling),
                ("both", Crossing::Both),
            ] {
                ui.selectable_value(&mut plot.crossing, crossing, name);
            }
        });
        ui.separator();
    }
    Ok(())
}
