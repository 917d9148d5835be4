//! Looking at a simulation now and then, for signs that its method or its tolerance has spoilt it.
//!
//! The looks fall at the ends of steps, so they do not depend on the samples, and ever more rarely,
//! so they cost next to nothing.

use hooke_schema::format::figure;
use serde::{Deserialize, Serialize};

use crate::{Energy, Scene};

/// The energy is false if it is out by this share of what is exchanged.
const LARGEST_ERROR: f64 = 0.01;
/// On a circular orbit nothing is exchanged. This share of the kinetic energy counts in any case.
const KINETIC_SHARE: f64 = 0.1;
/// An error under this share of the energy's terms is rounding. Until there have been a few looks,
/// the exchange is not known, and only a far larger one counts.
const ROUNDING: f64 = 1e-12;
const FEW_LOOKS: u64 = 4;
const ERROR_WITHOUT_LOOKS: f64 = 1e-3;
/// A state of more numbers may be stepped by a kernel that a stop would slow.
const SMALL_STATE: usize = 64;
/// A value of under so many absolute tolerances has at most four digits, and it has come back when
/// it is a hundred times that.
const SMALL_VALUE: f64 = 1e4;
const LARGE_VALUE: f64 = 1e6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Audit {
    looks: u64,
    /// The count of steps at which the next is due.
    due: u64,
    pub energy: Option<EnergyRecord>,
    /// Of each component, where `solver.atol` is given.
    pub sizes: Vec<SizeRecord>,
}

impl Audit {
    pub fn new(scene: &Scene, t: f64, state: &[f64]) -> Self {
        let has_atol = scene.method().is_adaptive() && !scene.settings.atol.is_empty();
        let components = if has_atol {
            scene.model.layout().dimension()
        } else {
            0
        };
        let mut audit = Self {
            looks: 0,
            due: u64::MAX,
            energy: EnergyRecord::new(scene),
            sizes: vec![SizeRecord::default(); components],
        };
        if audit.energy.is_some() || has_atol {
            audit.look(scene, t, state, 0);
        }
        // The first step moves the particles out of obstacles, and brings rods to their lengths.
        if scene.model.facts().has_contact || scene.method().needs_links() {
            audit.note_change();
        }
        audit
    }

    pub fn steps_to_look(&self, steps: u64) -> u64 {
        self.due.saturating_sub(steps)
    }

    /// Notes that something outside the model changes its energy.
    pub fn note_change(&mut self) {
        self.energy
            .iter_mut()
            .for_each(|energy| energy.expected = None);
    }

    pub fn look(&mut self, scene: &Scene, t: f64, state: &[f64], steps: u64) {
        if let Some(record) = &mut self.energy {
            record.add(scene.model.energy(t, state));
        }
        for (component, (record, value)) in self.sizes.iter_mut().zip(state).enumerate() {
            record.add(
                value.abs(),
                scene.settings.atol_of(component).unwrap_or(0.0),
            );
        }
        let gap = match state.len() <= SMALL_STATE {
            true => steps.clamp(2, 12).max(steps / 32),
            false => (steps / 8).max(256),
        };
        // Uneven gaps cannot keep time with a motion.
        (self.looks, self.due) = (self.looks + 1, steps + gap + self.looks % 3);
    }
}

/// What has been seen of the energy of a model that nothing drives.
#[derive(Clone, Serialize, Deserialize)]
pub struct EnergyRecord {
    may_fall: bool,
    /// Whether what it has lost may come back. Corrected links hold some energy unseen, in
    /// their error.
    may_return: bool,
    looks: u64,
    /// What it started with or, if it may fall, the least that it has had.
    expected: Option<f64>,
    /// The largest difference from that.
    pub error: f64,
    /// The least and the greatest of each.
    kinetic: [f64; 2],
    potential: [f64; 2],
}

impl EnergyRecord {
    pub fn new(scene: &Scene) -> Option<Self> {
        let facts = scene.model.facts();
        let is_fed = facts.is_driven || (scene.settings.backward && !facts.is_conservative);
        let nothing = [f64::INFINITY, f64::NEG_INFINITY];
        (facts.has_energy() && !is_fed).then_some(Self {
            // Correcting links takes energy, and cloth and rods have no other way.
            may_fall: !facts.is_conservative
                || (scene.method().needs_links() && facts.default_method.needs_links()),
            may_return: scene.method().needs_links(),
            looks: 0,
            expected: None,
            error: 0.0,
            kinetic: nothing,
            potential: nothing,
        })
    }

    pub fn add(&mut self, energy: Energy) {
        let expected = self.expected.get_or_insert(energy.total());
        let mut error = energy.total() - *expected;
        if self.may_fall && error < 0.0 {
            *expected = if self.may_return {
                *expected
            } else {
                energy.total()
            };
            error = 0.0;
        }
        self.error = if error.abs() > self.error.abs() {
            error
        } else {
            self.error
        };
        for ([low, high], value) in [
            (&mut self.kinetic, energy.kinetic),
            (&mut self.potential, energy.potential),
        ] {
            (*low, *high) = (low.min(value), high.max(value));
        }
        self.looks += 1;
    }

    /// The energy that passes between its two forms. An error may swell one of them, so it is the
    /// lesser range.
    fn exchanged(&self) -> f64 {
        let range = |[low, high]: [f64; 2]| high - low;
        let swing = range(self.kinetic).min(range(self.potential));
        swing.max(KINETIC_SHARE * self.kinetic[1].max(-self.kinetic[0]))
    }

    /// The error, in units of the most that is allowed. With few looks it errs on the high side.
    pub fn excess(&self) -> f64 {
        self.error.abs() / (LARGEST_ERROR * self.exchanged()).max(ROUNDING * self.terms())
    }

    fn terms(&self) -> f64 {
        let values = self.kinetic.iter().chain(&self.potential);
        values.fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()))
    }

    pub fn warning(&self, scene: &Scene) -> Option<String> {
        let is_sure =
            self.looks > FEW_LOOKS || self.error.abs() > ERROR_WITHOUT_LOOKS * self.terms();
        let (change, cause) = if self.error > 0.0 {
            ("rose", "drives")
        } else {
            ("fell", "damps")
        };
        let key = scene.dt().map_or("solver.rtol", |_| "solver.dt");
        (is_sure && self.excess() > 1.0).then(|| {
            format!(
                "the energy {change} by {} J though nothing {cause} the model, where the motion \
                 exchanges {} J. It is not to be trusted; lower {key}, or change solver.method.",
                figure(self.error.abs(), 3),
                figure(self.exchanged(), 3)
            )
        })
    }
}

/// What has been seen of one component's size, beside the tolerance that was given for it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct SizeRecord {
    pub largest: f64,
    is_small: bool,
    /// Whether it has stayed small, and not just passed through zero.
    has_dipped: bool,
    has_come_back: bool,
}

impl SizeRecord {
    fn add(&mut self, size: f64, atol: f64) {
        let is_small = size > 0.0 && size < SMALL_VALUE * atol;
        let was_small = std::mem::replace(&mut self.is_small, is_small);
        self.has_dipped |= is_small && (was_small || self.largest == 0.0 || size < 100.0 * atol);
        self.has_come_back |= self.has_dipped && size > LARGE_VALUE * atol;
        self.largest = self.largest.max(size);
    }

    /// Whether an error within its tolerance may have mattered. One that only decays is not.
    pub fn is_suspect(&self, atol: f64) -> bool {
        self.has_come_back || (self.has_dipped && self.largest <= LARGE_VALUE * atol)
    }
}
