//! What a Lagrangian has beside its motion, and the ways of solving for that.

use std::sync::{Arc, OnceLock};

use hooke_expr::graph::{Graph, Term, ZERO};
use hooke_expr::{Builder, Formulas, Held};
use hooke_schema::{Checked, Section};

use super::Order;
use super::expansion::expand;
use super::keys::LAGRANGIAN;
use super::lagrange::{Lagrange, Solved};
use super::motion::{Extras, Jumps, Motion};
use super::rows::{Reader, Rows};
use super::symbols::Symbols;
use crate::constrained::Structure;
use crate::keys::start_time;

pub struct Mechanics {
    /// The Lagrangian and the energy.
    pub energies: Formulas,
    /// Those of `model.forces`.
    pub applied: Formulas,
    /// Whether anything can feed it energy.
    pub is_driven: bool,
    pub has_constant_mass: bool,
    /// Whether its forces depend on the velocities.
    pub reads_velocity: bool,
    pub rows: Rows,
    has_jumps: bool,
    graph: Graph,
    held: Held,
    lagrangian: Term,
    lagrange: Lagrange,
    /// The motion under a mass matrix that is not definite. None if it is too large.
    indefinite: OnceLock<Option<Arc<Motion>>>,
}

impl Mechanics {
    /// `forces` are places in the builder.
    pub fn derive(
        model: &Section,
        symbols: &Symbols,
        forces: &[usize],
        builder: &mut Builder,
        mut held: Held,
    ) -> Checked<Self> {
        let (mut graph, key) = (
            Graph::default(),
            (LAGRANGIAN.name, model.node(LAGRANGIAN.name)),
        );
        let places = expand(builder, model, key, [Vec::new()])?;
        let (lagrangian, has_jumps) = (
            held.add(&mut graph, &builder.formulas(&places), true)[0],
            held.has_jumps,
        );
        let applied = builder.formulas(forces);
        let forces = held.add(&mut graph, &applied, true);
        let lagrange = Lagrange::new(&mut graph, lagrangian, &forces);
        let rows = Rows::read(
            model,
            Reader {
                symbols,
                builder,
                graph: &mut graph,
                held: &mut held,
            },
        )?;
        let energies = held.released(&graph, &[lagrangian, lagrange.energy]);
        let has_moving_rows = held
            .released(&graph, &rows.terms(&[], std::iter::empty()))
            .reads_time();
        let has_constant_mass = lagrange.masses().all(|(_, mass)| graph.is_steady(mass));
        Ok(Self {
            is_driven: forces.iter().any(|&force| force != ZERO)
                || energies.reads_time()
                || rows.is_driven
                || has_moving_rows,
            has_constant_mass,
            reads_velocity: held
                .released(&graph, &lagrange.right_sides)
                .reads_state(forces.len()..2 * forces.len()),
            energies,
            applied,
            rows,
            has_jumps,
            indefinite: OnceLock::new(),
            graph,
            held,
            lagrangian,
            lagrange,
        })
    }

    /// None if it is too large.
    pub fn motion(&mut self) -> Option<Arc<Motion>> {
        let solved = self
            .rows
            .all
            .is_empty()
            .then(|| self.lagrange.eliminate(&mut self.graph));
        self.compile(&self.graph, &self.lagrange, solved)
    }

