//! Watching every lane's event conditions for a step that needs a closer look.

use hooke_expr::Expression;
use hooke_simd::{Math, Simd};

use super::{Pack, Packs};
use crate::Scene;
use crate::scene::event::Event;

struct Condition<S: Simd> {
    formula: Expression,
    values: Vec<Pack<S>>,
    /// Its value after the last step, and after the one before.
    last: Pack<S>,
    earlier: Pack<S>,
}

pub struct Lookout<S: Simd> {
    m: Packs<S>,
    conditions: Vec<Condition<S>>,
    work: Vec<f64>,
}

impl<S: Simd> Lookout<S> {
    pub fn new(m: Packs<S>, events: &[Event]) -> Self {
        let zero = m.splat(0.0);
        let conditions = events.iter().map(|event| Condition {
            values: vec![zero; event.when.constants().count()],
            formula: event.when.clone(),
            last: zero,
            earlier: zero,
        });
        Self { m, conditions: conditions.collect(), work: Vec::new() }
    }

    pub fn admit(&mut self, lane: usize, scene: &Scene, start: &[f64]) {
        for (condition, event) in self.conditions.iter_mut().zip(scene.events.iter()) {
            condition.values.iter_mut().zip(event.when.constants()).for_each(|(pack, x)| pack.set(lane, x));
            condition.last.set(lane, event.when.evaluate(scene.start_time(), start, &mut self.work));
            // Nothing is known of the bend yet, so the first step is always suspect.
            condition.earlier.set(lane, f64::NAN);
        }
    }

    /// The lanes in which a condition may have touched zero in the step just taken.
    ///
    /// A parabola strays from its chord by an eighth of its second difference. A condition is cleared when
    /// both ends lie on one side of zero, by more than the whole of it.
    #[inline(always)]
    pub fn suspects(&mut self, t: Pack<S>, state: &[Pack<S>]) -> u64 {
        let mut suspects = 0;
        for Condition { formula, values, last, earlier } in &mut self.conditions {
            let now = formula.evaluate_lanes(self.m, t, state, values);
            let margin = self.m.abs((now - *last) - (*last - *earlier)) + self.m.splat(f64::MIN_POSITIVE);
            let is_above = margin.at_most(now) & margin.at_most(*last);
            let is_below = now.at_most(-margin) & last.at_most(-margin);
            suspects |= !(is_above | is_below);
            (*earlier, *last) = (*last, now);
        }
        suspects
    }
}
