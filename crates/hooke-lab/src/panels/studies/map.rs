//! The window that maps a measure over two of a scene's numbers.

use std::convert::Infallible;
use std::sync::Arc;

use eframe::egui::{ComboBox, Context, DragValue, Grid, Rect, TextEdit, Ui};
use hooke::internal::{self, exact, figure, quoted};
use hooke::{Draft, Ensemble, Scene, SceneError, Status};
use web_time::Instant;

use super::map_picture::{Axis, MapPicture, SIDE};
use super::smooth_numbers;
use crate::panels::Action;
use crate::panels::sliders::Ranges;
use crate::session::{Experiment, Job};
use crate::words;

const UNTIL_IT_STOPS: &str = "stop";
/// The kinds of measure, and their names.
const MEASURES: [(&str, &str); 7] = [
    ("max", "Greatest"),
    ("min", "Least"),
    ("mean", "Mean"),
    ("amplitude", "Amplitude"),
    ("period", "Period"),
    ("lyapunov", "Lyapunov exponent"),
    (UNTIL_IT_STOPS, "Time to a stop"),
];
/// The seconds that a part of the map should take, without threads and with them.
const PART_SECONDS: [f64; 2] = [0.03, 0.6];

/// A map that is being computed, a part at a time.
struct Work {
    ensemble: Arc<Ensemble>,
    is_timed: bool,
    part: usize,
    /// The next values, and the seconds that they took.
    job: Option<Job<(Vec<f64>, f64)>>,
}

pub struct Map {
    axes: [Axis; 2],
    measure: usize,
    quantity: String,
    skips_first_half: bool,
    work: Option<Work>,
    picture: Option<MapPicture>,
}

fn axis_of(key: &str, scene: &Scene) -> Option<Axis> {
    let (control, value) = smooth_numbers(scene).find(|own| own.0.path == key)?;
    let (scale, unit) = words::shown_unit(control);
    Some(Axis {
        key: key.to_owned(),
        name: words::whole_label(control, scene),
        range: Ranges::default().of(control, value, false),
        scale,
        unit,
    })
}

impl Map {
    /// An ensemble's own keys and ranges come first. None if the scene has too few numbers.
    pub fn new(experiment: &Experiment) -> Option<Self> {
        let (scene, ensemble) = (experiment.scene(), &experiment.ensemble);
        let ends = ensemble
            .values(0)
            .zip(ensemble.values(ensemble.count() - 1));
        let varied = ensemble.keys().zip(ends);
        let varied = varied.filter_map(|(key, ends)| {
            Some(Axis {
                range: ends.into(),
                ..axis_of(key, scene)?
            })
        });
        let others =
            smooth_numbers(scene).filter(|own| ensemble.keys().all(|key| key != own.0.path));
        let mut axes = varied.chain(others.filter_map(|own| axis_of(&own.0.path, scene)));
        Some(Self {
            axes: [axes.next()?, axes.next()?],
            measure: if scene.has_stopping_event() {
                MEASURES.len() - 1
            } else {
                0
            },
            quantity: scene.names().nth(internal::main_position(scene))?,
            skips_first_half: false,
            work: None,
            picture: None,
        })
    }

    /// Returns whether it stays open.
    pub fn show(
        &mut self,
        context: &Context,
        view: Rect,
        experiment: &Experiment,
        has_threads: bool,
        actions: &mut Vec<Action>,
    ) -> bool {
        self.go_on(context, has_threads);
        super::show_window(context, "Parameter map", (view, 440.0), |ui| {
            self.show_choices(ui, experiment.scene());
            ui.horizontal(|ui| {
                if self.work.is_some() {
                    self.work.take_if(|_| ui.button("Stop").clicked());
                } else if ui.button("Draw the map").clicked()
                    && let Err(error) = self.start(experiment)
                {
                    let why = words::plain(error.message(), experiment.scene());
                    actions.push(Action::Refuse(format!("There is no such map. {why}")));
                }
                if MEASURES[self.measure].0 != UNTIL_IT_STOPS {
                    ui.checkbox(&mut self.skips_first_half, "Skip the first half")
                        .on_hover_text("Of each run, so that its start has died away");
                }
            });
            if let Some(mut changes) = self.picture.as_mut().and_then(|own| own.show(ui)) {
                changes.extend(
                    experiment
                        .scene()
                        .is_ensemble()
                        .then(|| ("vary".to_owned(), None)),
                );
                actions.push(Action::StartWith(changes));
            }
        })
    }