    /// Where it is not `solved` in symbols, the motion's outputs are the terms of its rows.
    fn compile(
        &self,
        graph: &Graph,
        lagrange: &Lagrange,
        solved: Option<Solved>,
    ) -> Option<Arc<Motion>> {
        let (rows, masses) = (&self.rows, || lagrange.masses().map(|mass| mass.1));
        let structure = || {
            let (places, shapes) = (
                lagrange.masses().map(|mass| mass.0),
                rows.all.iter().map(|row| &row.shape),
            );
            Structure::new(
                lagrange.momenta.len(),
                places.collect(),
                &shapes.collect::<Vec<_>>(),
                rows.contacts.clone(),
            )
            .map(Arc::new)
        };
        let structure = if graph.is_overfull() || (solved.is_some() && !self.has_jumps) {
            None
        } else {
            Some(structure()?)
        };
        let jumps = structure
            .clone()
            .filter(|_| self.has_jumps)
            .map(|structure| {
                let terms = [
                    rows.terms(&lagrange.momenta, masses()),
                    vec![lagrange.energy, self.lagrangian],
                ];
                Arc::new(Jumps {
                    structure: Some(structure),
                    formulas: graph.formulas(&terms.concat()),
                })
            });
        let extras = Extras {
            structure: structure.filter(|_| solved.is_none()),
            guards: rows.guards(),
            has_rattle: self.has_constant_mass
                && !self.reads_velocity
                && !self.has_constraints_on_rates(),
            jumps,
        };
        let unsolved = || Solved {
            accelerations: rows.terms(&lagrange.right_sides, masses()),
            independence: Vec::new(),
        };
        Motion::new(
            graph,
            &self.held,
            Order::Second,
            solved.unwrap_or_else(unsolved),
            extras,
        )
    }

    fn constraints(&self) -> &[super::rows::Row] {
        &self.rows.all[..self
            .rows
            .contacts
            .first()
            .map_or(self.rows.all.len(), |first| first.gap)]
    }

    pub fn has_constraints_on_rates(&self) -> bool {
        self.constraints()
            .iter()
            .any(|row| !row.shape.is_of_position)
    }

    fn indefinite(&self) -> Option<Arc<Motion>> {
        let solve = || {
            let mut graph = self.graph.clone();
            if self.rows.all.is_empty() {
                let solved = self.lagrange.reflect(&mut graph)?;
                return self.compile(&graph, &self.lagrange, Some(solved));
            }
            let augmented = self.lagrange.augmented(&mut graph, self.constraints());
            self.compile(&graph, &augmented, None)
        };
        self.indefinite.get_or_init(solve).clone()
    }

    /// The usual motion if it can be solved for from this start, or else another.
    pub fn solvable_motion(
        &self,
        model: &Section,
        usual: &Arc<Motion>,
        symbols: &Symbols,
        (start, parameters): (&[f64], &[f64]),
    ) -> Checked<Arc<Motion>> {
        let t = start_time(model)?;
        let Some(mut weak) = usual.weak_coordinate(t, start, parameters) else {
            return Ok(usual.clone());
        };
        let (places, terms): (Vec<[usize; 2]>, Vec<Term>) = self.lagrange.masses().unzip();
        let masses = self
            .held
            .released(&self.graph, &terms)
            .evaluate(t, start, parameters);
        if !masses.iter().all(|mass| mass.is_finite()) {
            let complaint = "has no value at the start, as after a division by zero or the root \
                of a negative number; check it, and model.start";
            return model.fault(&LAGRANGIAN, complaint);
        }
        let mut has_inertia = vec![false; start.len() / 2];
        let entries = places.iter().zip(masses).filter(|entry| entry.1 != 0.0);
        let constrained = self.constraints().iter().flat_map(|row| &row.shape.columns);
        entries
            .flat_map(|entry| entry.0)
            .chain(constrained)
            .for_each(|&coordinate| has_inertia[coordinate] = true);
        if let Some(massless) = has_inertia.iter().position(|has| !has) {
            weak = massless;
        } else if let Some(motion) = self.indefinite() {
            let Some(still_weak) = motion.weak_coordinate(t, start, parameters) else {
                return Ok(motion);
            };
            weak = still_weak;
        }
        let name = &symbols.state[weak];
        model.fault(&LAGRANGIAN, match places.as_flattened().contains(&weak) {
            true => format!(
                "has a singular mass matrix at the start, where `{name}` has no inertia of its \
                 own. \
                 Check its mass, leave out a coordinate that the others fix, or start elsewhere."
            ),
            false => format!(
                "has a singular mass matrix, since `{name}` has no kinetic term. If `{name}` is a \
                 constant, move it from model.start to model.parameters; if it follows from the \
                 others, to model.define. If it moves freely, add a term such as {name}_dot^2/2; \
                 if its equation is of first order, use kind = \"ode\"."
            ),
        })
    }
}
