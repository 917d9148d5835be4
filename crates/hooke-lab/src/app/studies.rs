//! The studies that a scene has open, and starting it in a normal mode.

use eframe::egui::{Context, Rect};
use hooke::internal::figure;
use hooke::{AnalysisError, Modes};

use super::Lab;
use crate::panels::Action;
use crate::panels::handling::MOST_MODES;
use crate::panels::studies::derivation::Sheet;
use crate::panels::studies::fit::Fitting;
use crate::panels::studies::map::Map;
use crate::session::Job;
use crate::words;

#[derive(Default)]
pub struct Studies {
    pub fitting: Fitting,
    pub map: Option<Map>,
    pub equations: Option<Sheet>,
    search: Option<Job<FoundModes>>,
    /// Those last found, and the revision of the scene that they hold for.
    modes: Option<(Modes, u64)>,
}

/// With the mode that is wanted, and the revision of the scene that they are of.
type FoundModes = (Result<Modes, AnalysisError>, usize, u64);

impl Lab {
    pub(super) fn toggle_map(&mut self) {
        if self.scenes[self.selected].studies.map.take().is_none() {
            match Map::new(self.experiment()) {
                None => self.show_error("A map needs two sliders. Add a parameter.".to_owned()),
                map => self.scenes[self.selected].studies.map = map,
            }
        }
    }

    pub(super) fn show_studies(
        &mut self,
        context: &Context,
        view: Rect,
        actions: &mut Vec<Action>,
    ) {
        let (studies, has_threads) = (
            &mut self.scenes[self.selected].studies,
            self.host.has_threads(),
        );
        let experiment = &self.session.experiments[self.selected];
        studies
            .map
            .take_if(|map| !map.show(context, view, experiment, has_threads, actions));
        studies
            .equations
            .take_if(|sheet| !sheet.show(context, view, experiment, actions));
    }

    pub(super) fn find_mode(&mut self, context: &Context, index: usize) {
        self.session.go_on();
        let (scene, revision) = (
            self.experiment().leader().scene().clone(),
            self.experiment().revision,
        );
        let known = self.scenes[self.selected].studies.modes.take();
        if let Some((modes, _)) = known.filter(|own| own.1 == revision) {
            return self.start_mode(context, modes, index);
        }
        self.scenes[self.selected].studies.search =
            Some(Job::start(self.host.has_threads(), move |observer| {
                (
                    Modes::new(&scene, Some(MOST_MODES), observer),
                    index,
                    revision,
                )
            }));
    }

    pub(super) fn attend_to_modes(&mut self, context: &Context) {
        let job = &mut self.scenes[self.selected].studies.search;
        job.is_some().then(|| context.request_repaint());
        let Some((found, index, revision)) = Job::take_result(job) else {
            return;
        };
        match found {
            _ if revision != self.experiment().revision => self.find_mode(context, index),
            Ok(modes) => self.start_mode(context, modes, index),
            Err(error) => {
                self.show_error(words::plain(&error.to_string(), self.experiment().scene()))
            }
        }
    }

    fn start_mode(&mut self, context: &Context, modes: Modes, index: usize) {
        let Some(mode) = modes.modes().get(index) else {
            let count = modes.modes().len();
            return self.show_message(
                context,
                format!("There is no mode {}: this scene has {count}.", index + 1),
            );
        };
        let motion = match mode.frequency {
            0.0 => "does not swing".to_owned(),
            hertz => format!(
                "swings at {} Hz, with a period of {} s",
                figure(hertz, 4),
                figure(1.0 / hertz, 4)
            ),
        };
        let mut sentences = vec![format!("Mode {} {motion}.", index + 1)];
        sentences.extend(
            modes
                .warnings()
                .iter()
                .chain(modes.notes())
                .map(|own| words::plain(own, self.experiment().scene())),
        );
        self.session.start_mode(self.selected, &modes, index);
        self.scenes[self.selected].studies.modes = Some((modes, self.experiment().revision));
        self.show_message(context, sentences.join(" "));
    }
}
