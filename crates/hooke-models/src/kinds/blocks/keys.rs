//! The keys of spring blocks.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use hooke_ode::Method;
use hooke_schema::format::figure;
use hooke_schema::key::Allowed::{Any, Between, NotNegative, Positive, Whole};
use hooke_schema::key::{Allowed, Form, Key, Variant, most_parts};
use hooke_schema::{Checked, Section};

use super::rate_state::RateState;
use super::springs::{Springs, Sticking};
use super::{Blocks, Friction};
use crate::catalog::Catalog;
use crate::keys::start_time;
use crate::{Family, Kind, Layout};
use crate::{Size, general_bytes};

const SIZE: Allowed = Between(1e-30, 1e30);

static COUNT: Key = Key::number(
    "count",
    Whole(1, most_parts(10_000_000, 1_000_000)),
    "",
    "The blocks in the row.",
)
.or(1.0)
.slider(1.0, 500.0);
static ENDS: Key = Key::new(
    "ends",
    Form::Choice(
        "kind",
        &[
            Variant {
                name: "free",
                help: "an end block has one neighbour.",
                keys: &[],
            },
            Variant {
                name: "periodic",
                help: "the last block is joined to the first.",
                keys: &[],
            },
        ],
    ),
    "How the row ends.",
);
static MASS: Key = Key::per_part("mass", SIZE, "kg", "Of each block.")
    .or(1.0)
    .slider(0.1, 10.0);
static DRIVER_STIFFNESS: Key = Key::per_part(
    "driver_stiffness",
    NotNegative,
    "N/m",
    "Of the spring from the driver to each block.",
)
.or(1.0)
.slider(0.1, 10.0);
static COUPLING: Key = Key::number(
    "coupling",
    NotNegative,
    "N/m",
    "Of the springs between neighbours.",
)
.or(1.0)
.slider(0.0, 20.0);
static DRIVER_SPEED: Key = Key::number(
    "driver_speed",
    Any,
    "m/s",
    "The driver is at driver_speed·t.",
)
.or(0.01)
.slider(1e-6, 1.0);
pub(super) static POSITION: Key = Key::per_part(
    "position",
    Any,
    "m",
    "At the start. Left out, it is the driver's place then or, under rate-and-state, that of \
     steady \
     sliding.",
)
.or(0.0);
pub(super) static VELOCITY: Key = Key::per_part(
    "velocity",
    Any,
    "m/s",
    "At the start. Under rate-and-state, the driver's.",
)
.or(0.0);
pub(super) static JITTER: Key = Key::number(
    "jitter",
    NotNegative,
    "m",
    "Adds a uniform random ±jitter to each position.",
)
.or(0.0);
static SEED: Key =
    Key::number("seed", Whole(0, 1 << 53), "", "For `jitter` and `scatter`.").or(0.0);
static BACK_SLIP: Key = Key::new(
    "back_slip",
    Form::Flag,
    "Whether a block may slide backwards.",
)
.or_else("true");

static STATIC: Key = Key::per_part(
    "static",
    NotNegative,
    "N",
    "The pull that a stuck block withstands.",
)
.or(1.0)
.slider(0.0, 20.0);
static DYNAMIC: Key = Key::per_part(
    "dynamic",
    NotNegative,
    "N",
    "The friction on a sliding block.",
)
.or(0.6)
.slider(0.0, 20.0);
static SCATTER: Key = Key::number(
    "scatter",
    Between(0.0, 1.0),
    "",
    "Multiplies each block's `static` by a uniform random 1 ± scatter.",
)
.or(0.0);
static DROP: Key = Key::number(
    "drop",
    Between(0.0, 1.0),
    "",
    "The share of `static` lost at once.",
)
.or(0.01)
.slider(0.0, 0.5);
static SPEED: Key = Key::number("speed", SIZE, "m/s", "At which the friction has halved.")
    .or(0.5)
    .slider(0.02, 5.0);
static NORMAL: Key =
    Key::number("normal", Positive, "N", "The force on the floor.").slider(1.0, 100.0);
static MU0: Key = Key::number(
    "mu0",
    NotNegative,
    "",
    "The coefficient in steady sliding at `v_ref`.",
)
.or(0.6);
static A: Key = Key::number("a", Positive, "", "The direct effect of speed.").slider(0.001, 0.05);
static B: Key =
    Key::number("b", NotNegative, "", "The effect of the contacts' age.").slider(0.001, 0.05);
static DC: Key =
    Key::number("dc", SIZE, "m", "The slip that renews the contacts.").slider(0.001, 0.1);
