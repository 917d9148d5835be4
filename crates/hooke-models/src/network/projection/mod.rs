//! PBD and XPBD on any network: move every particle freely, then correct the links one after
//! another.
//!
//! With C a link's excess length, w its ends' inverse masses summed and K = stiffness·h², XPBD
//! changes the link's impulse λ by −(K·C + λ)/(K·w + 1) (Macklin, Müller and Chentanez, 2016). PBD
//! (Müller and others, 2007) is the same with λ forgotten, so that more passes make a link stiffer.
//!
//! The dampers act afterwards, in the same way, with damping·h for K and the link's stretching in
//! the step for C. Until all the other corrections are made, a network at rest seems to stretch,
//! and a damper among them would carry a share of the load.

mod links;

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::engine::{Settings, StepperState};
use hooke_ode::{ErrorKind, Method};
use hooke_simd::{Level, Scalar, Simd, dispatch};

use self::links::Links;
use super::contact::{Contacts, Placed};
use super::order::{Order, each_block};
use super::scheme::{External, Scheme};
use super::tethers::{Tether, limit_to_tethers};
use super::triple::Padded;
use super::{Link, Network, Triple, decay};
use crate::passes::Pass;

pub struct Projection {
    level: Level,
    network: Arc<Network>,
    order: Arc<Order>,
    phases: Vec<Vec<Links>>,
    iterations: u32,
    keeps_impulses: bool,
    /// Whether each pass goes backward first.
    is_symmetric: bool,
    /// The step that the factors are for.
    step: f64,
    contacts: Contacts,
    /// By slots: the places; and the velocities between steps, or within one the last places and
    /// then the moves.
    x: Vec<Padded>,
    other: Vec<Padded>,
    inverse_masses: Vec<f64>,
    /// By slots, or empty.
    tethers: Vec<[Tether; 2]>,
    /// The places of the pins that the tethers number.
    pins: Vec<DVec3>,
}

/// The factors of C and of λ in the change of a spring's impulse.
///
/// `drag` weakens it as it does gravity, so that it does not shift the state of rest.
pub fn factors(stiffness: f64, drag: f64, inverse_mass: f64, h: f64) -> [f64; 2] {
    let spring = stiffness * h * h * decay(drag * h);
    match (inverse_mass > 0.0, stiffness.is_finite()) {
        (false, _) => [0.0; 2],
        (true, false) => [1.0 / inverse_mass, 0.0],
        (true, true) => [spring, 1.0].map(|factor| factor / (spring * inverse_mass + 1.0)),
    }
}

/// The same for a damper. A rigid link has none.
fn damper_factors(link: &Link, inverse_mass: f64, h: f64) -> [f64; 2] {
    if inverse_mass == 0.0 || link.stiffness.is_infinite() {
        return [0.0; 2];
    }
    let kept = decay(link.damping * h * inverse_mass);
    [(1.0 - kept) / inverse_mass, kept]
}

/// What the particles' own work in a step reads.
#[derive(Clone, Copy)]
struct Step<'a> {
    network: &'a Network,
    order: &'a Order,
    inverse_masses: &'a [f64],
    h: f64,
    external: External<'a>,
    solids: &'a [Placed],
}

