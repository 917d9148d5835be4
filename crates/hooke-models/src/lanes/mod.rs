//! Stepping the members of an ensemble together, one to a SIMD lane.
//!
//! Each lane keeps its own clock and step, and has the bits of its member's own run. Lanes do only
//! the ordinary steps: whatever else happens is reported, and left to a single run.
//!
//! The methods are compiled once for each instruction set, and reach the equations through
//! `Forces`.

// Indexed loops keep closures, which would lose the instruction set, out of the vector code.
#![allow(clippy::needless_range_loop)]

mod adaptive;
mod atol;
mod clocks;
mod fixed;
mod forces;
mod meters;
mod pace;
mod rk4;
mod screen;
mod taylor;

use hooke_expr::Expression;
use hooke_ode::Method;
use hooke_ode::engine::{Algorithm, Settings, Span};
use hooke_simd::{Lanes, Level, Mask, Simd, Vector, match_level};

use self::forces::{Forces, Packed};
use crate::equations::Equations;
use crate::expansion::Expansion;
use crate::meter::{Reading, Request};

/// Independent vectors fill the wait for each other's results: a multiply-add takes four cycles.
const VECTORS: usize = 4;
type Pack<S> = Lanes<S, VECTORS>;
type Packs<S> = Vector<S, VECTORS>;

/// A step of all lanes takes about as long as so many of a single run: it was measured as 3 to 10,
/// by the model.
pub const PACK_COST: f64 = 6.0;

/// A model's equations with their numbers, where they can run in lanes.
pub trait Vectorized: Send + Sync {
    fn parameters(&self) -> &[f64];

    fn damping(&self) -> f64;

    /// For a state of this length. None if it is too large.
    fn expansion(&self, dimension: usize) -> Option<&Expansion>;

    /// The parameters of that.
    fn expansion_parameters(&self) -> Vec<f64>;

    /// What tells its equations from others of its kind of model. Only members that agree in it can
    /// share lanes.
    fn form(&self) -> usize {
        0
    }

    fn serves(&self, _method: Method) -> bool {
        true
    }

    /// Whether lanes can serve this run of it.
    fn admits(&self, _member: &Member) -> bool {
        true
    }

    /// For members that have the pattern's form, size, method, conditions and requests. The method must be
    /// explicit and not `taylor`, and an adaptive one takes no conditions.
    fn lane_stepper(&self, level: Level, pattern: &Member) -> Box<dyn LaneStepper + '_>;
}

/// None if lanes cannot serve the pattern.
pub fn lane_stepper<'a>(level: Level, pattern: &Member<'a>) -> Option<Box<dyn LaneStepper + 'a>> {
    if !pattern.equations.serves(pattern.settings.method) {
        return None;
    } else if !pattern.settings.method.needs_formulas() {
        return Some(pattern.equations.lane_stepper(level, pattern));
    }
    let expansion = pattern.equations.expansion(pattern.start.len())?;
    let kernel = expansion.kernel(pattern.settings.taylor_order())?;
    match_level!(level, |simd| taylor::stepper(
        (level, simd),
        kernel,
        pattern
    ))
}

/// What a lane needs to know of a member.
pub struct Member<'a> {
    pub equations: &'a dyn Vectorized,
    pub settings: &'a Settings,
    /// Of the whole run.
    pub span: Span,
    pub start: &'a [f64],
    /// Of its events.
    pub conditions: Vec<&'a Expression>,
    /// Of its measures. They read only the time and the state.
    pub requests: &'a [Request],
}

pub trait LaneStepper {
    fn lanes(&self) -> usize;

    /// Starts a member in a vacant lane. Returns false if it has no step to take there.
    fn admit(&mut self, lane: usize, member: &Member) -> bool;

    fn vacate(&mut self, lane: usize);

    /// Steps until some lane needs attention, or for a few hundred steps.
    fn advance(&mut self) -> Report;

    fn read(&self, lane: usize) -> Vec<f64>;

    /// One for each request, once the member has ended: at the time `end`, within the last step.
    fn readings(&mut self, lane: usize, end: f64) -> Vec<Reading>;
}

/// The lanes that need attention. Those that have finished or given up must be vacated before the
/// next advance.
#[derive(Default)]
pub struct Report {
    pub finished: Mask,
    /// Their members break down, crawl or come near something narrow, and are to be run singly.
    pub given_up: Mask,
    pub suspects: Vec<Suspect>,
}

/// A lane's last step, in which a condition may have touched zero.
pub struct Suspect {
    pub lane: usize,
    pub step: Span,
    pub before: Vec<f64>,
}

pub fn stepper<'a, E: Equations + 'a>(
    level: Level,
    equations: E,
    pattern: &Member,
) -> Box<dyn LaneStepper + 'a> {
    match_level!(level, |simd| with_forces(
        simd,
        Box::new(Packed::new((level, simd), equations, pattern)),
        pattern
    ))
}

fn with_forces<'a, S: Simd>(
    simd: S,
    forces: Box<dyn Forces<S> + 'a>,
    pattern: &Member,
) -> Box<dyn LaneStepper + 'a> {
    match Algorithm::of(pattern.settings.method) {
        Algorithm::Embedded(pair) => Box::new(adaptive::AdaptiveLanes::new(
            Vector(simd),
            forces,
            pair,
            pattern,
        )),
        _ => Box::new(fixed::FixedLanes::new(Vector(simd), forces, pattern)),
    }
}

fn read_lane<S: Simd>(lane: usize, packs: &[Pack<S>]) -> impl Iterator<Item = f64> {
    packs.iter().map(move |pack| pack.get(lane))
}

fn write_lane<S: Simd>(lane: usize, packs: &mut [Pack<S>], numbers: impl IntoIterator<Item = f64>) {
    packs
        .iter_mut()
        .zip(numbers)
        .for_each(|(pack, x)| pack.set(lane, x));
}