static V_REF: Key = Key::number("v_ref", SIZE, "m/s", "The reference speed.").or(1e-6);
static EVOLUTION: Key = Key::new(
    "evolution",
    Form::Choice(
        "law",
        &[
            Variant {
                name: "aging",
                help: "θ̇ = 1 − vθ/dc.",
                keys: &[],
            },
            Variant {
                name: "slip",
                help: "θ̇ = −(vθ/dc)·ln(vθ/dc).",
                keys: &[],
            },
        ],
    ),
    "How the contacts' age θ changes.",
);
static FRICTION: Key = Key::new(
    "friction",
    Form::Choice(
        "law",
        &[
            Variant {
                name: "coulomb",
                help: "constant while sliding.",
                keys: &[&STATIC, &DYNAMIC, &SCATTER],
            },
            Variant {
                name: "weakening",
                help: "static·(1 − drop)/(1 + abs(v)/speed).",
                keys: &[&STATIC, &DROP, &SPEED, &SCATTER],
            },
            Variant {
                name: "rate-state",
                help: "normal·(mu0 + a·ln(v/v_ref) + b·ln(v_ref·θ/dc)).",
                keys: &[&NORMAL, &MU0, &A, &B, &DC, &V_REF, &EVOLUTION],
            },
        ],
    ),
    "The floor's friction.",
);

static AFTER: Key = Key::number(
    "after",
    Any,
    "s",
    "Earthquakes that start sooner are left out.",
)
.or_else("the start");
static FIT: Key = Key::per_part(
    "fit",
    Positive,
    "m",
    "The least and greatest moment for the exponent.",
)
.or_else("none");
static SPEED_THRESHOLD: Key = Key::number(
    "speed_threshold",
    Positive,
    "m/s",
    "A rate-and-state block slides while it is faster.",
)
.or_else("10 × driver_speed");
static CATALOG: Key = Key::new(
    "catalog",
    Form::Table(&[&AFTER, &FIT, &SPEED_THRESHOLD]),
    "Which earthquakes count.",
);

pub static KIND: Kind = Kind {
    name: "blocks",
    keys: &[
        &COUNT,
        &ENDS,
        &MASS,
        &DRIVER_STIFFNESS,
        &COUPLING,
        &DRIVER_SPEED,
        &POSITION,
        &VELOCITY,
        &JITTER,
        &SEED,
        &BACK_SLIP,
        &FRICTION,
        &CATALOG,
    ],
    read: |model| Ok(Arc::new(read(model)?)),
    size,
};

