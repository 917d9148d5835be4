//! A step in which many blocks start or stop.
//!
//! To start all the sliders afresh at each switch would cost the square of their number. But in a
//! step h, a switch moves the block d places away by only 2·(ωh)²ᵈ/(2d + 2)! of what it moves its
//! own, with ω² = coupling/mass. So only the blocks near it are stepped again, from the switch to
//! the step's end, between neighbours that keep their tracks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use hooke_ode::engine::{Span, StepRequest, Stepper, ZeroSearch};
use hooke_ode::{ErrorKind, Stats};
use serde::{Deserialize, Serialize};

use super::schedule::SlipSchedule;
use super::sliders::{Edge, Slider, Steppers};
use super::switch::{Guard, parts};
use super::track::{Leg, Track};

/// On each side. Beyond it the effect is under 1e-16, up to ωh = ½.
const REACH: usize = 6;
/// In a sheet, that would be 85 blocks. With the nearest alone, what is left out is of the order h⁵
/// for each switch, and so no more than a fixed step's own error.
const REACH_OF_A_FIXED_STEP_IN_A_SHEET: usize = 1;

/// Each block's track through the last step, if that was crowded.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tracks {
    all: Vec<Track>,
    /// The blocks that have one.
    pub blocks: Vec<usize>,
    /// When each is next expected to switch.
    expected: Vec<Option<f64>>,
}

impl Tracks {
    pub fn at(&self, block: usize, t: f64) -> &Leg {
        self.all[block].at(t)
    }

    pub fn clear(&mut self) {
        for block in self.blocks.drain(..) {
            self.all[block].0.clear();
        }
    }
}

pub struct CrowdedStep<'a> {
    pub span: Span,
    /// Each block's motion, if none were to switch.
    pub unswitched: &'a dyn Fn(usize) -> Leg,
    pub tracks: &'a mut Tracks,
    pub schedule: &'a mut SlipSchedule,
    pub steppers: &'a mut Steppers,
    pub search: &'a mut ZeroSearch<()>,
    pub stats: &'a mut Stats,
    /// The bits of a time, which are in its order, and a block. It holds outdated times too.
    pub queue: BinaryHeap<Reverse<(u64, usize)>>,
}

