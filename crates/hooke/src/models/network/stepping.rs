//! Choosing how a network is stepped, and what all the ways have in common.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::engine::{Grid, Leg, Plain, Settings, Span, Stepper, within};
use hooke_ode::{ErrorKind, Method, Stats};
use hooke_simd::{Scalar, dispatch};

use super::collision::SelfCollision;
use super::forces::Forces;
use super::implicit::ImplicitEuler;
use super::projection::Projection;
use super::wind::Airflow;
use super::{Network, Triple, sheet};
use crate::models::passes::{self, Pass};

const LONGEST_PASS: u64 = 128;
/// Under small steps the wind is worked out this often, and held in between.
const WIND_INTERVAL: f64 = 0.004;
const MOST_STEPS_IN_ONE_WIND: u64 = 8;

pub fn stepper(network: Arc<Network>, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn Stepper + Send> {
    let scheme: Box<dyn Scheme> = match settings.method {
        Method::Pbd | Method::Xpbd => sheet::kernel(hooke_simd::level(), &network, settings)
            .unwrap_or_else(|| Box::new(Projection::new(hooke_simd::level(), network.clone(), settings))),
        Method::ImplicitEuler => Box::new(ImplicitEuler::new(network.clone())),
        _ => {
            let mut smooth =
                Smooth(Plain::new(Forces::new(network.clone()), settings, t, &y[..6 * network.count()]));
            smooth.reset(t, y);
            if !network.has_contact() && network.tear.is_none() {
                return Box::new(smooth);
            }
            Box::new(Interrupted { contacts: Contacts::new(&network), smooth })
        }
    };
    Box::new(Stepping::new(network, scheme, settings, t, y))
}

/// A spring, with a damper, from a particle to the pointer.
#[derive(Clone, Copy)]
pub struct Hand {
    pub particle: usize,
    target: DVec3,
    pub stiffness: f64,
    damping: f64,
    /// Its pull grows no more beyond this distance.
    reach: f64,
}

impl Hand {
    /// Under the network's whole weight it gives by a fortieth of a metre. `most` limits its stiffness.
    fn new(network: &Network, (particle, target): (usize, [f64; 3]), most: f64) -> Option<Self> {
        let mass = *network.masses.get(particle).filter(|_| !network.pinned[particle])?;
        let stiffness = (400.0 * network.masses.iter().sum::<f64>()).min(most);
        Some(Self {
            particle,
            target: target.into(),
            stiffness,
            damping: (stiffness * mass).sqrt(),
            reach: 0.15 * network.extent(),
        })
    }

    pub fn offset(&self, x: DVec3) -> DVec3 {
        (self.target - x).clamp_length_max(self.reach)
    }

    pub fn force(&self, x: DVec3, v: DVec3) -> DVec3 {
        self.stiffness * self.offset(x) - self.damping * v
    }

    /// What it makes of a particle's move in a step, solved implicitly.
    pub fn steer(&self, x: DVec3, step: DVec3, h: f64, inverse_mass: f64) -> DVec3 {
        let pull = self.stiffness * h * h * inverse_mass;
        (step + pull * self.offset(x)) / (1.0 + pull + self.damping * h.abs() * inverse_mass)
    }
}

/// What acts on the particles during a pass, beside gravity and the links.
#[derive(Clone, Copy)]
pub struct Outside<'a> {
    /// Each particle's acceleration by the wind; empty without one.
    pub air: &'a [DVec3],
    pub hand: Option<Hand>,
}

/// A way to take fixed steps.
pub trait Scheme: Send {
    /// Forgets what it has kept from earlier steps.
    fn reset(&mut self, t: f64, state: &[f64]);

    /// Moves the state on by the pass's steps, and returns the evaluations spent.
    fn run(&mut self, pass: &Pass, outside: Outside, state: &mut [f64]) -> Result<u64, ErrorKind>;

    /// Set if it works out the wind and the hand itself, as forces.
    fn as_smooth(&mut self) -> Option<&mut Smooth> {
        None
    }
}

/// Obstacles and self-collision, for the schemes that keep the state as it is.
pub struct Contacts {
    pub inverse_masses: Vec<f64>,
    pub self_collision: Option<SelfCollision>,
}

impl Contacts {
    pub fn new(network: &Network) -> Self {
        Self {
            inverse_masses: network.inverse_masses(),
            self_collision: network.self_collision.then(|| SelfCollision::new(network)),
        }
    }

    pub fn forget(&mut self) {
        self.self_collision.iter_mut().for_each(SelfCollision::forget);
    }

    /// `moves` holds each particle's move in the step, and is left holding its velocity.
    pub fn settle(&mut self, network: &Network, h: f64, x: &mut [Triple], moves: &mut [Triple]) {
        if let Some(self_collision) = &mut self.self_collision {
            self_collision.separate(network, &self.inverse_masses, x, moves);
        }
        dispatch!(hooke_simd::level(), simd => {
            for obstacle in &network.obstacles {
                for ((x, step), &inverse_mass) in x.iter_mut().zip(&mut *moves).zip(&self.inverse_masses) {
                    [*x, *step] = obstacle.repel(Scalar(simd), network.thickness, f64::from(inverse_mass > 0.0), [*x, *step]);
                }
            }
        });
        let rate = 1.0 / h;
        moves.as_flattened_mut().iter_mut().for_each(|step| *step *= rate);
    }
}

pub struct Stepping {
    network: Arc<Network>,
    scheme: Box<dyn Scheme>,
    grid: Grid,
    current: Vec<f64>,
    previous: Vec<f64>,
    flow: Airflow,
    hand: Option<Hand>,
    period: u64,
    bound: f64,
    stats: Stats,
}

