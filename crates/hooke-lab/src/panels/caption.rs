//! What is written over a scene's view: its name, its race's standings, its probe, and what has
//! gone wrong.

use eframe::egui::{Align, Grid, Layout, Rect, RichText, StrokeKind, Ui, UiBuilder};
use hooke::Readout;
use hooke::internal::{self, Instrument, Plot, figure};

use super::{Action, instruments};
use crate::session::{Experiment, Member};
use crate::stage::standings_text_size;
use crate::theme::{Palette, backing, card, paint};
use crate::{methods, words};

fn over(ui: &mut Ui, rect: Rect, side: Align) -> Ui {
    let mut ui = ui.new_child(
        UiBuilder::new()
            .id_salt((rect.min.x as i32, rect.min.y as i32, side))
            .max_rect(rect.shrink(8.0))
            .layout(Layout::top_down(side)),
    );
    ui.style_mut().interaction.selectable_labels = false;
    ui.spacing_mut().interact_size.y = 0.0;
    ui.set_clip_rect(rect);
    ui
}

/// `selection` says whether it is the selected one, where there are several. Returns what it covers.
pub fn show(ui: &mut Ui, rect: Rect, experiment: &Experiment, selection: Option<bool>) -> Rect {
    let mut ui = over(ui, rect, Align::Min);
    let (scene, visuals) = (experiment.scene(), ui.visuals().clone());
    if let Some(is_selected) = selection {
        let outline = if is_selected {
            visuals.selection.stroke
        } else {
            visuals.window_stroke
        };
        ui.painter()
            .rect_stroke(rect, 0.0, outline, StrokeKind::Inside);
    }
    if experiment.is_race() {
        return Rect::NOTHING;
    } else if selection.is_some() {
        ui.label(format!(
            "{} ({})",
            scene.title(),
            methods::title(scene.method())
        ));
    }
    let (members, count) = (&experiment.members, experiment.ensemble.count());
    let stopped = members
        .iter()
        .filter(|member| member.simulation.is_stopped())
        .count();
    let mut failures = members.iter().filter_map(|member| member.failure.as_ref());
    if count > 1 {
        let shown = if members.len() as u64 == count {
            String::new()
        } else {
            format!("{} of ", members.len())
        };
        let ended = [(stopped, "stopped"), (failures.clone().count(), "failed")];
        let ended: String = ended
            .iter()
            .filter(|ended| ended.0 > 0)
            .map(|(count, how)| format!(", {count} {how}"))
            .collect();
        ui.label(format!("{shown}{count} members{ended}"));
    } else if stopped > 0 {
        ui.label(format!(
            "Stopped by an event at t = {} s",
            figure(experiment.time(), 6)
        ));
    }
    if let Some(caveat) = scene.symplectic_caveat() {
        let text = format!("{} is {caveat}.", methods::title(scene.method()));
        ui.label(RichText::new(text).weak().background_color(backing(&ui)));
    }
    let failure = failures
        .next()
        .map(|failure| (failure.to_string(), visuals.error_fg_color));
    let of_energy = scene
        .warnings()
        .is_empty()
        .then(|| experiment.energy_warning());
    let warnings = scene
        .warnings()
        .iter()
        .take(2)
        .cloned()
        .chain(of_energy.flatten());
    let warnings = warnings.map(|warning| (warning, visuals.warn_fg_color));
    for (message, color) in failure.map_or_else(|| warnings.collect(), |failure| vec![failure]) {
        card(&ui)
            .stroke((1.0, color))
            .show(&mut ui, |ui| ui.label(words::plain(&message, scene)));
    }
    ui.min_rect()
}

/// A line at the foot of the view, on what it does not show.
pub fn show_sign(ui: &mut Ui, rect: Rect, text: &str) {
    let mut ui = over(ui, rect.with_min_y(rect.bottom() - 68.0), Align::Max);
    let color = ui.visuals().warn_fg_color;
    card(&ui)
        .stroke((1.0, color))
        .show(&mut ui, |ui| ui.label(text));
}

/// A racer's error, energy drift, evaluations and time.
fn standing(member: &Member) -> [String; 4] {
    let last = member.history.readings.back();
    let measure = |value: Option<f64>, unit| match value.filter(|value| value.is_finite()) {
        Some(value) => format!("{} {unit}", figure(value, 2)),
        None => "–".to_owned(),
    };
    let unit = member
        .simulation
        .scene()
        .names()
        .next()
        .and_then(|name| member.simulation.scene().quantity(&name).ok());
    [
        measure(
            last.map(|last| last.error),
            unit.map_or("", |quantity| quantity.unit),
        ),
        measure(last.map(|last| last.drift), "J"),
        member.simulation.stats().evaluations.to_string(),
        format!("{:.1} ms", 1e3 * member.seconds.unwrap_or_default()),
    ]
}