/// Uniform on ±1, and the same on every machine: SplitMix64's mixing of the seed, then of the place
/// in its stream.
fn random(seed: u64, place: usize) -> f64 {
    let mix = |x: u64| {
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    let bits = mix(mix(seed).wrapping_add((place as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    (bits >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
}

fn listed(table: &Section, key: &'static Key, count: usize) -> Checked<Vec<f64>> {
    let mut values = vec![0.0; count];
    table.per_part(key, None, &mut values).map(|()| values)
}

fn size(model: &Section) -> Checked<Option<Size>> {
    let (count, is_sticking) = (
        model.count(&COUNT)?,
        model.choice(&FRICTION)?.0 != "rate-state",
    );
    // All may slide at once, in a stepper for the next power of two.
    let bytes_under = move |method: Method| match method {
        _ if !is_sticking => general_bytes(method),
        Method::Leapfrog => 80,
        _ if method.is_adaptive() => 80 + 1020 * count.next_power_of_two() / count,
        _ => 80 + general_bytes(method) * count.next_power_of_two() / count,
    };
    Ok(Some(Size {
        key: &COUNT,
        numbers: count * if is_sticking { 2 } else { 3 },
        facts: super::facts(is_sticking),
        bytes_under: Box::new(bytes_under),
    }))
}

pub(super) fn read(model: &Section) -> Checked<Blocks> {
    let (count, seed) = (model.count(&COUNT)?, model.number(&SEED)? as u64);
    let springs = Springs {
        is_periodic: model.choice(&ENDS)?.0 == "periodic",
        masses: listed(model, &MASS, count)?,
        stiffness: listed(model, &DRIVER_STIFFNESS, count)?,
        coupling: model.number(&COUPLING)?,
        speed: model.number(&DRIVER_SPEED)?,
        origin: 0.0,
    };
    let (mut position, mut velocity) = (
        listed(model, &POSITION, count)?,
        listed(model, &VELOCITY, count)?,
    );
    let (jitter, mut given_start) = (model.number(&JITTER)?, DefaultHasher::new());
    let given = position.iter().chain(&velocity).chain([&jitter]);
    given.for_each(|value| given_start.write_u64(value.to_bits()));
    given_start.write_u64(if jitter > 0.0 { seed } else { 0 });
    if !model.has(&POSITION) {
        position.fill(springs.speed * start_time(model)?);
    }
    let (table, mut ages) = (model.table(&CATALOG)?, Vec::new());
    let mut is_scattered = false;
    let friction = match model.choice(&FRICTION)? {
        ("rate-state", friction) => {
            model.note_unused(&BACK_SLIP, "rate-and-state blocks only move forward");
            let law = read_rate_state(model, &friction, &table, &springs)?;
            if !model.has(&POSITION) {
                let lags =
                    springs.places_under(law.friction(springs.speed, law.dc / springs.speed));
                position.iter_mut().zip(lags).for_each(|(x, lag)| *x += lag);
            }
            if !model.has(&VELOCITY) {
                velocity.fill(springs.speed);
            } else if velocity.iter().any(|&v| v <= 0.0) {
                return model.fault(
                    &VELOCITY,
                    "must be above 0 under rate-and-state friction, which takes its logarithm",
                );
            }
            ages = vec![law.dc / springs.speed; count];
            Friction::RateState(law)
        }
        (law, friction) => {
            table.note_unused(&SPEED_THRESHOLD, "it is for rate-and-state friction");
            is_scattered = friction.has(&SCATTER);
            let sticking = read_sticking(model, &friction, law, count, seed)?;
            if !sticking.slips_back && velocity.iter().any(|&v| v < 0.0) {
                return model.fault(
                    &VELOCITY,
                    "is backwards, which model.back_slip = false forbids",
                );
            }
            Friction::Sticking(sticking)
        }
    };
    if !is_scattered && !model.has(&JITTER) {
        model.note_unused(
            &SEED,
            "nothing is random without jitter or friction.scatter",
        );
    }
    if count == 1 {
        model.note_unused(&COUPLING, "one block has no neighbour");
    }
    position
        .iter_mut()
        .enumerate()
        .for_each(|(block, x)| *x += jitter * random(seed, 2 * block));
    let catalog = read_catalog(&table)?;
    let start = [position, velocity, ages].concat();
    let families = [("x", "m"), ("v", "m/s"), ("state", "s")]
        .map(|(stem, unit)| Family::numbered(stem, unit, count));
    let layout =
        Layout::new(families[..start.len() / count].to_vec()).with_positions(count, count / 2);
    Ok(Blocks {
        layout,
        springs: Arc::new(springs),
        friction,
        catalog,
        start,
        given_start: given_start.finish(),
    })
}

fn read_sticking(
    model: &Section,
    friction: &Section,
    law: &str,
    count: usize,
    seed: u64,
) -> Checked<Arc<Sticking>> {
    let (mut holding, scatter) = (
        listed(friction, &STATIC, count)?,
        friction.number(&SCATTER)?,
    );
    let least: Vec<f64> = holding
        .iter()
        .map(|holding| holding * (1.0 - scatter))
        .collect();
    holding
        .iter_mut()
        .enumerate()
        .for_each(|(block, holding)| *holding *= 1.0 + scatter * random(seed, 2 * block + 1));
    let (sliding, weakening) = if law == "weakening" {
        let kept = 1.0 - friction.number(&DROP)?;
        (
            holding.iter().map(|holding| holding * kept).collect(),
            1.0 / friction.number(&SPEED)?,
        )
    } else {
        let sliding = listed(friction, &DYNAMIC, count)?;
        if let Some((sliding, least)) = sliding
            .iter()
            .zip(&least)
            .find(|(sliding, least)| **sliding > **least * (1.0 + 1e-12))
        {
            let (sliding, least) = (figure(*sliding, 6), figure(*least, 6));
            let cure = "such a block could never start. Lower it, or raise model.friction.static";
            return friction.fault(
                &DYNAMIC,
                format!("is {sliding}, above a static friction of {least}: {cure}"),
            );
        }
        (sliding, 0.0)
    };
    let slips_back = !model.has(&BACK_SLIP) || model.flag(&BACK_SLIP)?;
    Ok(Arc::new(Sticking {
        holding,
        sliding,
        weakening,
        slips_back,
    }))
}

fn read_rate_state(
    model: &Section,
    friction: &Section,
    catalog: &Section,
    springs: &Springs,
) -> Checked<RateState> {
    if springs.speed <= 0.0 {
        return model.fault(
            &DRIVER_SPEED,
            "must be above 0 under rate-and-state friction, whose blocks never stop",
        );
    } else if springs.stiffness.contains(&0.0) && !model.has(&POSITION) {
        return model.fault(
            &DRIVER_STIFFNESS,
            "must be above 0 for steady sliding to start from; or give model.position",
        );
    }
    Ok(RateState {
        normal: friction.number(&NORMAL)?,
        mu0: friction.number(&MU0)?,
        a: friction.number(&A)?,
        b: friction.number(&B)?,
        dc: friction.number(&DC)?,
        v_ref: friction.number(&V_REF)?,
        is_aging: friction.choice(&EVOLUTION)?.0 == "aging",
        threshold: catalog
            .optional_number(&SPEED_THRESHOLD)?
            .unwrap_or(10.0 * springs.speed),
    })
}

fn read_catalog(table: &Section) -> Checked<Catalog> {
    let fit = table
        .has(&FIT)
        .then(|| listed(table, &FIT, 2))
        .transpose()?
        .map(|fit| [fit[0], fit[1]]);
    if fit.is_some_and(|[low, high]| low >= high) {
        return table.fault(&FIT, "must be [low, high], with low below high");
    }
    Ok(Catalog {
        after: table.optional_number(&AFTER)?.unwrap_or(f64::NEG_INFINITY),
        fit,
    })
}