impl Stepping {
    pub fn new(
        network: Arc<Network>,
        mut scheme: Box<dyn Scheme>,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let period = match network.wind.is_some() && scheme.as_smooth().is_none() {
            true => ((WIND_INTERVAL / settings.dt) as u64).clamp(1, MOST_STEPS_IN_ONE_WIND),
            false if settings.method.needs_links() => LONGEST_PASS,
            false => 1,
        };
        let (grid, current, previous) =
            (Grid::new(t, settings.direction() * settings.dt), y.to_vec(), y.to_vec());
        let (flow, stats) = Default::default();
        let mut stepping = Self {
            network,
            scheme,
            grid,
            current,
            previous,
            flow,
            hand: None,
            period,
            bound: settings.bound,
            stats,
        };
        stepping.reset(t, y);
        stepping
    }

    fn take(&mut self, pass: &Pass) -> Result<(), ErrorKind> {
        let (t, network) = (pass.batch.time(pass.done), &*self.network);
        if let Some(wind) = network
            .wind
            .filter(|_| pass.first().is_multiple_of(self.period) && self.scheme.as_smooth().is_none())
        {
            wind.blow(
                network,
                t,
                network.parts(&self.current),
                self.period as f64 * pass.batch.dt.abs(),
                &mut self.flow,
            );
        }
        self.previous.copy_from_slice(&self.current);
        match self.scheme.run(
            pass,
            Outside { air: &self.flow.accelerations, hand: self.hand },
            &mut self.previous,
        ) {
            Ok(evaluations) if within(&self.previous, pass.bound) => {
                std::mem::swap(&mut self.current, &mut self.previous);
                self.stats.evaluations += evaluations;
                Ok(())
            }
            outcome => {
                self.scheme.reset(t, &self.current);
                Err(outcome.err().unwrap_or(ErrorKind::Diverged))
            }
        }
    }
}

impl Stepper for Stepping {
    fn dimension(&self) -> usize {
        self.current.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.current.copy_from_slice(y);
        self.network.tidy(&mut self.current);
        self.grid.reset(t);
        self.scheme.reset(t, &self.current);
    }

    fn advance(&mut self, mut leg: Leg) -> Result<(), ErrorKind> {
        while let Some(batch) = self.grid.plan(leg) {
            let mut outcome = Ok(());
            let done = passes::run(batch, leg, self.period, self.bound, |pass| {
                outcome = self.take(pass);
                outcome.is_ok()
            });
            self.grid.commit(&batch, done, &mut leg);
            self.stats.steps += done;
            outcome?;
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.grid.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        match self.span() {
            span if t == span.end => out.copy_from_slice(&self.current),
            span => passes::blend(&self.previous, &self.current, (t - span.start) / span.length(), out),
        }
        self.network.tidy(out);
    }

    fn stats(&self) -> Stats {
        self.stats
    }

    fn hold(&mut self, grip: Option<(usize, [f64; 3])>) -> bool {
        self.hand = grip.and_then(|grip| Hand::new(&self.network, grip, f64::INFINITY));
        self.scheme.as_smooth().map_or(self.hand.is_some(), |smooth| smooth.hold(grip))
    }
}

/// Forces alone, under any method that integrates them.
pub struct Smooth(Plain<Forces>);

impl Stepper for Smooth {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        let (mut motion, broken) = (y[..self.dimension()].to_vec(), &y[self.dimension()..]);
        self.0.system.network.tidy(&mut motion);
        broken.clone_into(&mut self.0.system.broken);
        self.0.reset(t, &motion);
    }

    fn advance(&mut self, leg: Leg) -> Result<(), ErrorKind> {
        self.0.advance(leg)
    }

    fn span(&self) -> Span {
        self.0.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        self.0.read(t, out);
        self.0.system.network.tidy(out);
    }

    fn stats(&self) -> Stats {
        self.0.stats()
    }

    /// No stiffer than a link, lest the step that holds the links should not hold the hand.
    fn hold(&mut self, grip: Option<(usize, [f64; 3])>) -> bool {
        let network = &self.0.system.network;
        let stiffest =
            network.links.iter().map(|link| link.stiffness / 2.0).reduce(f64::max).unwrap_or(f64::INFINITY);
        self.0.system.hand = grip.and_then(|grip| Hand::new(network, grip, stiffest));
        self.0.system.hand.is_some()
    }
}

/// A method that integrates forces, started afresh after each step with contact, and after each tear.
struct Interrupted {
    smooth: Smooth,
    contacts: Contacts,
}

impl Scheme for Interrupted {
    fn reset(&mut self, t: f64, state: &[f64]) {
        self.smooth.reset(t, state);
        self.contacts.forget();
    }

    fn run(&mut self, pass: &Pass, _outside: Outside, state: &mut [f64]) -> Result<u64, ErrorKind> {
        let (network, h, spent) =
            (self.smooth.0.system.network.clone(), pass.batch.dt, self.smooth.stats().evaluations);
        let end = pass.batch.time(pass.done + 1);
        self.smooth.advance(Leg { until: end, end, max_steps: 1 })?;
        self.smooth.read(end, &mut state[..6 * network.count()]);
        let (x, v, broken) = network.parts_mut(state);
        if network.has_contact() {
            v.as_flattened_mut().iter_mut().for_each(|v| *v *= h);
            self.contacts.settle(&network, h, x, v);
        }
        if network.break_links(x, broken) || network.has_contact() {
            self.smooth.reset(end, state);
        }
        Ok(self.smooth.stats().evaluations - spent)
    }

    fn as_smooth(&mut self) -> Option<&mut Smooth> {
        Some(&mut self.smooth)
    }
}
