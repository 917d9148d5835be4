//! From a Hamiltonian to rates: q′ = ∂H/∂p, and p′ = −∂H/∂q + Q.

use std::sync::Arc;

use hooke_expr::graph::{Graph, ONE, Term, ZERO};
use hooke_expr::{Builder, Formulas, Held};
use hooke_schema::{Checked, Section};

use super::Order;
use super::expansion::expand;
use super::keys::HAMILTONIAN;
use super::lagrange::{Solved, dense};
use super::motion::{Extras, Jumps, Motion};

pub struct Hamilton {
    /// −H, which at rest is the Lagrangian; and H.
    pub energies: Formulas,
    /// Whether anything can feed it energy.
    pub is_driven: bool,
    /// Whether its forces depend on the momenta.
    pub reads_momentum: bool,
}

impl Hamilton {
    /// `forces` are places in the builder. It has no motion if that is too large.
    pub fn derive(
        model: &Section,
        forces: &[usize],
        builder: &mut Builder,
        mut held: Held,
    ) -> Checked<(Option<Arc<Motion>>, Self)> {
        let (mut graph, n) = (Graph::default(), forces.len());
        let key = (HAMILTONIAN.name, model.node(HAMILTONIAN.name));
        let places = expand(builder, model, key, [Vec::new()])?;
        let energy = held.add(&mut graph, &builder.formulas(&places), true)[0];
        let has_jumps = held.has_jumps;
        let forces = held.add(&mut graph, &builder.formulas(forces), true);
        let gradients = graph.gradients(&[energy], None, |index| Some((index, ONE)));
        let slopes = dense(&gradients[0], 2 * n);
        let rates_under = |graph: &mut Graph, forces: &[Term]| -> Vec<Term> {
            let pushes = (0..n).map(|i| graph.minus(forces[i], slopes[i]));
            slopes[n..].iter().copied().chain(pushes).collect()
        };
        let jumps = has_jumps.then(|| {
            let terms = [rates_under(&mut graph, &vec![ZERO; n]), vec![energy]];
            Arc::new(Jumps {
                structure: None,
                formulas: graph.formulas(&terms.concat()),
            })
        });
        let solved = Solved {
            accelerations: rates_under(&mut graph, &forces),
            independence: Vec::new(),
        };
        let negative = graph.minus(ZERO, energy);
        let energies = held.released(&graph, &[negative, energy]);
        let own = Self {
            is_driven: forces.iter().any(|&force| force != ZERO) || energies.reads_time(),
            reads_momentum: held.released(&graph, &forces).reads_state(n..2 * n),
            energies,
        };
        let extras = Extras {
            jumps,
            ..Extras::default()
        };
        Ok((
            Motion::new(&graph, &held, Order::First, solved, extras),
            own,
        ))
    }
}
