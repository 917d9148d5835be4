//! A mass on a spring: m·x″ = −k·x.

use std::sync::Arc;

use hooke_ode::SecondOrder;
use hooke_ode::engine::{Settings, SystemStepper};
use hooke_schema::key::{Allowed, Key};
use hooke_schema::{Checked, Section};

use crate::picture::{Bounds, Picture};
use crate::stepper::ModelStepper;
use crate::{Energy, Extent, Facts, Family, Kind, Layout, Mode, Model, Timescales};

static MASS: Key = Key::number("mass", Allowed::Positive, "kg", "Of the bob.").or(1.0);
static STIFFNESS: Key = Key::number("stiffness", Allowed::Positive, "N/m", "Of the spring.")
    .or(10.0)
    .slider(1.0, 100.0)
    .titled("Stiffness of the spring");

pub static KIND: Kind = Kind {
    name: "oscillator",
    keys: &[&MASS, &STIFFNESS],
    read,
    size: |_| Ok(None),
};

#[derive(Clone)]
struct Oscillator {
    layout: Layout,
    mass: f64,
    stiffness: f64,
}

fn read(model: &Section) -> Checked<Arc<dyn Model>> {
    Ok(Arc::new(Oscillator {
        layout: Layout::new(vec![Family::single("x", "m"), Family::single("v", "m/s")]),
        mass: model.number(&MASS)?,
        stiffness: model.number(&STIFFNESS)?,
    }))
}

impl SecondOrder for Oscillator {
    fn acceleration(&self, _t: f64, x: &[f64], _v: &[f64], out: &mut [f64]) {
        out[0] = -self.stiffness / self.mass * x[0];
    }
}

impl Model for Oscillator {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        vec![1.0, 0.0]
    }

    fn facts(&self) -> Facts {
        Facts::default()
    }

    fn timescales(&self) -> Timescales {
        let (omega, damping) = ((self.stiffness / self.mass).sqrt(), 0.0);
        Timescales {
            extremes: vec![Mode { omega, damping }],
            main: omega,
            excited: omega,
            is_linear: true,
        }
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        Energy {
            kinetic: self.mass * y[1] * y[1] / 2.0,
            potential: self.stiffness * y[0] * y[0] / 2.0,
        }
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        Box::new(SystemStepper::new(self.clone(), settings, t, y))
    }

    fn draw(&self, _t: f64, y: &[f64], picture: &mut Picture) {
        picture.spring([-2.0, 0.0, 0.0], [y[0], 0.0, 0.0], 12, 0.1);
        picture.body(0, [y[0], 0.0, 0.0], 0.2);
    }

    fn extent(&self) -> Extent {
        Extent::Known(Bounds::new([-2.0, -0.5, 0.0], [1.5, 0.5, 0.0]))
    }
}
