//! Picking out the steps in which a lane's event may fire, for the event detector to take again.

use hooke_expr::{Bounds, Expression, Interval};
use hooke_ode::engine::clears_zero;
use hooke_simd::{Arithmetic, Mask, Simd, lanes_in};

use super::{Member, Pack, Packs, write_lane};

struct LaneCondition<S: Simd> {
    formula: Expression,
    values: Vec<Pack<S>>,
    /// Its value after the last step, and after the one before. Where it has more than one kink,
    /// which its own values can show, these are of all its operations.
    past: Vec<[Pack<S>; 2]>,
}

pub struct EventScreen<S: Simd> {
    m: Packs<S>,
    conditions: Vec<LaneCondition<S>>,
    work: Vec<f64>,
    bounds: Vec<Bounds>,
}

impl<S: Simd> EventScreen<S> {
    pub fn new(m: Packs<S>, formulas: &[&Expression]) -> Self {
        let zero = m.splat(0.0);
        let conditions = formulas.iter().map(|&formula| {
            let count = formula.constants().count();
            LaneCondition {
                values: vec![zero; count],
                formula: formula.clone(),
                past: vec![
                    [zero; 2];
                    if formula.has_one_kink_at_most() {
                        1
                    } else {
                        count
                    }
                ],
            }
        });
        Self {
            m,
            conditions: conditions.collect(),
            work: Vec::new(),
            bounds: Vec::new(),
        }
    }

    pub fn admit(&mut self, lane: usize, member: &Member) {
        for (condition, formula) in self.conditions.iter_mut().zip(&member.conditions) {
            write_lane(lane, &mut condition.values, formula.constants());
            formula.evaluate(member.span.start, member.start, &mut self.work);
            for ([last, earlier], &value) in
                condition.past.iter_mut().rev().zip(self.work.iter().rev())
            {
                last.set(lane, value);
                // Nothing is known of the bend yet, so the first step is always suspect.
                earlier.set(lane, f64::NAN);
            }
        }
    }

    /// The lanes in which a condition may have touched zero in the step just taken.
    ///
    /// A parabola strays from its chord by an eighth of its second difference. A condition is
    /// cleared when both ends lie on one side of zero, by more than the whole of it.
    #[inline(always)]
    pub fn suspects(&mut self, t: Pack<S>, state: &[Pack<S>]) -> Mask {
        let mut suspects = 0;
        for condition in &mut self.conditions {
            let LaneCondition {
                formula,
                values,
                past,
            } = condition;
            let now = formula.evaluate_lanes(self.m, t, state, values);
            let [last, earlier] = past[past.len() - 1];
            let margin =
                self.m.abs((now - last) - (last - earlier)) + self.m.splat(f64::MIN_POSITIVE);
            let cleared = clears_zero(self.m, [last, now], margin);
            suspects |= !cleared;
            if past.len() > 1 {
                suspects |= condition.rough_lanes(cleared, &mut self.bounds);
            }
            let first = condition.values.len() - condition.past.len();
            for (past, &now) in condition.past.iter_mut().zip(&condition.values[first..]) {
                *past = [now, past[0]];
            }
        }
        suspects
    }
}

impl<S: Simd> LaneCondition<S> {
    /// Those of these lanes in which it may have reached zero by a way that its ends do not show.
    #[inline(never)]
    fn rough_lanes(&self, lanes: Mask, work: &mut Vec<Bounds>) -> Mask {
        let is_rough = |&lane: &usize| {
            let sampled = |place: usize| {
                let [last, earlier] = self.past[place].each_ref().map(|pack| pack.get(lane));
                let now = self.values[place].get(lane);
                Interval::around([last, now]).widened(((now - last) - (last - earlier)).abs())
            };
            let bounds = self.formula.enclose(sampled, work);
            !bounds.is_smooth && bounds.range.has_zero()
        };
        lanes_in(lanes).filter(is_rough).map(|lane| 1 << lane).sum()
    }
}
