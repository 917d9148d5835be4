//! The string's keys.

use std::sync::Arc;

use hooke_ode::Method;
use hooke_schema::key::Allowed::{Any, Between, Positive, Whole};
use hooke_schema::key::{Form, Key, Variant, most_parts};
use hooke_schema::{Checked, Section};

use super::TautString;
use super::chain::Chain;
use super::end::End;
use super::shape::StartShape;
use crate::keys::DAMPING;
use crate::{Facts, Size, general_bytes};
use crate::{Family, Kind, Layout, Model};

static BEADS: Key = Key::number(
    "beads",
    Whole(1, most_parts(100_000_000, 2_000_000)),
    "",
    "The moving beads.",
)
.or(100.0)
.slider(1.0, 2000.0);
static LENGTH: Key = Key::number("length", Positive, "m", "From end to end.")
    .or(1.0)
    .slider(0.2, 10.0);
static DENSITY: Key = Key::number("density", Positive, "kg/m", "The mass of a metre.")
    .or(0.05)
    .slider(0.005, 1.0);
static TENSION: Key = Key::number("tension", Positive, "N", "The pull along the string.")
    .or(1.0)
    .slider(0.01, 100.0);
static GRAVITY: Key = Key::number("gravity", Any, "m/s²", "Pulls every bead down.")
    .or(0.0)
    .slider(0.0, 20.0);

static AMPLITUDE: Key = Key::number("amplitude", Any, "m", "How far the end moves.")
    .or(0.05)
    .slider(-0.2, 0.2);
static FREQUENCY: Key = Key::number("frequency", Positive, "Hz", "Cycles a second.")
    .or(1.0)
    .slider(0.1, 20.0);
static DURATION: Key = Key::number("width", Positive, "s", "How long the pulse lasts.")
    .or(0.1)
    .slider(0.02, 1.0);
static ENDS: Form = Form::Choice(
    "drive",
    &[
        Variant {
            name: "fixed",
            help: "held at 0.",
            keys: &[],
        },
        Variant {
            name: "free",
            help: "no link beyond the last bead.",
            keys: &[],
        },
        Variant {
            name: "absorbing",
            help: "waves leave.",
            keys: &[],
        },
        Variant {
            name: "sine",
            help: "at amplitude·sin(2π·frequency·t).",
            keys: &[&AMPLITUDE, &FREQUENCY],
        },
        Variant {
            name: "pulse",
            help: "at amplitude·sin²(π·t/width) from t = 0 to width, and else at 0.",
            keys: &[&AMPLITUDE, &DURATION],
        },
    ],
);
static LEFT: Key = Key::new("left", ENDS, "The end at x = 0.");
static RIGHT: Key = Key::new("right", ENDS, "The end at x = length.");

static AT: Key = Key::number(
    "at",
    Between(0.0, 1.0),
    "",
    "Where, as a share of the length.",
)
.or(0.5)
.slider(0.02, 0.98);
static HEIGHT: Key = Key::number("height", Any, "m", "How high.")
    .or(0.1)
    .slider(-0.5, 0.5);
static NUMBER: Key = Key::number("number", Whole(1, 100_000_000), "", "Half waves.")
    .or(1.0)
    .slider(1.0, 20.0);
static WIDTH: Key = Key::number("width", Positive, "", "As a share of the length.")
    .or(0.05)
    .slider(0.01, 0.3);
pub(super) static START: Key = Key::new(
    "start",
    Form::Choice(
        "shape",
        &[
            Variant {
                name: "flat",
                help: "at 0, or at `position`.",
                keys: &[],
            },
            Variant {
                name: "pluck",
                help: "a triangle.",
                keys: &[&AT, &HEIGHT],
            },
            Variant {
                name: "mode",
                help: "height·sin(number·π·x/length).",
                keys: &[&NUMBER, &HEIGHT],
            },
            Variant {
                name: "gaussian",
                help: "height·exp(−((x/length − at)/width)²).",
                keys: &[&AT, &WIDTH, &HEIGHT],
            },
        ],
    ),
    "The starting shape.",
);
pub(super) static POSITION: Key = Key::per_part(
    "position",
    Any,
    "m",
    "Each bead's height, in place of `start`.",
)
.or(0.0);
pub(super) static VELOCITY: Key =
    Key::per_part("velocity", Any, "m/s", "Each bead's starting velocity.").or(0.0);

