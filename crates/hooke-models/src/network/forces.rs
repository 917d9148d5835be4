//! A network's equations of motion, for the methods that integrate forces.

use std::cell::RefCell;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use hooke_ode::{Drag, ErrorKind, Jacobian, Method, SecondOrder};

use super::grab::PointerGrab;
use super::rigid::RigidLinks;
use super::wind::Airflow;
use super::{Link, Network, StateView, Triple, add_to};
use crate::FreeBody;
use crate::constrained::{ActiveSet, Level, Solver};

pub struct NetworkForces {
    pub network: Arc<Network>,
    pub broken: Vec<f64>,
    pub grab: Option<PointerGrab>,
    inverse_masses: Vec<f64>,
    flow: RefCell<Airflow>,
    /// Working space: the state, with the particles that follow scripts in their places.
    scripted: RefCell<[Vec<Triple>; 2]>,
    /// For rigid links. Which of them are redundant changes only at the end of a step.
    pub rigid: Option<RefCell<(Solver, ActiveSet)>>,
    method: Method,
}

impl NetworkForces {
    pub fn new(network: Arc<Network>, method: Method) -> Self {
        let solver = |own: &RigidLinks| {
            (
                Solver::new(own.structure.clone()),
                ActiveSet::new(&own.structure),
            )
        };
        Self {
            rigid: network.rigid_links().map(solver).map(RefCell::new),
            method,
            inverse_masses: network.inverse_masses(),
            network,
            broken: Vec::new(),
            grab: None,
            flow: RefCell::default(),
            scripted: RefCell::default(),
        }
    }

    fn state<'a>(
        &'a self,
        t: f64,
        motion: [&'a [f64]; 2],
        scripted: &'a mut [Vec<Triple>; 2],
    ) -> StateView<'a> {
        let [mut x, mut v] = motion.map(|own| own.as_chunks().0);
        if !self.network.moves.is_empty() {
            let [places, velocities] = scripted;
            x.clone_into(places);
            v.clone_into(velocities);
            self.network.follow_scripts(t, places, velocities);
            (x, v) = (places, velocities);
        }
        StateView {
            x,
            v,
            broken: &self.broken,
        }
    }
}

/// The length of a link's span, and its direction. Particles in one spot are pushed apart along y.
#[inline(always)]
pub fn length_and_direction(span: DVec3) -> (f64, DVec3) {
    let length = span.length();
    (
        length,
        if length > 1e-150 {
            span * (1.0 / length)
        } else {
            DVec3::Y
        },
    )
}

impl Link {
    /// On its second end.
    #[inline(always)]
    fn pull(&self, state: StateView) -> DVec3 {
        let (length, along) = length_and_direction(self.span(state.x));
        let drag = if self.damping > 0.0 {
            self.damping * self.span(state.v).dot(along)
        } else {
            0.0
        };
        along * (self.stiffness * (length - self.rest) + drag)
    }
}

impl Network {
    /// Without the rigid links. The many links of a cloth are left in the remainder.
    pub(super) fn forces_on(&self, particle: usize, state: StateView) -> FreeBody {
        let Some(&mass) = self.masses.get(particle).filter(|_| !self.pinned[particle]) else {
            return FreeBody::default();
        };
        let mut body =
            FreeBody::of_mass(mass, self.gravity, self.damping, state.v[particle].into());
        let is_listed = |link: &&Link| link.stiffness.is_finite() && self.triangles.is_empty();
        for link in self.whole_links(state).filter(is_listed) {
            let [first, second] = link.ends.map(|end| f64::from(end as usize == particle));
            body = body.with("spring", (second - first) * link.pull(state));
        }
        let has_others = self.has_rigid_links() && self.rigid_links().is_none();
        let name = match (
            self.triangles.is_empty() && !has_others,
            self.obstacles.is_empty(),
        ) {
            (true, true) => "other forces",
            (true, false) => "contact",
            (false, true) if self.wind.is_none() => "tension",
            (false, _) => "tension and other forces",
        };
        FreeBody {
            remainder: Some((name, mass)),
            ..body
        }
    }
}

