//! Making the sound of the selected scene, a slice in each frame, and playing it.

use eframe::egui::Context;
use hooke::internal::{self, Instrument, Recorder, exact};
use hooke::{AnalysisError, Quantity};

use super::Lab;
use crate::session::Experiment;

const SECONDS: f64 = 2.0;
/// The work of a frame, in seconds.
const SLICE: f64 = 0.03;

pub struct Listening {
    name: String,
    recorder: Recorder,
}

impl Listening {
    pub fn progress(&self) -> f64 {
        self.recorder.progress()
    }
}

/// The probed part's position, or else what the plots follow.
fn quantity(experiment: &Experiment) -> Option<Quantity> {
    let (simulation, scene) = (&experiment.focused().simulation, experiment.scene());
    let probed = experiment
        .probe
        .and_then(|part| scene.quantity(simulation.names_of_part(part).first()?).ok());
    let usual = internal::usual_plot(scene, Instrument::Time).ok();
    let plots = internal::view(scene).plots.iter().chain(&usual);
    let plots =
        plots.filter(|plot| matches!(plot.instrument, Instrument::Time | Instrument::Spectrum));
    // An energy would sound an octave too high.
    probed.or_else(|| {
        plots
            .flat_map(|plot| &plot.y)
            .find(|own| own.unit != "J")
            .cloned()
    })
}

impl Lab {
    /// Or gives up the sound that is being made.
    pub(super) fn listen(&mut self) {
        self.session.go_on();
        let Some(quantity) = quantity(self.experiment()).filter(|_| self.listening.is_none())
        else {
            self.listening = None;
            return;
        };
        match Recorder::ahead_of(&self.experiment().focused().simulation, &quantity, SECONDS) {
            Ok(recorder) => {
                self.listening = Some(Listening {
                    name: quantity.name,
                    recorder,
                })
            }
            Err(error) => self.refuse_sound(&error),
        }
    }

    fn refuse_sound(&mut self, error: &AnalysisError) {
        self.show_error(format!("There is nothing to play: {error}"));
    }

    pub(super) fn attend_to_sound(&mut self, context: &Context) {
        let Some(mut listening) = self.listening.take() else {
            return;
        };
        context.request_repaint();
        match listening.recorder.work(SLICE) {
            Ok(None) => self.listening = Some(listening),
            Ok(Some(sound)) => {
                let pace = match listening.recorder.speed() {
                    1.0 => "at its true pitch".to_owned(),
                    speed => format!(
                        "at {} times its true pitch, so that it can be heard",
                        exact(speed)
                    ),
                };
                self.show_message(context, format!("Playing {} {pace}.", listening.name));
                self.host.play(sound.to_wav(), self.sender(context));
            }
            Err(error) => self.refuse_sound(&error),
        }
    }
}
