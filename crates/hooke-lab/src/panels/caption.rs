//! What is written over a scene's view: its name, and anything that has gone wrong.

use eframe::egui::{self, Rect, RichText, StrokeKind, Ui, UiBuilder};
use hooke::internal::{Look, figure};

use crate::session::Experiment;
use crate::theme::{Palette, paint};

/// `selection` says whether it is the selected one, where there are several.
pub fn show(
    ui: &mut Ui,
    rect: Rect,
    experiment: &Experiment,
    selection: Option<bool>,
    refusal: Option<&str>,
) {
    let mut ui = ui.new_child(UiBuilder::new().max_rect(rect.shrink(10.0)));
    ui.style_mut().interaction.selectable_labels = false;
    ui.set_clip_rect(rect);
    let (scene, visuals) = (experiment.scene(), ui.visuals().clone());
    if let Some(is_selected) = selection {
        let outline = if is_selected { visuals.selection.stroke } else { visuals.window_stroke };
        ui.painter().rect_stroke(rect, 0.0, outline, StrokeKind::Inside);
        ui.label(format!("{} ({})", scene.title(), scene.method()));
    }
    let (members, count) = (&experiment.members, experiment.ensemble.count());
    let stopped = members.iter().filter(|member| member.simulation.is_stopped()).count();
    let mut failures = members.iter().filter_map(|member| member.failure.as_ref());
    if count > 1 {
        let shown =
            if members.len() as u64 == count { String::new() } else { format!("{} of ", members.len()) };
        let ended = [(stopped, "stopped"), (failures.clone().count(), "failed")];
        let ended: String =
            ended.iter().filter(|ended| ended.0 > 0).map(|(count, how)| format!(", {count} {how}")).collect();
        ui.label(format!("{shown}{count} members{ended}"));
    } else if stopped > 0 {
        ui.label(format!("Stopped by an event at t = {} s", figure(experiment.time(), 6)));
    }
    if let Some(caveat) = scene.symplectic_caveat() {
        ui.weak(format!("{} is {caveat}.", scene.method()));
    }
    if let Some(part) = experiment.probe {
        for (name, force) in experiment.leader().forces(part) {
            ui.monospace(format!("block {part}: {name:20} {force:8.3} N"));
        }
    }
    let failure = failures.next().map(ToString::to_string);
    let warnings = scene
        .warnings()
        .iter()
        .filter(|_| failure.is_none())
        .map(|warning| (warning.as_str(), visuals.warn_fg_color));
    let errors = refusal.into_iter().chain(failure.as_deref()).map(|error| (error, visuals.error_fg_color));
    for (message, color) in errors.chain(warnings).take(3) {
        let frame = egui::Frame::new()
            .fill(visuals.panel_fill.gamma_multiply(0.92))
            .stroke((1.0, color))
            .corner_radius(5)
            .inner_margin(8);
        frame.show(&mut ui, |ui| ui.label(RichText::new(message)));
    }
}

/// What the colours mean.
pub fn legend(ui: &Ui, rect: Rect, experiment: &Experiment, full_strain: f32) {
    let (palette, percent) = (Palette::of(ui), figure(f64::from(100.0 * full_strain), 1));
    let entries: Vec<_> = match experiment.look {
        Look::Usual if experiment.scene().has_earthquakes() => vec![("sliding".to_owned(), palette.actuator)],
        Look::Usual => return,
        Look::Families => {
            ["structural", "shear", "bend"].map(str::to_owned).into_iter().zip(palette.bodies).collect()
        }
        Look::Strain => vec![
            (format!("stretched {percent}%"), palette.strain(1.0)),
            (format!("squeezed {percent}%"), palette.strain(-1.0)),
        ],
    };
    let (mut at, font) =
        (rect.left_bottom() + egui::vec2(10.0, -6.0), egui::TextStyle::Body.resolve(ui.style()));
    for (name, color) in entries {
        at.x =
            ui.painter_at(rect).text(at, egui::Align2::LEFT_BOTTOM, name, font.clone(), paint(color)).right()
                + 14.0;
    }
}