impl CrowdedStep<'_> {
    /// Takes the switches in their order, given the blocks that may have one. Returns their number.
    pub fn run(mut self, suspects: &[usize], most_switches: usize) -> Result<usize, ErrorKind> {
        let count = self.schedule.springs.count();
        self.tracks.all.resize(count, Track::default());
        self.tracks.expected.resize(count, None);
        let mut now = self.span.start;
        suspects.iter().for_each(|&block| self.expect(block, now));
        for switches in 0..most_switches {
            let is_outdated = |next: &Reverse<(u64, usize)>| {
                self.tracks.expected[next.0.1].map(f64::to_bits) != Some(next.0.0)
            };
            while self.queue.peek().is_some_and(is_outdated) {
                self.queue.pop();
            }
            let next = self
                .queue
                .peek()
                .map(|next| (f64::from_bits(next.0.0), next.0.1));
            let due = self
                .schedule
                .due_within(now, next.map_or(self.span.end, |next| next.0));
            if let Some((time, (block, direction))) =
                due.and_then(|time| Some((time, self.schedule.take_due(time)?)))
            {
                now = time;
                self.switch(block, now, Some(direction))?;
            } else if let Some((time, block)) = next {
                now = time;
                self.switch(block, now, None)?;
            } else {
                return Ok(switches);
            }
        }
        Err(ErrorKind::StepVanished)
    }

    /// Gives a track to a block and its neighbours.
    fn follow(&mut self, block: usize) {
        for &block in self
            .schedule
            .springs
            .neighbours(block)
            .iter()
            .chain([&block])
        {
            if self.tracks.all[block].0.is_empty() {
                self.tracks.all[block].push((self.unswitched)(block));
                self.tracks.blocks.push(block);
            }
        }
    }

    fn slides(&self, block: usize, t: f64) -> bool {
        self.tracks.at(block, t).direction != 0.0
    }

    fn pull(&self, block: usize, t: f64) -> f64 {
        let x = |block| self.tracks.at(block, t).position(t);
        self.schedule
            .springs
            .pull(block, self.schedule.driver(t), x)
    }

    /// Stops a block that slides, or starts one that is stuck.
    fn switch(&mut self, block: usize, t: f64, direction: Option<f64>) -> Result<(), ErrorKind> {
        self.follow(block);
        let (x, pull) = (self.tracks.at(block, t).position(t), self.pull(block, t));
        let mut leg = Leg::stuck(t, x);
        if self.slides(block, t) && self.schedule.friction.margin(block, pull) >= 0.0 {
            self.schedule.stop(block, t, x);
        } else {
            leg.direction = direction.unwrap_or(self.schedule.friction.direction(pull));
            self.schedule.start(block, t, x);
        }
        self.tracks.all[block].push(leg);
        let reach = match self.schedule.springs.is_sheet() && !self.steppers.is_adaptive() {
            true => REACH_OF_A_FIXED_STEP_IN_A_SHEET,
            false => REACH,
        };
        // The blocks by their distance through sliders, as far as one past its reach.
        let (mut near, mut sliders, mut index) = (vec![(block, 0)], Vec::new(), 0);
        while let Some(&(own, distance)) = near.get(index).filter(|own| own.1 <= reach) {
            index += 1;
            let slides = self.slides(own, t);
            sliders.extend(slides.then_some(own));
            if slides || own == block {
                self.follow(own);
                for &next in &*self.schedule.springs.neighbours(own) {
                    if near.iter().all(|known| known.0 != next) {
                        near.push((next, distance + 1));
                    }
                }
            }
        }
        if !sliders.is_empty() {
            self.step_again(&sliders, t)?;
        }
        near.into_iter()
            .for_each(|(block, _)| self.expect(block, t));
        Ok(())
    }

    fn step_again(&mut self, blocks: &[usize], t: f64) -> Result<(), ErrorKind> {
        let (tracks, end) = (&*self.tracks, self.span.end);
        let x = |block: usize| tracks.at(block, t).position(t);
        let place_of = |block: usize| blocks.iter().position(|&other| other == block);
        let stepper = self.steppers.of(blocks.len());
        let (width, mut legs) = (stepper.dimension() / 2, Vec::new());
        let mut state = vec![0.0; 2 * width];
        stepper.system.clear(self.schedule);
        for (place, &block) in blocks.iter().enumerate() {
            let leg = tracks.at(block, t);
            state[width + place] = leg.velocity(t);
            legs.push(Leg {
                x: x(block),
                v: state[width + place],
                ..leg.clone()
            });
            let slider = Slider::new(self.schedule, (block, leg.direction), x, place_of);
            stepper.system.list.push(slider);
            let others = self.schedule.springs.neighbours(block);
            let edges = others
                .iter()
                .copied()
                .filter(|&b| place_of(b).is_none() && tracks.at(b, t).direction != 0.0);
            stepper.system.edges.extend(edges.map(|other| Edge {
                place,
                track: tracks.all[other].clone(),
                from: x(other),
            }));
        }
        stepper.reset(t, &state);
        let spent = stepper.stats().evaluations;
        while stepper.span().end < end {
            stepper.advance(StepRequest {
                until: end,
                end,
                max_steps: 1,
            })?;
            let (from, curve) = (
                stepper.span().start,
                Arc::new(stepper.interpolant().clone()),
            );
            for (place, (&block, leg)) in blocks.iter().zip(&legs).enumerate() {
                self.tracks.all[block].push(Leg {
                    from,
                    curve: Some((curve.clone(), [place, width + place])),
                    ..leg.clone()
                });
            }
        }
        self.stats.evaluations += stepper.stats().evaluations - spent;
        Ok(())
    }

    /// Finds a block's next switch, or leaves it to wait on the driver.
    fn expect(&mut self, block: usize, now: f64) {
        self.follow(block);
        let (tracks, friction) = (&*self.tracks, self.schedule.friction.clone());
        let Leg {
            direction, started, ..
        } = *tracks.at(block, now);
        let neighbours = self.schedule.springs.neighbours(block);
        let mut expected = None;
        if direction == 0.0 && !neighbours.iter().any(|&other| self.slides(other, now)) {
            self.schedule.enqueue(block, |i| tracks.at(i, now).x);
        } else if now < self.span.end {
            self.schedule.dequeue(block);
            let schedule = &*self.schedule;
            let guard = |t: f64| match direction {
                0.0 => {
                    let x = |i| tracks.at(i, t).position(t);
                    friction.margin(block, schedule.springs.pull(block, schedule.driver(t), x))
                }
                _ => direction * tracks.at(block, t).velocity(t),
            };
            let rest = Span {
                start: now,
                ..self.span
            };
            expected = parts(rest, self.steppers.is_adaptive()).find_map(|part| {
                let at_end = guard(part.end);
                let has_fallen = at_end < 0.0 || (at_end == 0.0 && direction != 0.0);
                // A block that has started and never gathers speed stops at the end.
                let is_new = direction != 0.0 && started >= self.span.start;
                let otherwise = if is_new { part.end } else { part.start };
                Guard::over(part, guard, (at_end, has_fallen), self.search).time(otherwise)
            });
        }
        self.tracks.expected[block] = expected;
        self.queue
            .extend(expected.map(|time| Reverse((time.to_bits(), block))));
    }
}
