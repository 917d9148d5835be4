//! The window of a typed model's equations, typeset.

use eframe::egui::{Context, Rect, ScrollArea, Ui};
use hooke::internal::{Derivation, Equation, Math};

use crate::panels::{Action, typeset};
use crate::session::Experiment;

/// Each with its text.
type Equations = Vec<(Math, String)>;

#[derive(Default)]
pub struct Sheet {
    revision: Option<u64>,
    given: Equations,
    derived: Option<Equations>,
}

fn typeset_all(equations: &[Equation]) -> Equations {
    let all = equations.iter();
    all.filter_map(|own| Some((own.typeset()?, own.0.join(" = "))))
        .collect()
}

impl Sheet {
    /// Returns whether it stays open.
    pub fn show(
        &mut self,
        context: &Context,
        view: Rect,
        experiment: &Experiment,
        actions: &mut Vec<Action>,
    ) -> bool {
        if self.revision.replace(experiment.revision) != Some(experiment.revision) {
            let Some(Derivation { given, derived }) = Derivation::of(experiment.scene()) else {
                return false;
            };
            (self.given, self.derived) = (typeset_all(&given), derived.as_deref().map(typeset_all));
        }
        super::show_window(context, "Equations", (view, 500.0), |ui| {
            let width = ui.available_width();
            ScrollArea::both()
                .auto_shrink([false, true])
                .show(ui, |ui| {
                    ui.set_max_width(width - 14.0);
                    self.show_all(ui);
                });
            if ui.button("Copy as LaTeX").clicked() {
                actions.push(Action::Copy {
                    text: self.to_latex(),
                    notice: "Copied the equations as LaTeX.",
                });
            }
        })
    }

    fn show_all(&self, ui: &mut Ui) {
        let show = |ui: &mut Ui, heading: &str, equations: &Equations| {
            ui.weak(heading);
            equations
                .iter()
                .for_each(|own| typeset::show(ui, &own.0, &own.1));
        };
        show(ui, "As typed", &self.given);
        match &self.derived {
            Some(derived) if derived.is_empty() => {}
            Some(derived) => show(ui, "Equations of motion", derived),
            None => {
                _ = ui.weak(
                    "The equations of motion are too long to write out, or have families or data.",
                )
            }
        }
    }

    fn to_latex(&self) -> String {
        let all = self.given.iter().chain(self.derived.iter().flatten());
        let lines: Vec<String> = all.map(|own| format!("  {}", own.0.to_latex())).collect();
        format!(
            "\\begin{{gather*}}\n{}\n\\end{{gather*}}\n",
            lines.join(" \\\\\n")
        )
    }
}
