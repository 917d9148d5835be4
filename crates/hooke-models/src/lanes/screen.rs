//! Picking out the steps in which a lane's event may fire, for the event detector to take again.

use hooke_expr::Expression;
use hooke_ode::engine::clears_zero;
use hooke_simd::{Mask, Math, Simd};

use super::{Member, Pack, Packs, write_lane};

struct LaneCondition<S: Simd> {
    formula: Expression,
    values: Vec<Pack<S>>,
    /// Its value after the last step, and after the one before.
    last: Pack<S>,
    earlier: Pack<S>,
}

pub struct EventScreen<S: Simd> {
    m: Packs<S>,
    conditions: Vec<LaneCondition<S>>,
    work: Vec<f64>,
}

impl<S: Simd> EventScreen<S> {
    pub fn new(m: Packs<S>, formulas: &[&Expression]) -> Self {
        let zero = m.splat(0.0);
        let conditions = formulas.iter().map(|&formula| LaneCondition {
            values: vec![zero; formula.constants().count()],
            formula: formula.clone(),
            last: zero,
            earlier: zero,
        });
        Self {
            m,
            conditions: conditions.collect(),
            work: Vec::new(),
        }
    }

    pub fn admit(&mut self, lane: usize, member: &Member) {
        for (condition, formula) in self.conditions.iter_mut().zip(&member.conditions) {
            write_lane(lane, &mut condition.values, formula.constants());
            condition.last.set(
                lane,
                formula.evaluate(member.span.start, member.start, &mut self.work),
            );
            // Nothing is known of the bend yet, so the first step is always suspect.
            condition.earlier.set(lane, f64::NAN);
        }
    }

    /// The lanes in which a condition may have touched zero in the step just taken.
    ///
    /// A parabola strays from its chord by an eighth of its second difference. A condition is
    /// cleared when both ends lie on one side of zero, by more than the whole of it.
    #[inline(always)]
    pub fn suspects(&mut self, t: Pack<S>, state: &[Pack<S>]) -> Mask {
        let mut suspects = 0;
        for LaneCondition {
            formula,
            values,
            last,
            earlier,
        } in &mut self.conditions
        {
            let now = formula.evaluate_lanes(self.m, t, state, values);
            let margin =
                self.m.abs((now - *last) - (*last - *earlier)) + self.m.splat(f64::MIN_POSITIVE);
            suspects |= !clears_zero(self.m, [*last, now], margin);
            (*earlier, *last) = (*last, now);
        }
        suspects
    }
}
