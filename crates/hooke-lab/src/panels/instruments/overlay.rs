//! Measured data over a plot, and the choice of its file and columns.

use std::sync::Arc;

use eframe::egui::{Context, Id, Ui};
use hooke::Quantity;
use hooke::internal::{self, Instrument, Overlay, Plot};

use super::chart::{Chart, Curve, Style};
use super::traces::RECENT_SECONDS;
use crate::panels::Action;
use crate::session::Experiment;

const MOST_COLUMNS: usize = 24;
/// No more of one file's points are drawn.
const MOST_DRAWN: usize = 4000;

/// The last data file that was opened, whose columns can still be chosen.
#[derive(Clone)]
struct Sheet {
    text: Arc<str>,
    names: Vec<String>,
    /// The plot that shows it, and the columns across and up.
    plot: usize,
    chosen: [usize; 2],
}

/// The plot whose menu has asked for a file.
#[derive(Clone, Copy, Default)]
struct Asking(usize);

fn takes_data(plot: &Plot) -> bool {
    matches!(plot.instrument, Instrument::Time | Instrument::Phase)
}

/// A plot against time shows those within its own stretch, or that it will come to cover.
pub fn add_points(chart: &mut Chart, plot: &Plot, experiment: &Experiment) {
    let across = || {
        chart
            .curves
            .iter()
            .flat_map(|own| &own.points)
            .chain(&chart.reach)
            .map(|point| point[0])
            .chain([experiment.scene().start_time() + RECENT_SECONDS * experiment.rate()])
    };
    let seen = match plot.instrument {
        _ if plot.data.is_empty() => return,
        Instrument::Time => across().fold(f64::MAX, f64::min)..=across().fold(f64::MIN, f64::max),
        _ => f64::MIN..=f64::MAX,
    };
    for (index, overlay) in plot.data.iter().enumerate() {
        let points = || {
            overlay
                .points()
                .iter()
                .filter(|point| seen.contains(&point[0]))
        };
        chart.curves.push(Curve {
            name: if index == 0 {
                "data".to_owned()
            } else {
                format!("data {}", index + 1)
            },
            color: Some(chart.curves.len()),
            style: Style::Dots,
            points: points()
                .step_by(points().count() / MOST_DRAWN + 1)
                .copied()
                .collect(),
        });
    }
}

/// Lays a file over the plot that asked for one, or else one of a quantity that it names, or else
/// the first of the motion; a new one if need be. The columns are those named as its quantities, or else the first two. With the action comes
/// a notice. None if the text is no table of numbers.
pub fn lay_over(
    context: &Context,
    experiment: &Experiment,
    name: &str,
    text: &str,
) -> Option<(Action, String)> {
    let (names, mut plots) = (
        internal::column_names(text).ok()?,
        internal::view(experiment.scene()).plots.clone(),
    );
    let asking = context.data_mut(|data| data.remove_temp::<Asking>(Id::NULL));
    let is_named = |y: &Quantity| names.iter().any(|own| own.eq_ignore_ascii_case(&y.name));
    let suits = |plot: &Plot| takes_data(plot) && plot.y.iter().any(is_named);
    let is_of_the_motion = |plot: &Plot| takes_data(plot) && plot.y.iter().all(|y| y.unit != "J");
    let named = names.iter().filter(|own| *own != "t");
    let named = named.filter(|own| internal::invalid_name_reason(own).is_none());
    let named = named
        .filter_map(|own| experiment.scene().quantity(own).ok())
        .next();
    let usual = plots
        .iter()
        .position(is_of_the_motion)
        .filter(|_| named.is_none());
    let found = plots.iter().position(suits).or(usual);
    let asking = asking
        .map(|own| own.0)
        .filter(|&own| plots.get(own).is_some_and(takes_data));
    let index = asking.or(found).unwrap_or(plots.len());
    if index == plots.len() {
        let usual = internal::usual_plot(experiment.scene(), Instrument::Time).ok()?;
        let y = named.map_or_else(|| usual.y.clone(), |own| vec![own]);
        plots.push(Plot { y, ..usual });
    }
    let plot = &mut plots[index];
    let find = |wanted: &[&str]| {
        names
            .iter()
            .position(|own| wanted.iter().any(|name| own.eq_ignore_ascii_case(name)))
    };
    let across = plot
        .x
        .as_ref()
        .map_or_else(|| find(&["t", "time"]), |x| find(&[&x.name]))
        .unwrap_or(0);
    let up = find(&plot.y.iter().map(|y| &*y.name).collect::<Vec<_>>());
    let chosen = [across, up.unwrap_or((across + 1) % names.len())];
    let overlay = Overlay::of_columns(text, chosen);
    let [x, y] = chosen.map(|column| &names[column]);
    let notice = format!(
        "The plot shows column {y:.30} of {name} against column {x:.30}. Its Options choose others."
    );
    let sheet = Sheet {
        text: text.into(),
        names,
        plot: index,
        chosen,
    };
    context.data_mut(|data| data.insert_temp(Id::NULL, sheet));
    Some(match overlay {
        Ok(overlay) => {
            plot.data = vec![overlay];
            // Data against time may be over by now.
            match (super::replace(&plots), plots[index].instrument) {
                (Action::Change(changes), Instrument::Time) => (Action::StartWith(changes), notice),
                (action, _) => (action, notice),
            }
        }
        Err(why) => (
            Action::Refuse(format!("cannot use {name}: {why}")),
            String::new(),
        ),
    })
}

/// The part of a plot's menu that is about data.
pub fn show_choices(ui: &mut Ui, index: usize, plot: &mut Plot, actions: &mut Vec<Action>) {
    if !takes_data(plot) {
        return;
    }
    let sheet = ui.data(|data| data.get_temp::<Sheet>(Id::NULL));
    if let Some(mut sheet) = sheet.filter(|sheet| sheet.plot == index) {
        let before = sheet.chosen;
        for (label, chosen) in ["Data across", "Data up"]
            .into_iter()
            .zip(&mut sheet.chosen)
        {
            ui.horizontal_wrapped(|ui| {
                ui.label(label);
                for (column, name) in sheet.names.iter().enumerate().take(MOST_COLUMNS) {
                    ui.selectable_value(chosen, column, format!("{name:.20}"));
                }
            });
        }
        if sheet.chosen != before {
            match Overlay::of_columns(&sheet.text, sheet.chosen) {
                Ok(overlay) => plot.data = vec![overlay],
                Err(why) => {
                    actions.push(Action::Refuse(format!("cannot use these columns: {why}")))
                }
            }
            ui.data_mut(|data| data.insert_temp(Id::NULL, sheet));
        }
    }
    if ui.button("Lay a data file over it…").clicked() {
        ui.data_mut(|data| data.insert_temp(Id::NULL, Asking(index)));
        actions.push(Action::PickFile);
        ui.close();
    }
    if !plot.data.is_empty() && ui.button("Remove the data").clicked() {
        ui.data_mut(|data| data.remove::<Sheet>(Id::NULL));
        plot.data.clear();
    }
    ui.separator();
}
