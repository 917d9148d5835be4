//! Closed forms to set beside a simulation.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Theory {
    Pendulum(Swing),
    /// The lowest natural frequencies of the beads, and those of a continuous string, in hertz.
    Harmonics(Vec<[f64; 2]>),
    /// The lowest modes of a continuous membrane.
    Tones(Arc<[Tone]>),
    Block(Cycle),
}

#[derive(Clone, Copy, Debug)]
pub struct Tone {
    /// As `model.mode` has them.
    pub numbers: [u32; 2],
    /// In hertz.
    pub frequency: f64,
}

/// θ″ = −ω²·sin θ − damping·θ′.
#[derive(Clone, Copy, Debug)]
pub struct Swing {
    pub omega: f64,
    pub damping: f64,
}

fn arithmetic_geometric_mean(a: f64, b: f64) -> f64 {
    (0..12)
        .fold((a, b), |(a, b), _| (a.midpoint(b), (a * b).sqrt()))
        .0
}

impl Swing {
    pub fn small_angle_period(self) -> f64 {
        TAU / self.omega
    }

    /// Of the undamped swing through this state, or of one turn if it goes over the top. With k²
    /// the energy as a share of that at the top, those are 4K(k)/ω and 2K(1/k)/(kω), where
    /// K(k) = π/(2·AGM(1, √(1 − k²))).
    pub fn exact_period(self, [angle, rate]: [f64; 2]) -> f64 {
        let shortfall = (angle / 2.0).cos().powi(2) - (rate / (2.0 * self.omega)).powi(2);
        match shortfall > 0.0 {
            true => TAU / (self.omega * arithmetic_geometric_mean(1.0, shortfall.sqrt())),
            false => {
                PI / (self.omega
                    * arithmetic_geometric_mean((1.0 - shortfall).sqrt(), (-shortfall).sqrt()))
            }
        }
    }

    /// The angle after so long, if sin θ were θ.
    pub fn small_angle_motion(self, [angle, rate]: [f64; 2], time: f64) -> f64 {
        let (bottom, decay) = ((angle / TAU).round() * TAU, self.damping / 2.0);
        let (start, squared) = (angle - bottom, self.omega * self.omega - decay * decay);
        let (push, pace) = (
            rate + decay * start,
            squared.abs().sqrt().max(1e-7 * self.omega),
        );
        bottom
            + match squared > 0.0 {
                true => {
                    (-decay * time).exp()
                        * (start * (pace * time).cos() + push * (pace * time).sin() / pace)
                }
                false => [pace, -pace]
                    .map(|pace| (start + push / pace) / 2.0 * ((pace - decay) * time).exp())
                    .iter()
                    .sum(),
            }
    }
}

/// One block under Coulomb's friction. While it slides, the spring's force swings about the dynamic
/// friction: F = dynamic + (static − dynamic)·cos ωτ + (kV/ω)·sin ωτ, and v = V − F′/k.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    pub omega: f64,
    pub stiffness: f64,
    pub speed: f64,
    pub holding: f64,
    pub sliding: f64,
}

impl Cycle {
    /// How far the spring is from balancing the dynamic friction, at the start of a slip and again
    /// at its end.
    fn excess(self) -> f64 {
        (self.holding - self.sliding) / self.stiffness
    }

    pub fn slip_duration(self) -> f64 {
        (TAU - 2.0 * (self.excess() * self.omega / self.speed).atan()) / self.omega
    }

    pub fn period(self) -> f64 {
        self.slip_duration() + 2.0 * self.excess() / self.speed
    }

    pub fn slip(self) -> f64 {
        self.speed * self.period()
    }

    /// The closed loop of the spring's force and the block's speed.
    pub fn points(self) -> Vec<[f64; 2]> {
        let point = |index: u32| {
            let (sin, cos) =
                (self.omega * self.slip_duration() * f64::from(index % 101) / 100.0).sin_cos();
            let force = self.sliding
                + self.stiffness * (self.excess() * cos + self.speed / self.omega * sin);
            [
                force,
                self.speed * (1.0 - cos) + self.excess() * self.omega * sin,
            ]
        };
        (0..=101).map(point).collect()
    }
}