    fn show_choices(&mut self, ui: &mut Ui, scene: &Scene) {
        let width = (ui.available_width() - 200.0).clamp(120.0, 240.0);
        Grid::new("map").spacing([5.0, 5.0]).show(ui, |ui| {
            for (axis, name) in self.axes.iter_mut().zip(["Across", "Up"]) {
                let label = ui.label(name);
                let list = ComboBox::from_id_salt(name)
                    .width(width)
                    .truncate()
                    .selected_text(axis.name.clone());
                let list = ui.scope(|ui| {
                    ui.set_max_width(width);
                    list.show_ui(ui, |ui| {
                        for other in
                            smooth_numbers(scene).filter_map(|own| axis_of(&own.0.path, scene))
                        {
                            if ui
                                .selectable_label(other.key == axis.key, &other.name)
                                .clicked()
                            {
                                *axis = other;
                            }
                        }
                    })
                });
                list.inner.response.labelled_by(label.id);
                let speed = axis.scale * (axis.range[1] - axis.range[0]).abs() / 300.0;
                ui.horizontal(|ui| {
                    for (end, word) in axis.range.iter_mut().zip(["from", "to"]) {
                        let mut shown = *end * axis.scale;
                        let field = DragValue::new(&mut shown).speed(speed).suffix(&axis.unit);
                        let field = ui.add(field.custom_formatter(|x, _| figure(x, 3)));
                        if field.accessible_name(format!("{name} {word}")).changed() {
                            *end = shown / axis.scale;
                        }
                    }
                });
                ui.end_row();
            }
            let label = ui.label("Colour");
            let count = MEASURES.len() - usize::from(!scene.has_stopping_event());
            ComboBox::from_id_salt("measure")
                .width(width)
                .show_index(ui, &mut self.measure, count, |index| MEASURES[index].1)
                .labelled_by(label.id);
            if self.takes_quantity() {
                ui.add(TextEdit::singleline(&mut self.quantity).desired_width(110.0))
                    .accessible_name("Quantity of the map")
                    .on_hover_text("A name, or an expression of names and t.");
            }
        });
    }

    fn takes_quantity(&self) -> bool {
        !["lyapunov", UNTIL_IT_STOPS].contains(&MEASURES[self.measure].0)
    }

    fn draft(&self, experiment: &Experiment) -> Result<Draft, SceneError> {
        let (mut draft, scene, kind) = (
            experiment.draft(),
            experiment.scene(),
            MEASURES[self.measure].0,
        );
        for key in ["vary", "measure", "view.race", "run.record"] {
            draft.unset(key)?;
        }
        for axis in self.axes.iter().rev() {
            let [from, to] = [0, SIDE - 1].map(|cell| exact(axis.value(cell)));
            draft.vary(&axis.key, &from, &to, &SIDE.to_string())?;
        }
        if kind != UNTIL_IT_STOPS {
            let mut keys = format!("name = 'mapped', kind = '{kind}'");
            if self.takes_quantity() {
                keys += &format!(", of = {}", quoted(&self.quantity));
            }
            if self.skips_first_half {
                keys += &format!(
                    ", after = {:e}",
                    scene.start_time().midpoint(scene.end_time())
                );
            }
            internal::append(&mut draft, "measure", &format!("{{ {keys} }}"))?;
        }
        Ok(draft)
    }

    fn start(&mut self, experiment: &Experiment) -> Result<(), SceneError> {
        let (kind, name) = MEASURES[self.measure];
        self.work = Some(Work {
            ensemble: Arc::new(Ensemble::new(&self.draft(experiment)?)?),
            is_timed: kind == UNTIL_IT_STOPS,
            part: 1,
            job: None,
        });
        let scene = experiment.scene();
        let duration = figure((scene.end_time() - scene.start_time()).abs(), 3);
        let of = if self.takes_quantity() {
            format!(" of {:.30}", self.quantity)
        } else {
            String::new()
        };
        self.picture = Some(MapPicture::new(
            self.axes.clone(),
            format!("{name}{of}, in {duration} s"),
        ));
        Ok(())
    }

    fn go_on(&mut self, context: &Context, has_threads: bool) {
        let (Some(work), Some(picture)) = (&mut self.work, &mut self.picture) else {
            return;
        };
        context.request_repaint();
        if let Some((values, seconds)) = Job::take_result(&mut work.job) {
            let is_cut_short = values.len() < work.part;
            picture.values.extend(values);
            if is_cut_short || picture.values.len() == SIDE * SIDE {
                return self.work = None;
            }
            let growth = (PART_SECONDS[usize::from(has_threads)] / seconds).min(4.0);
            work.part =
                ((work.part as f64 * growth) as usize).clamp(1, SIDE * SIDE - picture.values.len());
        }
        let (ensemble, is_timed, first) = (
            work.ensemble.clone(),
            work.is_timed,
            picture.values.len() as u64,
        );
        let members = first..first + work.part as u64;
        work.job.get_or_insert_with(|| {
            Job::start(has_threads, move |observer| {
                let (mut values, started) = (Vec::new(), Instant::now());
                let Ok(_) = ensemble.sweep_observed(members, observer, |outcome| {
                    values.push(match outcome.status {
                        Status::Stopped if is_timed => outcome.time,
                        _ if outcome.failure.is_some() => f64::NAN,
                        _ => outcome.measured.first().copied().unwrap_or(f64::NAN),
                    });
                    Ok::<_, Infallible>(())
                });
                (values, started.elapsed().as_secs_f64())
            })
        });
    }
}
