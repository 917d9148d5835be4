//! How fast a network can move, and so what step it needs.

use glam::DVec3;

use super::{Link, Network};
use crate::{ACCURATE_TURN, Mode, STABLE_TURN, Timescales};

/// Where a spectrum thins toward its top as that of a lattice in d dimensions does, k rounds of the
/// power method fall short by d/4k: 3% for a solid. The margin is over twice that.
const POWER_ROUNDS: usize = 24;
const POWER_MARGIN: f64 = 1.08;
/// The share of a link that a particle may move in a step. A sideways move of this share s
/// stretches the link by s²/2, or 0.5%, which the step's one pass must remove.
const LINKS_IN_A_STEP: f64 = 0.1;
/// Twenty steps in a frame of 1/60 s, so that a coarse network's swing keeps its energy too.
const LONGEST_PROJECTION_STEP: f64 = 1.0 / 1200.0;
/// The share of its size that a network of a metre then moves in a step, on Earth. A smaller or a
/// faster one moves no more.
const SIZES_IN_A_STEP: f64 = 1.0 / 383.0;

impl Network {
    /// The largest eigenvalue of M⁻¹K, where K holds `coefficient` along each link as it lies at
    /// the start.
    ///
    /// The power method nears it from below, and Gershgorin's bound, which holds in any shape, lies
    /// above.
    fn largest_rate(&self, coefficient: impl Fn(&Link) -> f64) -> f64 {
        let (roots, mut sums) = (
            self.inverse_masses()
                .into_iter()
                .map(f64::sqrt)
                .collect::<Vec<_>>(),
            vec![0.0; self.count()],
        );
        let mut springs = Vec::new();
        for link in self
            .links
            .iter()
            .filter(|link| coefficient(link).is_normal())
        {
            let [a, b] = link.ends.map(|end| end as usize);
            springs.push((
                a,
                b,
                coefficient(link),
                (self.rest[a] - self.rest[b]).normalize_or(DVec3::Y),
            ));
            sums[a] += coefficient(link) * roots[a] * (roots[a] + roots[b]);
            sums[b] += coefficient(link) * roots[b] * (roots[a] + roots[b]);
        }
        let bound = sums.into_iter().fold(0.0, f64::max);
        // Knuth's multiplicative hash gives a start that has some of every mode.
        let scattered = |i: usize| {
            DVec3::from(
                [1, 2, 3].map(|k| ((i * 3 + k).wrapping_mul(2_654_435_761) % 1009) as f64 - 504.5),
            )
        };
        let (mut mode, mut rate): (Vec<DVec3>, f64) =
            ((0..self.count()).map(scattered).collect(), 0.0);
        for _ in 0..if bound > 0.0 { POWER_ROUNDS } else { 0 } {
            let mut next = vec![DVec3::ZERO; mode.len()];
            for &(a, b, coefficient, along) in &springs {
                let pull =
                    along * (coefficient * along.dot(roots[a] * mode[a] - roots[b] * mode[b]));
                next[a] += roots[a] * pull;
                next[b] -= roots[b] * pull;
            }
            rate = next.iter().map(|x| x.length_squared()).sum::<f64>().sqrt();
            mode = next
                .into_iter()
                .map(|x| x / rate.max(f64::MIN_POSITIVE))
                .collect();
        }
        (POWER_MARGIN * rate).min(bound)
    }

    pub(super) fn timescales(&self) -> &Timescales {
        self.derived
            .timescales
            .get_or_init(|| self.estimate_timescales())
    }

    fn estimate_timescales(&self) -> Timescales {
        let of_springs = self.largest_rate(|link| link.stiffness).sqrt();
        let omega = of_springs.hypot(self.tension_frequency());
        let air = self.wind.map_or(0.0, |wind| wind.usual_rate(self));
        let swing = (self.gravity.abs() / self.extent()).sqrt();
        let fastest = Mode {
            omega,
            damping: self.damping + air + self.largest_rate(|link| link.damping),
        };
        // On a sheet the lowest frequency is about the highest over the particles along a side.
        let main = swing.max(omega / (self.count() as f64).sqrt());
        Timescales {
            extremes: vec![
                fastest,
                Mode {
                    omega: swing.min(omega),
                    damping: self.damping,
                },
            ],
            main,
            // A cloth starts at rest, and unstretched.
            excited: if self.triangles.is_empty() {
                if self.has_rigid_links() {
                    of_springs.max(main)
                } else {
                    omega
                }
            } else {
                main
            },
            is_linear: false,
        }
    }

    /// The fixed step that an adaptive method takes in contact. Its error is of first order, and
    /// is cut tenfold between the default tolerance and a reference's.
    pub(super) fn contact_step(&self, rtol: f64) -> f64 {
        let &Timescales {
            ref extremes,
            excited,
            ..
        } = self.timescales();
        let Mode { omega, damping } = extremes[0];
        let fineness = (rtol / 1e-9).powf(0.25).max(0.03);
        let turn = (ACCURATE_TURN * fineness).clamp(ACCURATE_TURN, STABLE_TURN);
        (self.projection_step() * fineness.min(1.0))
            .min(
                turn / if self.has_rigid_links() {
                    excited
                } else {
                    omega
                },
            )
            .min(STABLE_TURN / omega.max(damping))
    }

    /// A step in which a particle that has fallen the network's whole size moves a small part of a
    /// link.
    ///
    /// A correction travels about one link in a step, so this keeps the stretch the same at any
    /// resolution.
    pub(super) fn projection_step(&self) -> f64 {
        let thrown = self
            .velocities
            .iter()
            .map(|v| v.length())
            .fold(0.0, f64::max);
        let speed = (self.gravity.abs() * self.extent())
            .sqrt()
            .max(thrown / 2.0);
        let length = (LINKS_IN_A_STEP * self.usual_link()).min(SIZES_IN_A_STEP * self.extent());
        (length / speed).min(LONGEST_PROJECTION_STEP)
    }
}