impl Step<'_> {
    /// Moves the particles from this slot on as if they had no links.
    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, first: usize, x: &mut [Padded], other: &mut [Padded]) {
        let (h, fall) = (self.h, Padded::from(DVec3::NEG_Y * self.network.gravity));
        let flight = h * decay(self.network.damping * h);
        for (v, &particle) in other
            .iter_mut()
            .zip(&self.order.particles[first..])
            .take(self.external.air.len())
        {
            v.set(v.get() + h * self.external.air[particle as usize]);
        }
        for ((x, v), &inverse_mass) in x
            .iter_mut()
            .zip(&mut *other)
            .zip(&self.inverse_masses[first..])
        {
            let step = (v.load(simd) + fall.load(simd) * h)
                * if inverse_mass > 0.0 { flight } else { 0.0 };
            *v = *x;
            x.store(x.load(simd) + step);
        }
        let own = |particle: usize| {
            let slot = (self.order.slots[particle] as usize).checked_sub(first);
            slot.filter(|&slot| slot < other.len())
        };
        if let Some((grab, slot)) = self
            .external
            .grab
            .and_then(|grab| Some((grab, own(grab.particle)?)))
        {
            let (before, after) = (other[slot].get(), x[slot].get());
            x[slot].set(
                before + grab.steer(before, after - before, h, self.inverse_masses[first + slot]),
            );
        }
    }

    /// Keeps them out of the convex solids, and multiplies their moves.
    #[inline(always)]
    fn repel<S: Simd>(
        &self,
        simd: S,
        first: usize,
        x: &mut [Padded],
        moves: &mut [Padded],
        factor: f64,
    ) {
        for solid in self.solids {
            let all = x
                .iter_mut()
                .zip(&mut *moves)
                .zip(&self.inverse_masses[first..]);
            for ((x, step), _) in all.filter(|own| *own.1 > 0.0) {
                let both = solid.repel(Scalar(simd), 1.0, [x.get().into(), step.get().into()]);
                x.set(both[0].into());
                step.set(both[1].into());
            }
        }
        for step in moves {
            step.store(step.load(simd) * factor);
        }
    }
}

/// Does the work on each block of a phase, in code for the instruction set.
macro_rules! on_blocks {
    ($own:ident, $phase:expr, |$simd:ident, $links:ident, $x:ident, $other:ident| $work:expr) => {{
        let (level, size) = ($own.level, |links: &Links| {
            (links.slots.clone(), links.count())
        });
        let blocks = &mut $own.phases[$phase];
        each_block(
            blocks,
            size,
            &mut $own.x,
            &mut $own.other,
            |$links, $x, $other| dispatch!(level, |$simd| $work),
        );
    }};
}

impl Projection {
    pub fn new(level: Level, network: Arc<Network>, settings: &Settings) -> Self {
        let order = network.order().clone();
        Self::in_order(level, network, settings, order)
    }

    pub fn in_order(
        level: Level,
        network: Arc<Network>,
        settings: &Settings,
        order: Arc<Order>,
    ) -> Self {
        let is_symmetric = network.may_flutter();
        let has_details = is_symmetric
            || settings.iterations > 1
            || network.has_damped_links()
            || network.tear.is_some();
        let links = |block| Links::new(&network, block, &order.slots, has_details);
        let particles = order.particles.iter().map(|&own| own as usize);
        let x = vec![Padded::default(); network.count()];
        Self {
            level,
            phases: (order.phases.iter())
                .map(|phase| phase.iter().map(links).collect())
                .collect(),
            iterations: settings.iterations,
            keeps_impulses: settings.method == Method::Xpbd,
            is_symmetric,
            step: f64::NAN,
            contacts: Contacts::new(network.clone(), network.touches_itself(settings.method)),
            inverse_masses: particles
                .clone()
                .map(|own| network.inverse_mass(own))
                .collect(),
            other: x.clone(),
            x,
            tethers: particles
                .filter_map(|own| network.tethers().of.get(own).copied())
                .collect(),
            pins: Vec::new(),
            order,
            network,
        }
    }

