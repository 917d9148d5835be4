//! The shapes that a string can start in.

use std::f64::consts::PI;

#[derive(Clone, Debug)]
pub enum StartShape {
    Flat,
    Pluck { at: f64, height: f64 },
    Mode { number: f64, height: f64 },
    Gaussian { at: f64, width: f64, height: f64 },
    Listed(Vec<f64>),
}

impl StartShape {
    pub fn fill(&self, heights: &mut [f64]) {
        let intervals = (heights.len() + 1) as f64;
        for (bead, y) in heights.iter_mut().enumerate() {
            let x = (bead + 1) as f64 / intervals;
            *y = match *self {
                Self::Flat => 0.0,
                Self::Pluck { at, height } => {
                    height
                        * if x <= at {
                            x / at
                        } else {
                            (1.0 - x) / (1.0 - at)
                        }
                }
                Self::Mode { number, height } => height * (number * PI * x).sin(),
                Self::Gaussian { at, width, height } => {
                    height * (-((x - at) / width).powi(2)).exp()
                }
                Self::Listed(ref listed) => listed[bead],
            };
        }
    }

    /// The least and the greatest height, or bounds on them.
    pub fn range(&self) -> [f64; 2] {
        match *self {
            Self::Flat => [0.0; 2],
            Self::Pluck { height, .. } | Self::Gaussian { height, .. } => {
                [height.min(0.0), height.max(0.0)]
            }
            Self::Mode { height, .. } => [-height.abs(), height.abs()],
            Self::Listed(ref listed) => listed
                .iter()
                .fold([0.0; 2], |[low, high], y| [y.min(low), y.max(high)]),
        }
    }
}
