//! A network under a method that integrates forces.

use std::sync::Arc;

use hooke_ode::engine::{
    Interpolant, Settings, Span, StepRequest, Stepper, StepperState, SystemStepper,
};
use hooke_ode::{ErrorKind, Stats};

use super::contact::Contacts;
use super::forces::NetworkForces;
use super::grab::PointerGrab;
use super::scheme::{External, Scheme};
use super::{Network, Triple, rigid_contact};
use crate::constrained::ActiveSet;
use crate::passes::Pass;
use crate::picture::Point;
use crate::stepper::{ModelStepper, Pullable};

/// Forces alone, under any method that integrates them.
pub struct Smooth(SystemStepper<NetworkForces>);

impl Smooth {
    pub fn new(network: Arc<Network>, settings: &Settings, t: f64, y: &[f64]) -> Self {
        let motion = &y[..6 * network.count()];
        let mut smooth = Self(SystemStepper::new(
            NetworkForces::new(network, settings.method),
            settings,
            t,
            motion,
        ));
        smooth.reset(t, y);
        smooth
    }
}

impl Stepper for Smooth {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        let (mut motion, broken) = (y[..self.dimension()].to_vec(), &y[self.dimension()..]);
        self.0.system.network.tidy(t, &mut motion);
        broken.clone_into(&mut self.0.system.broken);
        // The first step reports links that cannot be brought to their lengths.
        _ = self.0.system.project(&mut motion, false);
        self.0.reset(t, &motion);
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        self.0.advance(request)
    }

    fn span(&self) -> Span {
        self.0.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        self.0.read(t, out);
        if t != self.span().end {
            _ = self.0.system.project(out, true);
        }
        self.0.system.network.tidy(t, out);
    }

    fn stats(&self) -> Stats {
        self.0.stats()
    }

    fn save(&self) -> StepperState {
        let active = self
            .0
            .system
            .rigid
            .as_ref()
            .map(|rigid| rigid.borrow().1.clone());
        StepperState::new((self.0.save(), active))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (inner, active) = &saved.get::<(StepperState, Option<ActiveSet>)>();
        if let Some((rigid, active)) = self.0.system.rigid.as_mut().zip(active.as_ref()) {
            rigid.get_mut().1.clone_from(active);
        }
        self.0.restore(inner);
    }
}

impl ModelStepper for Smooth {
    fn as_pullable(&mut self) -> Option<&mut dyn Pullable> {
        Some(self)
    }

    fn polynomial(&mut self) -> Option<&Interpolant> {
        self.0.system.rigid.is_none().then(|| self.0.interpolant())
    }
}

impl Pullable for Smooth {
    /// No stiffer than a link, so that a step that is stable for the links is stable for it.
    fn pull(&mut self, grab: Option<(usize, Point)>) {
        let network = &self.0.system.network;
        let stiffest = network
            .links
            .iter()
            .map(|link| link.stiffness / 2.0)
            .reduce(f64::max)
            .unwrap_or(f64::INFINITY);
        self.0.system.grab = grab.and_then(|grab| PointerGrab::new(network, grab, stiffest));
    }
}

/// A method that integrates forces, started afresh after each step with a touch or a tear.
pub struct Interrupted {
    smooth: Smooth,
    contacts: Contacts,
    /// Working space.
    places: Vec<Triple>,
    moves: Vec<Triple>,
}

impl Interrupted {
    pub fn new(smooth: Smooth) -> Self {
        let network = &smooth.0.system.network;
        Self {
            contacts: Contacts::new(network.clone(), network.self_collision == Some(true)),
            smooth,
            places: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// `moves` holds the places at the step's start. Returns whether anything touched.
    fn keep_out(
        &mut self,
        network: &Network,
        h: f64,
        x: &mut [Triple],
        v: &mut [Triple],
        broken: &[f64],
    ) -> Result<bool, ErrorKind> {
        let is_inside = |own: usize| {
            network.is_free(own)
                && self
                    .contacts
                    .solids
                    .iter()
                    .any(|solid| solid.touches(x[own]))
        };
        let (touches, rigid) = (
            (0..x.len()).any(is_inside),
            self.smooth.0.system.rigid.as_mut(),
        );
        let is_rigid = rigid.is_some();
        if let Some((links, rigid)) = network.rigid_links().zip(rigid).filter(|_| touches) {
            let (solver, active) = rigid.get_mut();
            links.write_geometry(
                network,
                x.as_flattened(),
                v.as_flattened(),
                &mut solver.terms,
            );
            rigid_contact::push_out(network, (solver, active), &self.moves, x, v);
        }
        // A particle's move is not its last velocity times the step. Friction must hold back each
        // of them, or one that should stick would creep.
        let moves = self.moves.as_flattened_mut().iter_mut();
        moves
            .zip(x.as_flattened())
            .for_each(|(before, x)| *before = x - *before);
        let scale = |v: &mut [Triple], factor: f64| {
            v.as_flattened_mut().iter_mut().for_each(|v| *v *= factor)
        };
        if touches && !is_rigid {
            x.clone_into(&mut self.places);
            self.contacts.repel(x, &mut self.moves);
            scale(v, h);
            self.contacts.repel(&mut self.places, v);
            scale(v, 1.0 / h);
        }
        self.contacts.push_apart(x, broken)?;
        if self.contacts.pushed().next().is_none() {
            return Ok(touches);
        }
        scale(v, h);
        self.contacts.stop(v);
        scale(v, 1.0 / h);
        Ok(true)
    }
}

impl Scheme for Interrupted {
    fn reset(&mut self, t: f64, state: &[f64]) {
        self.smooth.reset(t, state);
        self.contacts.reset(t, state);
    }

    fn run(
        &mut self,
        pass: &Pass,
        _external: External,
        state: &mut [f64],
    ) -> Result<u64, ErrorKind> {
        let (network, h, spent) = (
            self.smooth.0.system.network.clone(),
            pass.batch.dt,
            self.smooth.stats().evaluations,
        );
        let end = pass.batch.time(pass.done + 1);
        self.smooth.advance(StepRequest {
            until: end,
            end,
            max_steps: 1,
        })?;
        self.moves.clear();
        self.moves.extend_from_slice(network.parts(state).x);
        self.smooth.read(end, &mut state[..6 * network.count()]);
        self.contacts.begin([pass.batch.time(pass.done), end], h);
        let (x, v, broken) = network.parts_mut(state);
        let touches = self.keep_out(&network, h, x, v, broken)?;
        if network.break_links(x, broken) || touches {
            self.smooth.reset(end, state);
            self.smooth.read(end, &mut state[..6 * network.count()]);
        }
        Ok(self.smooth.stats().evaluations - spent)
    }

    fn read(&mut self, t: f64, out: &mut [f64]) -> bool {
        let is_unbroken = self.smooth.span().length() != 0.0;
        if is_unbroken {
            let (motion, broken) = out.split_at_mut(self.smooth.dimension());
            self.smooth.read(t, motion);
            broken.copy_from_slice(&self.smooth.0.system.broken);
        }
        is_unbroken
    }

    fn save(&self) -> StepperState {
        StepperState::new((self.smooth.save(), self.contacts.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (smooth, contacts) = &saved.get();
        self.smooth.restore(smooth);
        self.contacts.restore(contacts);
    }

    fn has_own_forces(&self) -> bool {
        true
    }

    fn pull(&mut self, grab: Option<(usize, Point)>) {
        self.smooth.pull(grab);
    }
}
