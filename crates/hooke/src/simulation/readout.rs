//! The values of quantities and columns.

use std::cell::{OnceCell, RefCell};

use super::Simulation;
use crate::Energy;
use crate::quantity::{Column, Columns, Quantity, Variable};

/// Reads quantities of a simulation's present, and works out what they share only once.
///
/// ```
/// use hooke::{Readout, Scene, Simulation};
///
/// let scene = Scene::open("simple-pendulum")?;
/// let share = scene.quantity("kinetic/energy")?;
/// assert_eq!(Readout::new(&Simulation::new(&scene)).value(&share), 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Readout<'a> {
    simulation: &'a Simulation,
    energy: OnceCell<Option<Energy>>,
    measures: OnceCell<Vec<f64>>,
    work: RefCell<Vec<f64>>,
}

impl<'a> Readout<'a> {
    /// Nothing is worked out until it is asked for.
    pub fn new(simulation: &'a Simulation) -> Self {
        Self {
            simulation,
            energy: OnceCell::new(),
            measures: OnceCell::new(),
            work: RefCell::default(),
        }
    }

    /// As [`Simulation::energy`].
    pub fn energy(&self) -> Option<Energy> {
        *self.energy.get_or_init(|| self.simulation.energy())
    }

    /// The quantity must be of the simulation's scene.
    pub fn value(&self, quantity: &Quantity) -> f64 {
        let present = (self.simulation.time(), &self.simulation.state[..]);
        quantity.value(
            present,
            |variable| self.variable(variable),
            &mut self.work.borrow_mut(),
        )
    }

    #[inline]
    fn variable(&self, variable: Variable) -> f64 {
        let simulation = self.simulation;
        match variable {
            Variable::State(index) => simulation.state[index],
            Variable::Kinetic | Variable::Potential | Variable::Energy => self
                .energy()
                .map_or(f64::NAN, |energy| variable.of_energy(energy)),
            Variable::Measure(index) => self.measures.get_or_init(|| simulation.measures())[index],
            Variable::Measured(index) => simulation.measured()[index],
            Variable::Load | Variable::Driver => variable.at(
                &*simulation.scene.model,
                simulation.time(),
                &simulation.state,
            ),
            Variable::Step => simulation
                .scene
                .dt()
                .unwrap_or_else(|| simulation.last_step()),
        }
    }
}

impl Simulation {
    /// The present values of its scene's columns.
    pub fn row(&self, columns: &Columns) -> impl Iterator<Item = f64> {
        let readout = Readout::new(self);
        columns.iter().map(move |column| match column {
            Column::Plain(variable) => readout.variable(variable),
            Column::Computed(index) => readout.value(&columns.computed()[index]),
        })
    }
}
