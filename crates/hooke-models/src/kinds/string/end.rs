//! What holds or moves an end of the string.

use std::f64::consts::{PI, TAU};

use hooke_simd::Math;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum End {
    #[default]
    Fixed,
    Free,
    /// A dashpot of the string's own impedance, on a last bead of half mass. The half makes the
    /// reflection of a long wave second order in the spacing; a whole bead would leave it first
    /// order.
    Absorbing,
    Sine {
        amplitude: f64,
        frequency: f64,
    },
    Pulse {
        amplitude: f64,
        width: f64,
    },
}

impl End {
    /// Whether a link joins the last bead to it.
    pub fn is_linked(self) -> bool {
        !matches!(self, Self::Free | Self::Absorbing)
    }

    pub fn is_driven(self) -> bool {
        matches!(self, Self::Sine { .. } | Self::Pulse { .. })
    }

    pub fn amplitude(self) -> f64 {
        match self {
            Self::Sine { amplitude, .. } | Self::Pulse { amplitude, .. } => amplitude,
            _ => 0.0,
        }
    }

    /// The angular frequency of its motion.
    pub fn omega(self) -> f64 {
        match self {
            Self::Sine { frequency, .. } => TAU * frequency,
            Self::Pulse { width, .. } => TAU / width,
            _ => 0.0,
        }
    }

    pub fn height(self, t: f64) -> f64 {
        match self {
            Self::Sine { amplitude, .. } => amplitude * (self.omega() * t).sin(),
            Self::Pulse { amplitude, width } if 0.0 < t && t < width => {
                amplitude * (PI * t / width).sin().powi(2)
            }
            _ => 0.0,
        }
    }

    /// `height` at several times. Only a sine goes on for long enough to be worth vector
    /// instructions.
    #[inline(always)]
    pub fn heights<M: Math>(self, m: M, times: M::N) -> M::N {
        match self {
            Self::Sine { amplitude, .. } => {
                m.splat(amplitude) * hooke_simd::sin_cos(m, m.splat(self.omega()) * times).0
            }
            _ => m.each(times, times, |t, _| self.height(t)),
        }
    }
}

/// How an end that was changed in mid-run goes on from where it was.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Handover {
    /// Its drive counts time from here.
    pub epoch: f64,
    /// It stood so far from its new course at the time `since`, and closes that gap in `duration`.
    pub gap: f64,
    pub since: f64,
    pub duration: f64,
}

impl Handover {
    /// The end's height. It leaves the gap, and meets its course, without a jump in speed.
    pub fn height(self, end: End, t: f64) -> f64 {
        let left = 1.0 - (t - self.since).abs() / self.duration;
        let gap = if left > 0.0 {
            self.gap * left * left * (3.0 - 2.0 * left)
        } else {
            0.0
        };
        end.height(t - self.epoch) + gap
    }
}
