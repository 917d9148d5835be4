//! A step's increments on a plain string, for a unit of each thing that they depend on.

use crate::kinds::string::chain::Chain;
use crate::lattice::formula::{Formula, Increments, MOMENTS};

/// What a step answers to.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Height(usize),
    Velocity(usize),
    /// An end's height at one of the `MOMENTS`.
    Drive {
        side: usize,
        moment: usize,
    },
    Gravity,
}

/// Every bead's increments for a unit of one cause.
pub fn response(formula: Formula, chain: &Chain, h: f64, cause: Cause) -> Increments {
    let beads = 0..chain.beads;
    let unit = |of: fn(usize) -> Cause| {
        beads
            .clone()
            .map(|bead| f64::from(of(bead) == cause))
            .collect::<Vec<_>>()
    };
    let chain = Chain {
        gravity: if cause == Cause::Gravity {
            chain.gravity
        } else {
            0.0
        },
        ..chain.clone()
    };
    let drag: Vec<f64> = beads.clone().map(|bead| chain.drag_rate(bead)).collect();
    formula.increments(
        h,
        [&unit(Cause::Height), &unit(Cause::Velocity)],
        &drag,
        |fraction, y| {
            let is_driving = |at| match cause {
                Cause::Drive { side, moment } => side == at && MOMENTS[moment] == fraction,
                _ => false,
            };
            beads
                .clone()
                .map(|bead| chain.pull(bead, y, [0, 1].map(|side| f64::from(is_driving(side)))))
                .collect()
        },
    )
}
