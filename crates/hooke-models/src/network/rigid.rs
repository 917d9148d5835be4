//! The rigid links of springs, as constraints.

use std::sync::Arc;

use glam::DVec3;

use super::obstacle::Obstacle;
use super::{Network, Triple};
use crate::constrained::{ActiveSet, Level, RowShape, Solver, Structure};

const MOST_LINKS: usize = 20_000;
/// The share of a link by which the network is moved, to see whether it can.
const TRIAL_MOVE: f64 = 1e-3;

pub struct RigidLinks {
    pub structure: Arc<Structure>,
    /// The network's link for each row.
    links: Vec<usize>,
    /// The network's start, brought to the links' lengths.
    pub start: Vec<f64>,
}

impl Network {
    /// None if it has none, or if only `xpbd` and `pbd` can serve them.
    pub(super) fn rigid_links(&self) -> Option<&RigidLinks> {
        let find = || {
            let is_plain = |own: &Obstacle| own.convex().is_some() && !own.moves();
            let can_be_solved = self.moves.is_empty() && self.obstacles.iter().all(is_plain);
            (!self.is_cloth() && self.has_rigid_links() && can_be_solved)
                .then(|| RigidLinks::new(self).map(Arc::new))?
        };
        self.derived.rigid_links.get_or_init(find).as_deref()
    }

    /// Each end that can move, with the sign of its slope.
    fn free_ends(&self, link: usize) -> impl Iterator<Item = (usize, f64)> {
        let ends = self.links[link]
            .ends
            .map(|end| end as usize)
            .into_iter()
            .zip([1.0, -1.0]);
        ends.filter(|end| !self.pinned[end.0])
    }

    /// About the highest frequency at which the tension in rigid links shakes a particle sideways.
    pub(super) fn tension_frequency(&self) -> f64 {
        let Some(rigid) = self.rigid_links() else {
            return 0.0;
        };
        let free = || (0..self.count()).filter(|&particle| !self.pinned[particle]);
        let weight = self.gravity.abs() * free().map(|particle| self.masses[particle]).sum::<f64>();
        let twice_kinetic: f64 = free()
            .map(|k| self.masses[k] * self.velocities[k].length_squared())
            .sum();
        let mut rates = vec![0.0; self.count()];
        for &link in &rigid.links {
            let length = self.links[link].rest;
            // A swing from level triples the weight.
            let tension = 3.0 * weight + twice_kinetic / length;
            self.free_ends(link)
                .for_each(|(end, _)| rates[end] += 2.0 * tension / (length * self.masses[end]));
        }
        rates.into_iter().fold(0.0, f64::max).sqrt()
    }
}

impl RigidLinks {
    fn new(network: &Network) -> Option<Self> {
        let is_row = |&link: &usize| {
            network.links[link].stiffness.is_infinite() && network.free_ends(link).next().is_some()
        };
        let links: Vec<usize> = (0..network.links.len()).filter(is_row).collect();
        if links.len() > MOST_LINKS || links.iter().any(|&link| network.links[link].rest == 0.0) {
            return None;
        }
        let shape = |&link: &usize| RowShape {
            is_of_position: true,
            columns: network
                .free_ends(link)
                .flat_map(|(end, _)| 3 * end..3 * end + 3)
                .collect(),
        };
        let (shapes, n): (Vec<_>, _) = (links.iter().map(shape).collect(), 3 * network.count());
        let structure = Structure::new(
            n,
            (0..n).map(|i| [i, i]).collect(),
            &shapes.iter().collect::<Vec<_>>(),
            Vec::new(),
        )?;
        let mut start: Vec<f64> = network
            .rest
            .iter()
            .chain(&network.velocities)
            .flat_map(|own| own.to_array())
            .collect();
        network.tidy(network.start_time, &mut start);
        let own = Self {
            structure: Arc::new(structure),
            links,
            start: Vec::new(),
        };
        let mut solver = Solver::new(own.structure.clone());
        let active = solver
            .project_to_nearest(&mut own.evaluator(network), 0.0, &mut start)
            .ok()?;
        (!own.is_locked(network, &active, &start)).then_some(Self { start, ..own })
    }

    /// Whether it seems free to move, and is not, as a chain that is taut between two pins. That
    /// takes an infinite tension.
    fn is_locked(&self, network: &Network, active: &ActiveSet, start: &[f64]) -> bool {
        if !active.is_redundant.contains(&true) {
            return false;
        }
        let (mut solver, n) = (Solver::new(self.structure.clone()), start.len() / 2);
        self.write_geometry(network, &start[..n], &vec![0.0; n], &mut solver.terms);
        let terms = self.structure.terms_mut(&mut solver.terms);
        (0..n).for_each(|i| {
            terms.forces[i] =
                terms.masses[i] * f64::from(!network.pinned[i / 3]) * [0.3, -1.0, 0.2][i % 3]
        });
        let mut direction = vec![0.0; n];
        solver.respond(active, Level::Acceleration, &mut direction);
        let (largest, length) = (
            direction.iter().fold(0.0, |most, x| x.abs().max(most)),
            TRIAL_MOVE * network.usual_link(),
        );
        let mut moved = start.to_vec();
        (0..n).for_each(|i| moved[i] += direction[i] * length / largest.max(TRIAL_MOVE));
        let wanted = moved.clone();
        solver
            .project_from_afar(&mut self.evaluator(network), 0.0, &mut moved)
            .is_err()
            || (0..n).any(|i| (moved[i] - wanted[i]).abs() > 0.1 * length)
    }

    /// It leaves out the forces.
    pub fn evaluator<'a>(
        &'a self,
        network: &'a Network,
    ) -> impl FnMut(f64, &[f64], &[f64], &mut [f64]) + 'a {
        |_, q, v, terms| self.write_geometry(network, q, v, terms)
    }

    /// A link's row is (|d|² − L²)/2L, where d is its span. Its multiplier is then minus its
    /// tension.
    pub fn write_geometry(&self, network: &Network, q: &[f64], v: &[f64], terms: &mut [f64]) {
        let terms = self.structure.terms_mut(terms);
        let (x, v): (&[Triple], &[Triple]) = (q.as_chunks().0, v.as_chunks().0);
        terms
            .masses
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&network.masses)
            .for_each(|(out, &mass)| *out = [mass; 3]);
        let mut gradients = terms.gradients.as_chunks_mut().0.iter_mut();
        for (row, &index) in self.links.iter().enumerate() {
            let link = &network.links[index];
            let (along, rate) = (link.span(x) / link.rest, link.span(v));
            terms.values[row] = (along.length_squared() - 1.0) * link.rest / 2.0;
            (terms.rates[row], terms.biases[row]) =
                (along.dot(rate), rate.length_squared() / link.rest);
            network
                .free_ends(index)
                .zip(&mut gradients)
                .for_each(|((_, sign), out)| *out = (sign * along).into());
        }
    }

    /// Each link's force on each of its ends that can move.
    pub fn forces(
        &self,
        network: &Network,
        x: &[Triple],
        multipliers: &[f64],
    ) -> Vec<(usize, Triple)> {
        let of_link = |(&index, &multiplier): (&usize, &f64)| {
            let force: DVec3 =
                network.links[index].span(x) * multiplier / network.links[index].rest;
            network
                .free_ends(index)
                .map(move |(end, sign)| (end, (sign * force).into()))
        };
        self.links
            .iter()
            .zip(multipliers)
            .flat_map(of_link)
            .collect()
    }
}
