//! The keys of the blocks' friction.

use std::sync::Arc;

use hooke_schema::format::figure;
use hooke_schema::key::Allowed::{Between, NotNegative, Positive};
use hooke_schema::key::{Allowed, Form, Key, Variant};
use hooke_schema::{Checked, Section};

use super::rate_state::{Contact, RateState};
use super::springs::Sticking;
use crate::Grid;

pub const SIZE: Allowed = Between(1e-30, 1e30);
/// A block's place on the fault.
pub const PLACE: &[&str] = &["x", "y"];

pub static BACK_SLIP: Key = Key::new(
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
.of(PLACE)
.or(1.0)
.slider(0.0, 20.0)
.titled("Static friction on [block]");
static DYNAMIC: Key = Key::per_part(
    "dynamic",
    NotNegative,
    "N",
    "The friction on a sliding block.",
)
.of(PLACE)
.or(0.6)
.slider(0.0, 20.0)
.titled("Sliding friction on [block]");
pub static SCATTER: Key = Key::number(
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
.slider(0.0, 0.5)
.titled("Share lost at once");
static SPEED: Key = Key::number("speed", SIZE, "m/s", "At which the friction has halved.")
    .or(0.5)
    .slider(0.02, 5.0)
    .titled("Speed that halves it");
static NORMAL: Key = Key::per_part("normal", Positive, "N", "The force on the floor.")
    .of(PLACE)
    .slider(1.0, 100.0)
    .titled("Normal force on [block]");
static MU0: Key = Key::number(
    "mu0",
    NotNegative,
    "",
    "The coefficient in steady sliding at `v_ref`.",
)
.or(0.6);
static A: Key = Key::per_part("a", Positive, "", "The direct effect of speed.")
    .of(PLACE)
    .slider(0.001, 0.05)
    .titled("Direct effect a of [block]");
static B: Key = Key::per_part("b", NotNegative, "", "The effect of the contacts' age.")
    .of(PLACE)
    .slider(0.001, 0.05)
    .titled("Ageing effect b of [block]");
static DC: Key = Key::per_part("dc", SIZE, "m", "The slip that renews the contacts.")
    .of(PLACE)
    .slider(0.001, 0.1)
    .titled("Renewal slip of [block]");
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
)
.titled("Law of ageing");
pub static FRICTION: Key = Key::new(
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
)
.titled("Law of friction");

pub static SPEED_THRESHOLD: Key = Key::number(
    "speed_threshold",
    Positive,
    "m/s",
    "A rate-and-state block slides while it is faster.",
)
.or_else("10 × the driver's greatest speed so far");

/// Uniform on ±1, and the same on every machine: SplitMix64's mixing of the seed, then of the place
/// in its stream.
pub fn random(seed: u64, place: usize) -> f64 {
    let mix = |x: u64| {
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    let bits = mix(mix(seed).wrapping_add((place as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    (bits >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
}

pub fn listed(table: &Section, key: &'static Key, grid: &Grid) -> Checked<Vec<f64>> {
    let mut values = vec![0.0; grid.count()];
    table
        .per_place(key, None, &mut values, &|block| grid.place(block))
        .map(|()| values)
}

pub fn read_sticking(
    model: &Section,
    friction: &Section,
    law: &str,
    grid: &Grid,
    seed: u64,
) -> Checked<Arc<Sticking>> {
    let (mut holding, scatter) = (listed(friction, &STATIC, grid)?, friction.number(&SCATTER)?);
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
        let sliding = listed(friction, &DYNAMIC, grid)?;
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

pub fn read_rate_state(friction: &Section, catalog: &Section, grid: &Grid) -> Checked<RateState> {
    let (normal, mu0) = (listed(friction, &NORMAL, grid)?, friction.number(&MU0)?);
    let [a, b, dc] = [&A, &B, &DC].map(|key| listed(friction, key, grid));
    let (a, b, dc) = (a?, b?, dc?);
    let contact = |k: usize| Contact {
        normal: normal[k],
        a: a[k],
        b: b[k],
        dc: dc[k],
    };
    Ok(RateState {
        contacts: (0..grid.count()).map(contact).collect(),
        mu0,
        v_ref: friction.number(&V_REF)?,
        is_aging: friction.choice(&EVOLUTION)?.0 == "aging",
        threshold: catalog.optional_number(&SPEED_THRESHOLD)?,
    })
}