impl NetworkForces {
    /// Without the rigid links.
    fn free_acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        let (network, scripted) = (&*self.network, &mut self.scripted.borrow_mut());
        let state = self.state(t, [q, v], scripted);
        out.fill(0.0);
        let out = out.as_chunks_mut().0;
        for link in network
            .whole_links(state)
            .filter(|link| link.stiffness.is_finite())
        {
            let pull = link.pull(state);
            add_to(&mut out[link.ends[0] as usize], -pull);
            add_to(&mut out[link.ends[1] as usize], pull);
        }
        if let Some(grab) = self.grab {
            add_to(
                &mut out[grab.particle],
                grab.force(state.x[grab.particle].into(), state.v[grab.particle].into()),
            );
        }
        for ((out, &v), &inverse_mass) in out.iter_mut().zip(state.v).zip(&self.inverse_masses) {
            let external = DVec3::NEG_Y * network.gravity - network.damping * DVec3::from(v);
            *out = if inverse_mass > 0.0 {
                (DVec3::from(*out) * inverse_mass + external).into()
            } else {
                [0.0; 3]
            };
        }
        if let Some(wind) = network.wind {
            let mut flow = self.flow.borrow_mut();
            wind.accelerate(network, t, state, 0.0, &mut flow);
            out.iter_mut()
                .zip(&flow.accelerations)
                .for_each(|(out, &air)| add_to(out, air));
        }
    }

    fn write_terms(&self, links: &RigidLinks, t: f64, [q, v]: [&[f64]; 2], terms: &mut [f64]) {
        links.write_geometry(&self.network, q, v, terms);
        let terms = links.structure.terms_mut(terms);
        self.free_acceleration(t, q, v, terms.forces);
        terms
            .forces
            .iter_mut()
            .zip(terms.masses)
            .for_each(|(force, mass)| *force *= *mass);
    }

    /// The accelerations, and then the rigid links' multipliers if there is room.
    pub fn respond(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        let Some((links, rigid)) = self.network.rigid_links().zip(self.rigid.as_ref()) else {
            return self.free_acceleration(t, q, v, out);
        };
        let (solver, active) = &mut *rigid.borrow_mut();
        self.write_terms(links, t, [q, v], &mut solver.terms);
        solver.respond(active, Level::Acceleration, out);
    }

    /// Brings the rigid links to their lengths: from near them, or else from any state.
    pub fn project(&self, y: &mut [f64], is_near: bool) -> Result<(), ErrorKind> {
        let Some((links, rigid)) = self.network.rigid_links().zip(self.rigid.as_ref()) else {
            return Ok(());
        };
        let ((solver, active), evaluate) = (
            &mut *rigid.borrow_mut(),
            &mut links.evaluator(&self.network),
        );
        let outcome = match is_near {
            true => solver.project(evaluate, active, 0.0, y),
            false => solver
                .project_from_afar(evaluate, 0.0, y)
                .map(|found| *active = found),
        };
        outcome.map_err(|_| ErrorKind::NoConvergence)
    }
}

impl SecondOrder for NetworkForces {
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.respond(t, q, v, &mut out[..q.len()]);
    }

    fn return_both_to_constraints(&self, _t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        self.project(y, true)?;
        if let Some(rigid) = &self.rigid {
            let (solver, active) = &mut *rigid.borrow_mut();
            if active.is_redundant.contains(&true) {
                solver.find_redundant(active, Level::Velocity);
            }
        }
        Ok(())
    }

    fn noise(&self, y: &[f64], _rtol: f64) -> Vec<f64> {
        self.rigid
            .as_ref()
            .map_or_else(Vec::new, |rigid| rigid.borrow().0.noise(y, &[], 0.0))
    }

    fn visit_independence(&self, visit: &mut dyn FnMut(usize, f64)) {
        self.rigid
            .iter()
            .for_each(|rigid| rigid.borrow().0.visit_independence(visit));
    }

    fn take_constrained_step(
        &self,
        t: f64,
        h: f64,
        y: &mut [f64],
    ) -> Option<Result<u64, ErrorKind>> {
        let network = &*self.network;
        let is_undamped =
            network.damping == 0.0 && !network.has_damped_links() && self.grab.is_none();
        let (links, rigid) = network
            .rigid_links()
            .zip(self.rigid.as_ref())
            .filter(|_| is_undamped)?;
        let (solver, active) = &mut *rigid.borrow_mut();
        let evaluate =
            &mut |t, q: &[f64], v: &[f64], out: &mut [f64]| self.write_terms(links, t, [q, v], out);
        Some(
            solver
                .rattle(evaluate, (active, self.method), [t, h], y)?
                .map_err(|_| ErrorKind::NoConvergence),
        )
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates.fill(self.network.damping);
        let is_linear =
            self.network.wind.is_none() && !self.network.has_damped_links() && self.rigid.is_none();
        if is_linear {
            Drag::Linear
        } else {
            Drag::General
        }
    }

    /// It leaves out the wind, and the turning of a damper, which only slows Newton's method a
    /// little.
    fn acceleration_jacobian(&self, t: f64, q: &[f64], v: &[f64], out: &mut Jacobian) -> bool {
        if self.rigid.is_some() {
            return false;
        }
        let scripted = &mut self.scripted.borrow_mut();
        let state = self.state(t, [q, v], scripted);
        for link in self.network.whole_links(state) {
            let (length, along) = length_and_direction(link.span(state.x));
            let lengthwise = DMat3::from_cols(along * along.x, along * along.y, along * along.z);
            let tautness = 1.0 - link.rest / length.max(1e-9 * link.rest).max(1e-150);
            let spring = (lengthwise + (DMat3::IDENTITY - lengthwise) * tautness) * link.stiffness;
            let blocks = [(0, spring), (q.len(), lengthwise * link.damping)];
            let [a, b] = link.ends.map(|end| end as usize);
            for (first_column, block) in
                blocks.into_iter().take(1 + usize::from(link.damping > 0.0))
            {
                for (row, column, sign) in [(a, a, -1.0), (a, b, 1.0), (b, a, 1.0), (b, b, -1.0)] {
                    for (k, value) in block.to_cols_array().into_iter().enumerate() {
                        out.add(
                            3 * row + k % 3,
                            first_column + 3 * column + k / 3,
                            sign * self.inverse_masses[row] * value,
                        );
                    }
                }
            }
        }
        (0..q.len()).for_each(|i| out.add(i, q.len() + i, -self.network.damping));
        true
    }
}
