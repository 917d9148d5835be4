//! How fast a network can move, and so what step it needs.

use glam::DVec3;

use super::{Link, LinkFamily, Network};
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
/// A script's speed is taken at so many times, this far apart, and at most as so many sizes a
/// second.
const SCRIPT_LOOKS: u32 = 64;
const SCRIPT_INTERVAL: f64 = 0.157;
const FASTEST_DRIVE: f64 = 100.0;
/// The share of its true stretch that the step may add to a link's.
const STRETCH_ERROR: f64 = 0.05;
/// Or else this strain; the second in a cloth that has rigid links too, which gain as much.
const NEGLIGIBLE_STRAINS: [f64; 2] = [1e-5, 1e-3];
/// What it may give the most loaded of rigid links; the second before tethers take most of it.
const RIGID_STRAINS: [f64; 2] = [0.02, 0.15];
/// A shear link's stiffness times its length, over the usual tension. Nets were seen to flutter up
/// to a quarter of this.
const WEAK_SHEAR: f64 = 0.2;
/// A mesh's slivers count as at most so many times lighter than its usual particle.
const LIGHTEST: f64 = 10.0;
/// Links tear under short waves, which a longer step damps. Their count settles at this share of it.
const TEARING: f64 = 0.1;
const MOST_SHORTENING: f64 = 300.0;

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
        (self.travel_step() * fineness.min(1.0))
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
    pub(super) fn travel_step(&self) -> f64 {
        *self.derived.travel_step.get_or_init(|| {
            let thrown = self
                .velocities
                .iter()
                .fold(0.0, |most, v| v.length().max(most));
            // A script that jumps, or runs away, must not stop the time.
            let thrown = thrown.max(self.driving_speed().min(FASTEST_DRIVE * self.extent()));
            let falling = (self.gravity.abs() * self.extent()).sqrt();
            let length = (LINKS_IN_A_STEP * self.usual_link()).min(SIZES_IN_A_STEP * self.extent());
            (length / falling.max(thrown / 2.0)).min(LONGEST_PROJECTION_STEP)
        })
    }

    /// The highest of the wind's, and of the scripts' in the first seconds.
    fn driving_speed(&self) -> f64 {
        let mut most = self
            .wind
            .map_or(0.0, |own| own.velocity.length() * (1.0 + own.gusts));
        for t in (0..SCRIPT_LOOKS).map(|k| self.start_time + f64::from(k) * SCRIPT_INTERVAL) {
            for own in &self.moves {
                for &particle in own
                    .particles
                    .first()
                    .into_iter()
                    .chain(own.particles.last())
                {
                    let start = self.rest[particle as usize];
                    most = most.max(own.to.velocity(t, start, &mut Vec::new()).length());
                }
            }
            most = (self.obstacles.iter()).fold(most, |most, own| most.max(own.speed(t)));
        }
        most
    }

    /// A step at which the links stretch as their stiffness says.
    ///
    /// One pass leaves a link under a tension T too long by T·h²·w, where w is an inverse mass of
    /// its ends, since the next link's correction comes after its own. Its true stretch is
    /// T/stiffness. Both add up along the links, so each family is taken as a whole.
    pub(super) fn projection_step(&self) -> f64 {
        let mut masses = self.free_masses();
        let most = match masses.len() {
            count @ 1.. if self.is_cloth() => {
                LIGHTEST / *masses.select_nth_unstable_by(count / 2, f64::total_cmp).1
            }
            _ => f64::INFINITY,
        };
        // For each family of elastic links, and for the rigid ones: the sums of w and of
        // 1/stiffness, and their count.
        let mut sums = [DVec3::ZERO; 4];
        for link in self.links.iter().filter(|link| link.stiffness > 0.0) {
            let [a, b] = link
                .ends
                .map(|end| self.inverse_mass(end as usize).min(most));
            let kind = if link.stiffness.is_finite() {
                link.family as usize
            } else {
                3
            };
            sums[kind] += DVec3::new(a.midpoint(b), 1.0 / link.stiffness, 1.0);
        }
        let pins = self.pinned.iter().filter(|&&own| own).count();
        let at_pins = self.tension(if pins > 0 { pins as f64 } else { self.across() });
        let usual = if self.is_cloth() {
            self.tension(self.across())
        } else {
            at_pins
        };
        let negligible = NEGLIGIBLE_STRAINS[usize::from(self.is_cloth() && self.has_rigid_links())];
        let squared_step = |sum: DVec3| {
            let (strain, tension) = match sum.y {
                0.0 => (RIGID_STRAINS[usize::from(self.has_tethers)], at_pins),
                // Without gravity, the load is unknown.
                _ if usual == 0.0 => (0.0, 1.0),
                _ => (negligible, usual),
            };
            (STRETCH_ERROR * sum.y).max(strain * sum.z * self.usual_link() / tension) / sum.x
        };
        let steps = sums.map(squared_step).into_iter().filter(|&own| own > 0.0);
        let step = steps.fold(f64::INFINITY, f64::min).sqrt();
        let travel = self.travel_step();
        let for_tears = self
            .tear
            .map_or(travel, |_| (TEARING * step).max(TEARING * travel));
        step.min(for_tears).clamp(travel / MOST_SHORTENING, travel)
    }

    fn free_masses(&self) -> Vec<f64> {
        let free = (0..self.count()).filter(|&own| self.is_free(own));
        free.map(|own| self.masses[own]).collect()
    }

    /// About how many links lie side by side across a sheet.
    fn across(&self) -> f64 {
        (self.count() as f64).sqrt()
    }

    /// In each of so many links, that share its weight.
    fn tension(&self, links: f64) -> f64 {
        self.gravity.abs() * self.free_masses().iter().sum::<f64>() / links
    }

    /// Whether it is a cloth whose rigid links may fix each other twice: triangles of them, or a net
    /// whose meshes its weight can close. Passes in one direction then feed a flutter.
    pub(super) fn may_flutter(&self) -> bool {
        let weak = WEAK_SHEAR * self.tension(self.across()) / self.usual_link();
        let is_rigid =
            |link: &Link| link.family == LinkFamily::Structural && link.stiffness.is_infinite();
        let holds_open = |link: &&Link| link.family == LinkFamily::Shear && link.stiffness > weak;
        2 * self.links.iter().filter(holds_open).count() < self.triangles.len()
            && self.links.iter().any(is_rigid)
    }
}