pub static KIND: Kind = Kind {
    name: "string",
    keys: &[
        &BEADS, &LENGTH, &DENSITY, &TENSION, &GRAVITY, &DAMPING, &LEFT, &RIGHT, &START, &POSITION,
        &VELOCITY,
    ],
    read,
    size,
};

fn size(model: &Section) -> Checked<Option<Size>> {
    Ok(Some(Size {
        key: &BEADS,
        numbers: 2 * model.count(&BEADS)?,
        facts: Facts {
            default_method: Method::Rk4,
            ..Facts::default()
        },
        bytes_under: Box::new(|method| match method {
            _ if method.is_adaptive() || method.is_implicit() => general_bytes(method),
            Method::Yoshida4 => general_bytes(method),
            _ => 34,
        }),
    }))
}

fn read(model: &Section) -> Checked<Arc<dyn Model>> {
    let beads = model.count(&BEADS)?;
    let (length, density, tension) = (
        model.number(&LENGTH)?,
        model.number(&DENSITY)?,
        model.number(&TENSION)?,
    );
    let spacing = length / (beads + 1) as f64;
    let (mass, stiffness) = (density * spacing, tension / spacing / spacing / density);
    if !(1e-100..1e100).contains(&stiffness) || !mass.is_normal() {
        return model.fault(
            &TENSION,
            "is out of all proportion to model.density and model.length; check their units",
        );
    }
    let (gravity, damping) = (model.number(&GRAVITY)?, model.number(&DAMPING)?);
    let chain = Chain {
        beads,
        stiffness,
        gravity,
        damping,
        ends: [read_end(model, &LEFT)?, read_end(model, &RIGHT)?],
        handovers: [None; 2],
    };
    let listed = |key| {
        let mut values = vec![0.0; beads];
        model
            .per_part(key, Some(&BEADS), &mut values)
            .map(|()| values)
    };
    let shape = match (read_shape(model)?, model.has(&POSITION)) {
        (StartShape::Flat, true) => StartShape::Listed(listed(&POSITION)?),
        (_, true) => {
            return model.fault(
                &POSITION,
                "and model.start both give the shape; set model.start = \"flat\"",
            );
        }
        (shape, false) => shape,
    };
    let velocity = model
        .has(&VELOCITY)
        .then(|| listed(&VELOCITY))
        .transpose()?;
    // The main bead is near an end, and so at a node of no low harmonic.
    let layout = Layout::new(vec![
        Family::numbered("y", "m", beads),
        Family::numbered("v", "m/s", beads),
    ])
    .with_positions(beads, beads / 9);
    Ok(Arc::new(TautString {
        excited: Default::default(),
        layout,
        chain,
        length,
        mass,
        shape,
        velocity,
    }))
}

fn read_end(model: &Section, key: &'static Key) -> Checked<End> {
    Ok(match model.choice(key)? {
        ("free", _) => End::Free,
        ("absorbing", _) => End::Absorbing,
        ("sine", end) => End::Sine {
            amplitude: end.number(&AMPLITUDE)?,
            frequency: end.number(&FREQUENCY)?,
        },
        ("pulse", end) => End::Pulse {
            amplitude: end.number(&AMPLITUDE)?,
            width: end.number(&DURATION)?,
        },
        _ => End::Fixed,
    })
}

fn read_shape(model: &Section) -> Checked<StartShape> {
    Ok(match model.choice(&START)? {
        ("pluck", start) => StartShape::Pluck {
            at: start.number(&AT)?,
            height: start.number(&HEIGHT)?,
        },
        ("mode", start) => StartShape::Mode {
            number: start.number(&NUMBER)?,
            height: start.number(&HEIGHT)?,
        },
        ("gaussian", start) => StartShape::Gaussian {
            at: start.number(&AT)?,
            width: start.number(&WIDTH)?,
            height: start.number(&HEIGHT)?,
        },
        _ => StartShape::Flat,
    })
}
