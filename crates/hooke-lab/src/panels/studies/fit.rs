//! Fitting the chosen sliders to the data on a plot.

use std::fmt::Write;

use eframe::egui::{Button, CollapsingHeader, RichText, Ui};
use hooke::internal::{self, Instrument, Plot, exact, figure};
use hooke::{AnalysisError, DataColumns, Fit, Measurements, Scene};

use super::smooth_numbers;
use crate::panels::Action;
use crate::session::{Experiment, Job};
use crate::words;

#[derive(Default)]
pub struct Fitting {
    keys: Vec<String>,
    /// Which of the plot's quantities the data measure.
    quantity: usize,
    job: Option<Job<Result<Fit, AnalysisError>>>,
    report: Vec<String>,
    warnings: Vec<String>,
}

fn plot_with_data(scene: &Scene) -> Option<&Plot> {
    let mut plots = internal::view(scene).plots.iter();
    plots.find(|own| own.instrument == Instrument::Time && !own.data.is_empty())
}

impl Fitting {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        has_threads: bool,
        actions: &mut Vec<Action>,
    ) {
        let scene = experiment.scene();
        let Some(plot) = plot_with_data(scene) else {
            return *self = Self::default();
        };
        match Job::take_result(&mut self.job) {
            Some(Ok(fit)) => self.adopt(&fit, scene, actions),
            Some(Err(error)) => {
                let why = words::plain(&error.to_string(), scene);
                actions.push(Action::Refuse(format!("Nothing was fitted. {why}")));
            }
            None => {}
        }
        CollapsingHeader::new("Fit to the data")
            .default_open(true)
            .show_unindented(ui, |ui| {
                self.show_choices(ui, scene, plot);
                ui.horizontal(|ui| {
                    if self.job.is_some() {
                        self.job.take_if(|_| ui.button("Cancel").clicked());
                        ui.spinner();
                    } else if ui
                        .add_enabled(!self.keys.is_empty(), Button::new("Fit"))
                        .clicked()
                    {
                        self.start(experiment, plot, has_threads);
                    } else if self.keys.is_empty() {
                        ui.weak("Tick what the fit may change.");
                    }
                });
                self.report.iter().for_each(|line| _ = ui.label(line));
                for warning in &self.warnings {
                    ui.label(
                        RichText::new(warning)
                            .small()
                            .color(ui.visuals().warn_fg_color),
                    );
                }
            });
        ui.separator();
    }

    fn show_choices(&mut self, ui: &mut Ui, scene: &Scene, plot: &Plot) {
        self.quantity = self.quantity.min(plot.y.len() - 1);
        if plot.y.len() > 1 {
            ui.horizontal_wrapped(|ui| {
                ui.label("The data are of");
                for (index, quantity) in plot.y.iter().enumerate() {
                    ui.selectable_value(&mut self.quantity, index, &quantity.name);
                }
            });
        }
        let before = std::mem::take(&mut self.keys);
        ui.horizontal_wrapped(|ui| {
            ui.style_mut().wrap_mode = Some(eframe::egui::TextWrapMode::Extend);
            for (control, _) in smooth_numbers(scene) {
                let (mut is_chosen, label) = (
                    before.contains(&control.path),
                    words::whole_label(control, scene),
                );
                ui.checkbox(&mut is_chosen, &label)
                    .accessible_name(format!("Fit {label}"));
                self.keys.extend(is_chosen.then(|| control.path.clone()));
            }
        });
    }

    fn start(&mut self, experiment: &Experiment, plot: &Plot, has_threads: bool) {
        let (draft, keys, quantity) = (
            experiment.draft(),
            self.keys.clone(),
            plot.y[self.quantity].name.clone(),
        );
        let mut table = "t,y\n".to_owned();
        for [time, value] in plot.data[0].points() {
            _ = writeln!(table, "{time:e},{value:e}");
        }
        self.job = Some(Job::start(has_threads, move |observer| {
            let columns = DataColumns {
                time: "t",
                matches: &[(&quantity, "y")],
                trial: None,
            };
            let data = Measurements::parse("the plot's data", &table, &columns)?;
            let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
            Fit::new(&draft, &data, &keys, None, observer)
        }));
    }

    /// The scene starts again, with the fitted values, at the data's first time.
    fn adopt(&mut self, fit: &Fit, scene: &Scene, actions: &mut Vec<Action>) {
        let (mut changes, start) = (Vec::new(), internal::fitted_times(fit)[0]);
        self.report.clear();
        for estimate in fit.estimates() {
            let control = smooth_numbers(scene).find(|own| own.0.path == estimate.key);
            let (scale, unit) =
                control.map_or((1.0, String::new()), |own| words::shown_unit(own.0));
            let [value, error] = [estimate.value, estimate.error].map(|own| scale * own);
            let known = 2.0 + value.abs().log10().floor() - error.log10().floor();
            let (value, error) = (
                figure(value, (known as usize).clamp(1, 6)),
                figure(error, 2),
            );
            let name = words::name_of_key(&estimate.key, scene);
            self.report
                .push(format!("{name} = {value} ± {error}{unit}"));
            changes.push((estimate.key.clone(), Some(figure(estimate.value, 10))));
        }
        self.report.push(format!(
            "The data miss the curve by {} (rms).",
            figure(fit.rms(), 3)
        ));
        let remarks = fit.warnings().iter().chain(fit.notes());
        self.warnings = remarks.map(|own| words::plain(own, scene)).collect();
        changes.extend(
            (start != scene.start_time()).then(|| ("run.start".to_owned(), Some(exact(start)))),
        );
        actions.push(Action::StartWith(changes));
    }
}
