//! What holds of a model throughout a run.

use hooke_ode::Method;
use hooke_schema::key::LARGEST;

/// Numbers in a state. An embedded pair keeps about twenty copies.
const MOST_FOR_ADAPTIVE: usize = 40_000_000;
/// A larger model has more operations than a graph can hold.
const MOST_FOR_A_SERIES: usize = 100_000;
pub(crate) const DAMPED: &str = "damping depends on velocity";

/// What a model's results show of its energy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnergyForm {
    None,
    Total,
    KineticAndPotential,
}

/// Whether a model is a network of links, which `pbd` and `xpbd` need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    None,
    Elastic,
    /// Some are rigid, and their forces are solved for.
    Constrained,
    /// Some are rigid, and can only be corrected.
    Rigid,
}

/// The defaults are those of a smooth, conservative system of positions and velocities.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub default_method: Method,
    /// Whether its timescales are known, and give a fixed-step method its step.
    pub has_default_step: bool,
    pub energy: EnergyForm,
    /// Of what it reports beside the state.
    pub measure_names: &'static [&'static str],
    /// Whether its energy is constant: nothing damps or drives it.
    pub is_conservative: bool,
    /// Whether anything feeds it energy.
    pub is_driven: bool,
    pub is_reversible: bool,
    /// Why a symplectic method is not symplectic on it, if it is not.
    pub symplectic_caveat: Option<&'static str>,
    /// What makes its motion jump, if anything does.
    pub discontinuity: Option<&'static str>,
    /// Why its state is not positions and velocities, if it is not.
    pub first_order_reason: Option<&'static str>,
    /// Why it cannot take adaptive steps, if it cannot.
    pub fixed_step_reason: Option<&'static str>,
    /// Whether its equations can be expanded in series, which `taylor` needs.
    pub has_formulas: bool,
    pub links: Links,
    /// Whether its bodies touch obstacles, or each other.
    pub has_contact: bool,
    /// A state with a larger component has blown up.
    pub bound: f64,
    /// The most numbers in its state for which factorising a step takes neither hours nor all the
    /// memory.
    pub most_for_implicit: usize,
}

impl Default for Facts {
    fn default() -> Self {
        Self {
            default_method: Method::Dop853,
            has_default_step: true,
            energy: EnergyForm::KineticAndPotential,
            measure_names: &[],
            is_conservative: true,
            is_driven: false,
            is_reversible: true,
            symplectic_caveat: None,
            discontinuity: None,
            first_order_reason: None,
            fixed_step_reason: None,
            has_formulas: false,
            links: Links::None,
            has_contact: false,
            bound: LARGEST,
            most_for_implicit: 4_000_000,
        }
    }
}

impl Facts {
    pub fn has_energy(&self) -> bool {
        self.energy != EnergyForm::None
    }

    /// Whether its default method hands over to `radau5`, if it turns out stiff. A model that knows
    /// its timescales has a default that suits them.
    pub fn may_turn_implicit(&self, size: usize) -> bool {
        !self.has_default_step && self.unsupported_reason(Method::Radau5, size).is_none()
    }

    /// Why a method cannot serve the model, by its kind or by the size of its state.
    pub fn unsupported_reason(&self, method: Method, size: usize) -> Option<String> {
        let by_kind = match (self.links, method.needs_links()) {
            (Links::None, true) => Some("it has no links to correct, as cloth and springs have"),
            (Links::Rigid, false) => Some(
                "it has rigid links (stiffness = inf) whose forces cannot be solved for, as in a \
                 cloth, a dense lattice or a taut chain",
            ),
            _ if method.needs_formulas() && !self.has_formulas => {
                Some("its equations are not formulas, as those of typed models and pendulums are")
            }
            _ if method.needs_second_order() => self.first_order_reason,
            _ => self.fixed_step_reason.filter(|_| method.is_adaptive()),
        };
        let most = match method {
            // On links it iterates, and factorises nothing.
            Method::ImplicitEuler if matches!(self.links, Links::Elastic | Links::Rigid) => {
                usize::MAX
            }
            Method::Taylor => MOST_FOR_A_SERIES,
            _ if method.is_implicit() => self.most_for_implicit,
            _ if method.is_adaptive() => MOST_FOR_ADAPTIVE,
            _ => usize::MAX,
        };
        let by_size = || {
            (size > most)
                .then(|| format!("its state has {size} numbers, and that method can take {most}"))
        };
        by_kind.map(str::to_owned).or_else(by_size)
    }
}
