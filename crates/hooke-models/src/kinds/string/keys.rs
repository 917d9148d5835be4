//! The string's keys.

use std::sync::Arc;

use hooke_ode::Method;
use hooke_schema::key::Allowed::{Any, Between, NotNegative, Positive, Whole};
use hooke_schema::key::{Form, Key, Variant, most_parts};
use hooke_schema::{Checked, Section};

use super::chain::Chain;
use super::end::End;
use super::shape::StartShape;
use super::{TautString, fused};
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
.slider(1.0, 2000.0)
.titled("Number of beads");
static LENGTH: Key = Key::number("length", Positive, "m", "From end to end.")
    .or(1.0)
    .slider(0.2, 10.0)
    .titled("Length");
static DENSITY: Key = Key::per_part(
    "density",
    Positive,
    "kg/m",
    "The mass of a metre, at each bead.",
)
.of(&["x"])
.or(0.05)
.slider(0.005, 1.0)
.titled("Density at [bead]");
static BENDING: Key = Key::number("bending", NotNegative, "N·m²", "The bending stiffness, EI.")
    .or(0.0)
    .slider(0.0, 0.002)
    .titled("Bending stiffness");
static ALPHA: Key = Key::number(
    "alpha",
    Any,
    "",
    "A link of slope s pulls with tension·(s + alpha·s² + beta·s³).",
)
.or(0.0)
.slider(-1.0, 1.0)
.titled("Quadratic term α");
static BETA: Key = Key::number("beta", Any, "", "See `alpha`.")
    .or(0.0)
    .slider(0.0, 10.0)
    .titled("Cubic term β");
static TENSION: Key = Key::number("tension", Positive, "N", "The pull along the string.")
    .or(1.0)
    .slider(0.01, 100.0)
    .titled("Tension");
static GRAVITY: Key = Key::number("gravity", Any, "m/s²", "Pulls every bead down.")
    .or(0.0)
    .slider(0.0, 20.0)
    .titled("Gravity");

static AMPLITUDE: Key = Key::number("amplitude", Any, "m", "How far the end moves.")
    .or(0.05)
    .slider(-0.2, 0.2)
    .titled("Amplitude");
static FREQUENCY: Key = Key::number("frequency", Positive, "Hz", "Cycles a second.")
    .or(1.0)
    .slider(0.1, 20.0)
    .titled("Frequency");
static DURATION: Key = Key::number("width", Positive, "s", "How long the pulse lasts.")
    .or(0.1)
    .slider(0.02, 1.0)
    .titled("Length of the pulse");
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
static LEFT: Key = Key::new("left", ENDS, "The end at x = 0.").titled("Left end");
static RIGHT: Key = Key::new("right", ENDS, "The end at x = length.").titled("Right end");

static AT: Key = Key::number(
    "at",
    Between(0.0, 1.0),
    "",
    "Where, as a share of the length.",
)
.or(0.5)
.slider(0.02, 0.98)
.titled("Place along it");
static HEIGHT: Key = Key::number("height", Any, "m", "How high.")
    .or(0.1)
    .slider(-0.5, 0.5)
    .titled("Height");
static NUMBER: Key = Key::number("number", Whole(1, 100_000_000), "", "Half waves.")
    .or(1.0)
    .slider(1.0, 20.0)
    .titled("Half waves");
static WIDTH: Key = Key::number("width", Positive, "", "As a share of the length.")
    .or(0.05)
    .slider(0.01, 0.3)
    .titled("Width");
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
)
.titled("Starting shape");
pub(super) static POSITION: Key = Key::per_part(
    "position",
    Any,
    "m",
    "Each bead's height, in place of `start`.",
)
.of(&["x"])
.or(0.0);
pub(super) static VELOCITY: Key =
    Key::per_part("velocity", Any, "m/s", "Each bead's starting velocity.")
        .of(&["x"])
        .or(0.0);

pub static KIND: Kind = Kind {
    name: "string",
    keys: &[
        &BEADS, &LENGTH, &DENSITY, &TENSION, &BENDING, &ALPHA, &BETA, &GRAVITY, &DAMPING, &LEFT,
        &RIGHT, &START, &POSITION, &VELOCITY,
    ],
    read,
    size,
};

fn size(model: &Section) -> Checked<Option<Size>> {
    let is_even = model.optional_number(&DENSITY).is_ok();
    let is_plain =
        is_even && [&BENDING, &ALPHA, &BETA].map(|key| model.number(key).ok()) == [Some(0.0); 3];
    Ok(Some(Size {
        key: &BEADS,
        numbers: 2 * model.count(&BEADS)?,
        facts: Facts {
            default_method: Method::Rk4,
            ..Facts::default()
        },
        bytes_under: Box::new(move |method| match fused::formula(method, is_plain) {
            Some(_) => 34,
            None => general_bytes(method),
        } + if is_even { 0 } else { 4 }),
    }))
}

fn read(model: &Section) -> Checked<Arc<dyn Model>> {
    let beads = model.count(&BEADS)?;
    let length = model.number(&LENGTH)?;
    let spacing = length / (beads + 1) as f64;
    let listed = |key| {
        let mut values = vec![0.0; beads];
        let place = |bead: usize| [length * (bead + 1) as f64 / (beads + 1) as f64, 0.0];
        model
            .per_place(key, Some(&BEADS), &mut values, &place)
            .map(|()| values)
    };
    let densities = match model.optional_number(&DENSITY) {
        Ok(_) => vec![model.number(&DENSITY)?],
        Err(_) => listed(&DENSITY)?,
    };
    let is_even = densities.iter().all(|&own| own == densities[0]);
    let density = if is_even {
        densities[0]
    } else {
        densities.iter().sum::<f64>() / beads as f64
    };
    let tension = model.number(&TENSION)?;
    let stiffness_of = |density: f64| tension / spacing / spacing / density;
    let (mass, stiffness) = (density * spacing, stiffness_of(density));
    if !densities
        .iter()
        .all(|&own| (1e-100..1e100).contains(&stiffness_of(own)))
        || !mass.is_normal()
    {
        return model.fault(
            &TENSION,
            "is out of all proportion to model.density and model.length; check their units",
        );
    }
    let terms = [
        (&BENDING, 1.0 / tension / spacing / spacing),
        (&ALPHA, 1.0 / spacing),
        (&BETA, 1.0 / spacing / spacing),
    ];
    let [bending, alpha, beta] = terms.map(|(key, scale)| match model.number(key)? {
        0.0 => Ok(0.0),
        value if (value * scale).abs() < 1e100 => Ok(value * scale),
        _ => model.fault(
            key,
            "is out of all proportion to the string; check the units",
        ),
    });
    let (gravity, damping) = (model.number(&GRAVITY)?, model.number(&DAMPING)?);
    let chain = Chain {
        beads,
        stiffness,
        shares: (!is_even).then(|| densities.into_iter().map(|own| own / density).collect()),
        bending: bending?,
        alpha: alpha?,
        beta: beta?,
        gravity,
        damping,
        ends: [read_end(model, &LEFT)?, read_end(model, &RIGHT)?],
        handovers: [None; 2],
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
    let mut string = TautString {
        scales: Default::default(),
        swing: 0.0,
        layout,
        chain,
        length,
        mass,
        shape,
        velocity,
    };
    string.swing = string.expected_swing();
    Ok(Arc::new(string))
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
