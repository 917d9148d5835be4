//! Taking an experiment's readings, for its plots and its trails.

use glam::DVec3;
use hooke::internal::{self, Pacer};
use hooke::{Quantity, Simulation};

use super::analysis::BackgroundAnalysis;
use super::cadence::Watched;
use super::experiment::{MANY_MEMBERS, SLICE};
use super::trail::TrailLimits;
use super::{Experiment, Member};

const READINGS_BETWEEN_FRAME_CHECKS: u64 = 24;
/// Over all of an ensemble's members, and for one.
const MOST_TRAIL_POINTS: usize = 60_000;
const LONGEST_TRAIL: usize = 20_000;
/// All of a state this small is recorded, so that a new plot of it has a past.
const SMALL_STATE: usize = 12;
/// With more numbers in all its members, more readings would cost too much.
const MOST_WATCHED: usize = 30_000;
/// Of cloth or springs, whose every link a reading visits.
const MOST_WATCHED_PARTICLES: usize = 500;
/// A line between readings may miss a tracer by this share of the picture, and the main position by
/// this share of its range, which gives it nine readings in a cycle.
const TRAIL_TOLERANCE: f64 = 1e-3;
const PLOT_TOLERANCE: f64 = 0.03;
/// A range under this share of the picture is a rest.
const LEAST_RANGE: f64 = 1e-4;
const MOST_READINGS_IN_A_STEP: f64 = 8.0;

impl Experiment {
    /// The parts that its plots follow, each with its quantity's name and colour. One or two bodies
    /// need no marks.
    pub fn plotted_parts(&self) -> Vec<(usize, &str, usize)> {
        let (simulation, mut parts) = (&self.focused().simulation, Vec::new());
        let plots = internal::view(self.scene()).plots.iter();
        let plots = plots.filter(|_| simulation.position().len() > 2);
        for (color, quantity) in plots.flat_map(|plot| plot.y.iter().enumerate()) {
            let part = internal::part_of(simulation, quantity);
            let is_new = |part: &usize| !parts.iter().any(|(other, _, _)| other == part);
            parts.extend(
                part.filter(is_new)
                    .map(|part| (part, &*quantity.name, color)),
            );
        }
        parts
    }

    pub(super) fn track_plots(&mut self) {
        let (scene, count) = (self.ensemble.scene(), self.measured().len());
        let plotted = internal::view(scene)
            .plots
            .iter()
            .filter(|plot| !BackgroundAnalysis::is_needed_by(plot));
        let plotted = plotted
            .flat_map(|plot| plot.x.iter().chain(&plot.y))
            .map(|quantity| quantity.name.clone());
        let state = scene
            .names()
            .take(if scene.names().nth(SMALL_STATE).is_none() {
                SMALL_STATE
            } else {
                0
            });
        let names: Vec<String> = plotted
            .chain(state)
            .chain(["kinetic", "potential", "energy", "load", "step"].map(str::to_owned))
            .collect();
        for member in &mut self.members[..count] {
            let quantities: Vec<Quantity> = names
                .iter()
                .filter_map(|name| member.simulation.scene().quantity(name).ok())
                .map(|quantity| internal::in_phase(&member.simulation, &quantity))
                .collect();
            member.history.track(&quantities);
        }
    }

    pub(super) fn restart_sampling(&mut self) {
        (self.readings, self.pacer) = (0, Pacer::new(SLICE));
        self.range = [f64::INFINITY, f64::NEG_INFINITY];
        self.cadence.restart();
        let first = |values: &[f64]| values.first().copied().unwrap_or_default();
        self.origin = (
            self.time(),
            [
                first(self.leader().position()),
                first(self.leader().velocity()),
            ],
        );
        self.analyses.clear();
        self.track_plots();
        self.members
            .iter_mut()
            .for_each(|member| member.history.break_line());
        self.sample();
    }

    pub(super) fn record(&mut self, is_regular: bool) {
        let (count, is_race) = (self.measured().len(), self.is_race());
        let (measured, rest) = self.members.split_at_mut(count);
        let race_reference = rest
            .first()
            .filter(|_| is_race)
            .map(|member| &member.simulation);
        for Member {
            simulation,
            history,
            failure,
            ..
        } in measured
        {
            let is_level = |other: &&Simulation| other.time() == simulation.time();
            let gaps = race_reference
                .filter(is_level)
                .map(|other| other.position().iter().zip(simulation.position()));
            let error = gaps.map(|pairs| pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max));
            // Between samples, the racers are not level.
            if failure.is_none() && (is_regular || !is_race || error.is_some()) {
                history.record(simulation, error.unwrap_or(f64::NAN));
            }
        }
    }

    pub(super) fn is_watched(&self) -> bool {
        let particles = usize::from(self.leader().is_pulled()) * self.leader().position().len() / 3;
        self.members.len() <= 2 * MANY_MEMBERS
            && particles <= MOST_WATCHED_PARTICLES
            && self.members.len() * self.leader().state().len() <= MOST_WATCHED
    }

    /// From the model's lengths to sizes of the picture.
    fn scale(&self) -> DVec3 {
        DVec3::from(self.frame.unwrap_or_default().stretch) / self.size()
    }

    /// A racer may run away, so a race's reference stands for all.
    fn watch(&mut self) -> Vec<Watched> {
        if !self.is_watched() {
            return Vec::new();
        }
        let simulation = &self.members[self.shown().len() % self.members.len()].simulation;
        let value = simulation.state()[internal::main_position(simulation.scene())];
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        let least = self
            .frame
            .map_or(LEAST_RANGE * self.size(), |_| 1e-9 * value.abs());
        let tolerance = PLOT_TOLERANCE * (self.range[1] - self.range[0]).max(least);
        let (scale, has_trails) = (self.scale(), self.trail_lifetime() > 0.0);
        let tracers = simulation.tracers().into_iter().filter(|_| has_trails);
        let places = tracers.flat_map(|at| at.into_iter().zip(scale.to_array()));
        let places = places.map(|(value, scale)| Watched {
            value,
            tolerance: TRAIL_TOLERANCE / scale,
        });
        places.chain([Watched { value, tolerance }]).collect()
    }

    /// Does what its cadence has due. Returns whether that was a reading.
    pub(super) fn sample(&mut self) -> bool {
        let watched = self.watch();
        if self.cadence.is_check_next() {
            self.cadence.check(watched);
            return false;
        }
        let step = self.scene().dt().filter(|_| !self.is_race()).unwrap_or(0.0);
        self.cadence
            .read(watched, step / MOST_READINGS_IN_A_STEP / self.speed);
        let limits = TrailLimits {
            lifetime: self.trail_lifetime(),
            most_points: (MOST_TRAIL_POINTS / self.members.len()).min(LONGEST_TRAIL),
            scale: self.scale(),
        };
        for Member {
            trail, simulation, ..
        } in self.members.iter_mut().filter(|_| limits.lifetime > 0.0)
        {
            trail.add(simulation.time(), simulation.tracers(), limits);
        }
        self.record(true);
        if let Some(frame) = self
            .frame
            .filter(|_| self.readings % READINGS_BETWEEN_FRAME_CHECKS == 1)
            && self
                .outermost()
                .skip(usize::from(self.is_race()))
                .flat_map(Simulation::tracers)
                .any(|point| frame.has_lost(point))
        {
            self.find_frame(Some(frame));
        }
        self.readings += 1;
        true
    }
}