/// With `is_live` false it leaves out the time spent, which is never the same twice. Returns what
/// it covers.
pub fn show_race(
    ui: &mut Ui,
    rect: Rect,
    panes: &[Rect],
    experiment: &Experiment,
    is_live: bool,
) -> Vec<Rect> {
    if !experiment.is_race() {
        return Vec::new();
    }
    let (colors, red) = (
        Palette::of(ui).bodies.map(paint),
        ui.visuals().error_fg_color,
    );
    let headings =
        &["error", "energy drift", "evaluations", "time"][..if is_live && rect.width() > 480.0 {
            4
        } else {
            3
        }];
    let name = |index: usize| {
        let scene = experiment.members[index].simulation.scene();
        RichText::new(format!(
            "{}, {}",
            methods::title(scene.method()),
            words::step(scene)
        ))
        .color(colors[experiment.colors[index]])
    };
    let show_failure = |ui: &mut Ui, member: &Member| {
        for failure in member.failure.iter() {
            card(ui).stroke((1.0, red)).show(ui, |ui| {
                let scene = member.simulation.scene();
                let text = words::plain(&format!("{}: {failure}", scene.method()), scene);
                ui.label(RichText::new(text).small())
            });
        }
    };
    if panes.len() == 1 {
        let (mut ui, size) = (over(ui, rect, Align::Min), standings_text_size(rect));
        let table = |ui: &mut Ui| {
            [""].iter()
                .chain(headings)
                .for_each(|heading| _ = ui.label(RichText::new(*heading).size(size).weak()));
            ui.end_row();
            for (index, member) in experiment.shown().iter().enumerate() {
                ui.label(name(index).size(size));
                standing(member)
                    .iter()
                    .take(headings.len())
                    .for_each(|cell| _ = ui.label(RichText::new(cell).size(size)));
                ui.end_row();
            }
        };
        Grid::new("standings")
            .spacing([size - 4.0, 2.0])
            .min_col_width(5.0 * size)
            .show(&mut ui, table);
        experiment
            .shown()
            .iter()
            .for_each(|member| show_failure(&mut ui, member));
        return vec![ui.min_rect()];
    }
    let mut covered = Vec::new();
    for (index, (pane, member)) in panes.iter().zip(experiment.shown()).enumerate() {
        ui.painter().rect_stroke(
            *pane,
            0.0,
            (0.5, ui.visuals().window_stroke.color),
            StrokeKind::Inside,
        );
        let mut ui = over(ui, *pane, Align::Min);
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.label(name(index).background_color(backing(&ui)));
        for (heading, cell) in headings
            .iter()
            .zip(standing(member))
            .filter(|_| member.failure.is_none())
        {
            let text = RichText::new(format!("{heading} {cell}"));
            ui.label(text.small().background_color(backing(&ui)));
        }
        show_failure(&mut ui, member);
        covered.push(ui.min_rect());
    }
    covered
}

/// The values of the part that was clicked.
pub fn show_probe(ui: &mut Ui, rect: Rect, experiment: &Experiment, actions: &mut Vec<Action>) {
    let (Some(part), leader) = (experiment.probe, &experiment.focused().simulation) else {
        return;
    };
    let quantities: Vec<_> = leader
        .names_of_part(part)
        .iter()
        .filter_map(|name| leader.scene().quantity(name).ok())
        .collect();
    let (Some(chief), readout) = (quantities.first(), Readout::new(leader)) else {
        return;
    };
    let has_degrees = internal::view(experiment.scene()).has_degrees;
    let values = quantities.iter().map(|quantity| {
        let (name, value) = (quantity.name.as_str(), readout.value(quantity));
        match words::unit_in_degrees(name, leader.scene()).filter(|_| has_degrees) {
            Some(unit) => (name, value.to_degrees(), unit),
            None => (name, value, quantity.unit),
        }
    });
    let forces = leader
        .forces(part)
        .into_iter()
        .map(|(name, force)| (name, force, "N"));
    let rows: Vec<_> = values.chain(forces).collect();
    let width = rows
        .iter()
        .map(|row| row.0.chars().count())
        .max()
        .unwrap_or(0);
    let mut ui = over(ui, rect, Align::Max);
    card(&ui).show(&mut ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        if experiment.is_race() {
            let color = Palette::of(ui).bodies[experiment.colors[experiment.focus]];
            ui.colored_label(paint(color), experiment.racer_name(experiment.focus));
        }
        for (name, value, unit) in rows {
            let value = if value == 0.0 || (1e-3..1e5).contains(&value.abs()) {
                format!("{value:.4}")
            } else {
                format!("{value:.2e}")
            };
            ui.monospace(format!("{name:width$} {value:>10} {unit:5}"));
        }
        ui.horizontal(|ui| {
            actions.extend(ui.button("Close").clicked().then_some(Action::RemoveProbe));
            if let (true, Ok(usual)) = (
                ui.button(format!("Plot {}", chief.name)).clicked(),
                internal::usual_plot(leader.scene(), Instrument::Time),
            ) {
                actions.push(instruments::add(
                    experiment,
                    Plot {
                        y: vec![chief.clone()],
                        ..usual
                    },
                ));
            }
        });
    });
}