    /// Takes the particles to the end of a step, as if their triangles touched nothing.
    fn step(&mut self, end: f64, h: f64, external: External) {
        let step = Step {
            network: &self.network,
            order: &self.order,
            inverse_masses: &self.inverse_masses,
            h,
            external,
            solids: &self.contacts.solids,
        };
        on_blocks!(self, 0, |simd, links, x, other| step.advance(
            simd,
            links.slots.start,
            x,
            other
        ));
        let slot = |particle: usize| self.order.slots[particle] as usize;
        (self.network.scripted(end))
            .for_each(|(particle, place)| self.x[slot(particle)].set(place));
        let (kept, last) = (f64::from(self.keeps_impulses), self.iterations - 1);
        let (phases, tears) = (self.phases.len(), self.network.tear.is_some());
        let sweeps = self.iterations << u32::from(self.is_symmetric);
        for (sweep, turn) in (0..sweeps).flat_map(|sweep| (0..phases).map(move |own| (sweep, own)))
        {
            let is_backward = self.is_symmetric && sweep % 2 == 0;
            let phase = if is_backward { phases - 1 - turn } else { turn };
            on_blocks!(self, phase, |simd, links, x, _other| {
                links.correct(simd, x, [sweep == 0, is_backward], kept);
                if tears && sweep == sweeps - 1 {
                    links.tear(simd);
                }
            });
        }
        self.pins.clear();
        (self.pins).extend(
            self.network
                .tethers()
                .pins
                .iter()
                .map(|&own| self.x[slot(own as usize)].get()),
        );
        let (tethers, pins, is_damped) =
            (&self.tethers, &self.pins, self.network.has_damped_links());
        on_blocks!(self, 0, |simd, links, x, other| {
            for (x, two) in x
                .iter_mut()
                .zip(tethers.get(links.slots.clone()).unwrap_or_default())
            {
                let with_pin = |own: Tether| pins[own.pin as usize].extend(own.length).to_array();
                let two = [with_pin(two[0]), with_pin(two[1])];
                x.set(limit_to_tethers(Scalar(simd), x.get().into(), two).into());
            }
            for (x, before) in x.iter().zip(&mut *other) {
                before.store(x.load(simd) - before.load(simd));
            }
            step.repel(
                simd,
                links.slots.start,
                x,
                other,
                if is_damped { 1.0 } else { 1.0 / h },
            );
        });
        if is_damped {
            for (pass, phase) in (0..=last).flat_map(|pass| (0..phases).map(move |own| (pass, own)))
            {
                on_blocks!(self, phase, |simd, links, x, moves| links.damp(
                    simd,
                    x,
                    moves,
                    pass == 0
                ));
            }
            on_blocks!(self, 0, |simd, links, x, moves| step.repel(
                simd,
                links.slots.start,
                x,
                moves,
                1.0 / h
            ));
        }
    }
}

impl Scheme for Projection {
    fn reset(&mut self, t: f64, state: &[f64]) {
        self.step = f64::NAN;
        self.contacts.reset(t, state);
    }

    fn save(&self) -> StepperState {
        self.contacts.save()
    }

    fn restore(&mut self, saved: &StepperState) {
        self.contacts.restore(saved);
    }

    fn run(
        &mut self,
        pass: &Pass,
        external: External,
        state: &mut [f64],
    ) -> Result<u64, ErrorKind> {
        let (h, (x, v, broken)) = (pass.batch.dt, self.network.parts_mut(state));
        if std::mem::replace(&mut self.step, h) != h {
            (self.phases.iter_mut().flatten())
                .for_each(|own| own.set_step(&self.network, h, broken));
        }
        let slots = self.order.clone();
        let slots = || slots.slots.iter().map(|&own| own as usize);
        for (own, given) in [(&mut self.x, &*x), (&mut self.other, &*v)] {
            slots()
                .zip(given)
                .for_each(|(slot, &value)| own[slot] = DVec3::from(value).into());
        }
        for times in pass.steps() {
            self.contacts.begin(times, h);
            self.step(times[1], h, external);
            let write = |places: &mut [DVec3]| {
                places
                    .iter_mut()
                    .zip(slots())
                    .for_each(|(out, slot)| *out = self.x[slot].get());
            };
            self.contacts.resolve(broken, write)?;
            for (particle, place, step) in self.contacts.pushed() {
                let slot = self.order.slots[particle] as usize;
                (self.x[slot], self.other[slot]) = (place.into(), (step * (1.0 / h)).into());
            }
            let torn = self
                .phases
                .iter_mut()
                .flatten()
                .flat_map(|own| own.torn.drain(..));
            torn.for_each(|link| broken[link as usize] = 1.0);
        }
        let write = |own: &[Padded], out: &mut [Triple]| {
            slots()
                .zip(out)
                .for_each(|(slot, out)| *out = own[slot].get().into());
        };
        write(&self.x, x);
        write(&self.other, v);
        Ok(pass.steps as u64 * u64::from(self.iterations))
    }
}
