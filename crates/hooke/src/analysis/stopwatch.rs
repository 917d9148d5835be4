//! The period of a pendulum, from its samples.

use std::f64::consts::TAU;

/// Times a pendulum from its samples, between passes of the bottom in one direction.
#[derive(Clone, Debug, Default)]
pub struct Stopwatch {
    last: Option<[f64; 2]>,
    /// The last pass to the left, and to the right.
    passes: [Option<f64>; 2],
    pub period: Option<f64>,
}

impl Stopwatch {
    pub fn record(&mut self, t: f64, angle: f64) {
        let Some([then, before]) = self.last.replace([t, angle]) else {
            return;
        };
        let [from, to] = [before, angle].map(|angle| (angle / TAU).floor());
        if from != to {
            // At the bottom the angle's curve has no bend, so a chord finds the moment closely.
            let moment = then + (t - then) * (TAU * from.max(to) - before) / (angle - before);
            let earlier = self.passes[usize::from(to > from)].replace(moment);
            self.period = earlier
                .map(|earlier| (moment - earlier).abs())
                .or(self.period);
        }
    }
}
