//! The slider that goes back in time.

use eframe::egui::{Slider, SliderClamping, Ui};

use super::Action;
use crate::session::{Experiment, Session};

/// With the time before it. It fills the row.
pub fn show(ui: &mut Ui, session: &Session, experiment: &Experiment, actions: &mut Vec<Action>) {
    ui.monospace(format!("{:13}", experiment.time_in_words(3)));
    let ([first, last], mut clock) = session.span().unwrap_or(([0.0, 1.0], 0.0));
    ui.spacing_mut().slider_width = ui.available_width().max(30.0);
    let slider = Slider::new(&mut clock, first..=last).clamping(SliderClamping::Never);
    let slider = ui.add_enabled(
        session.span().is_some(),
        slider.smart_aim(false).show_value(false),
    );
    let slider = slider.accessible_name("Timeline").on_hover_ui(|ui| {
        let megabytes = session.timeline_bytes().div_ceil(1 << 20);
        ui.label(format!(
            "Drag back to an earlier moment, change something, and play. The earlier run stays in grey.\nThe saved moments take {megabytes} MB."
        ));
    });
    let slider = slider
        .on_disabled_hover_text("Nothing has been played yet, or the scene is too large to keep.");
    actions.extend(slider.changed().then_some(Action::Seek(clock)));
}
