//! The keys of spring blocks.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use hooke_ode::Method;
use hooke_schema::key::Allowed::{Any, NotNegative, Positive, Whole};
use hooke_schema::key::{Form, Key, Variant, most_parts};
use hooke_schema::{Checked, Section};

use super::driver::Driver;
use super::friction_keys::{
    BACK_SLIP, FRICTION, PLACE, SCATTER, SIZE, SPEED_THRESHOLD, listed, random, read_rate_state,
    read_sticking,
};
use super::groups::Groups;
use super::rate_state::RateState;
use super::springs::Springs;
use super::{Blocks, Friction};
use crate::catalog::Catalog;
use crate::keys::{pair, start_time};
use crate::{Family, Grid, Kind, Layout, Size, general_bytes};

const MOST_BLOCKS: u64 = most_parts(10_000_000, 1_000_000);

static COUNT: Key = Key::per_part(
    "count",
    Whole(1, MOST_BLOCKS),
    "",
    "The blocks in a row, or a sheet's [columns, rows].",
)
.or(1.0)
.slider(1.0, 500.0)
.titled("Number of blocks|Columns|Rows");
static SPACING: Key = Key::number(
    "spacing",
    SIZE,
    "m",
    "Between the blocks' places on the fault, for expressions and the catalogue.",
)
.or(1.0);
static ENDS: Key = Key::new(
    "ends",
    Form::Choice(
        "kind",
        &[
            Variant {
                name: "free",
                help: "a block at an edge has no neighbour beyond it.",
                keys: &[],
            },
            Variant {
                name: "periodic",
                help: "the last block of each row and column is joined to the first.",
                keys: &[],
            },
        ],
    ),
    "How the fault ends.",
)
.titled("Ends of the fault");
static MASS: Key = Key::per_part("mass", SIZE, "kg", "Of each block.")
    .of(PLACE)
    .or(1.0)
    .slider(0.1, 10.0)
    .titled("Mass of [block]");
static DRIVER_STIFFNESS: Key = Key::per_part(
    "driver_stiffness",
    NotNegative,
    "N/m",
    "Of the spring from the driver to each block.",
)
.of(PLACE)
.or(1.0)
.slider(0.1, 10.0)
.titled("Driving spring of [block]");
static COUPLING: Key = Key::number(
    "coupling",
    NotNegative,
    "N/m",
    "Of the springs between neighbours.",
)
.or(1.0)
.slider(0.0, 20.0)
.titled("Springs between blocks");
static DRIVER_SPEED: Key = Key::number(
    "driver_speed",
    Any,
    "m/s",
    "The driver's place is its integral from t = 0.",
)
.of(&["t"])
.or(0.01)
.slider(1e-6, 1.0)
.titled("Speed of the driver");
pub(super) static POSITION: Key = Key::per_part(
    "position",
    Any,
    "m",
    "At the start. Left out, it is the driver's place then or, under rate-and-state, that of \
     steady \
     sliding.",
)
.of(PLACE)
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
static CATALOG: Key = Key::new(
    "catalog",
    Form::Table(&[&AFTER, &FIT, &SPEED_THRESHOLD]),
    "Which earthquakes count.",
);

pub static KIND: Kind = Kind {
    name: "blocks",
    keys: &[
        &COUNT,
        &SPACING,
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

/// With whether it was given as a sheet.
fn read_grid(model: &Section) -> Checked<(Grid, bool)> {
    let (is_sheet, [columns, rows]) =
        (model.optional_number(&COUNT).is_err(), pair(model, &COUNT)?);
    let rows = if is_sheet { rows } else { 1.0 };
    if columns * rows > MOST_BLOCKS as f64 {
        return model.fault(
            &COUNT,
            format!("gives {columns} × {rows} blocks, and a fault may have {MOST_BLOCKS}; make it smaller"),
        );
    }
    let grid = Grid {
        counts: [columns as usize, rows as usize],
        first: [0.0; 2],
        spacing: [model.number(&SPACING)?; 2],
    };
    Ok((grid, is_sheet))
}

/// The columns and the rows that are stepped.
fn stepped(grid: &Grid) -> [usize; 2] {
    if grid.counts.contains(&1) {
        [grid.count(), 1]
    } else {
        grid.counts
    }
}

fn size(model: &Section) -> Checked<Option<Size>> {
    let (grid, is_sticking) = (
        read_grid(model)?.0,
        model.choice(&FRICTION)?.0 != "rate-state",
    );
    let (count, [columns, rows]) = (grid.count(), stepped(&grid));
    // All may slide at once, in a stepper for the next power of two.
    let bytes_under = move |method: Method| match method {
        // The factors of a sheet are fuller than a row's.
        _ if !is_sticking && rows > 1 && method.is_implicit() => 4 * general_bytes(method),
        _ if !is_sticking => general_bytes(method),
        Method::Leapfrog => 60 + 24 * Groups::slots_in_a_row(columns) / columns,
        _ if method.is_adaptive() => 80 + 1020 * count.next_power_of_two() / count,
        _ => 80 + general_bytes(method) * count.next_power_of_two() / count,
    };
    Ok(Some(Size {
        key: &COUNT,
        numbers: count * if is_sticking { 2 } else { 3 },
        facts: super::facts(is_sticking, rows > 1),
        bytes_under: Box::new(bytes_under),
    }))
}

fn read_driver(model: &Section, start: f64) -> Checked<Driver> {
    let Some(formula) = model.formula(&DRIVER_SPEED)? else {
        return Ok(Driver::steady(model.number(&DRIVER_SPEED)?));
    };
    let driver = Driver::following(formula, start);
    match driver.place(start).is_finite() && driver.speed.is_finite() {
        true => Ok(driver),
        false => model.fault(
            &DRIVER_SPEED,
            "must have a value from t = 0 to the run's start, since the driver's place is its integral",
        ),
    }
}

pub(super) fn read(model: &Section) -> Checked<Blocks> {
    let ((grid, is_sheet), seed) = (read_grid(model)?, model.number(&SEED)? as u64);
    let (count, [columns, rows], start_time) = (grid.count(), stepped(&grid), start_time(model)?);
    let springs = Springs {
        columns,
        rows,
        is_periodic: model.choice(&ENDS)?.0 == "periodic",
        masses: listed(model, &MASS, &grid)?,
        stiffness: listed(model, &DRIVER_STIFFNESS, &grid)?,
        coupling: model.number(&COUPLING)?,
        driver: read_driver(model, start_time)?,
    };
    let (mut position, mut velocity, speed) = (
        listed(model, &POSITION, &grid)?,
        listed(model, &VELOCITY, &grid)?,
        springs.driver.speed,
    );
    let (jitter, mut given_start) = (model.number(&JITTER)?, DefaultHasher::new());
    let given = position.iter().chain(&velocity).chain([&jitter]);
    given.for_each(|value| given_start.write_u64(value.to_bits()));
    given_start.write_u64(if jitter > 0.0 { seed } else { 0 });
    if !model.has(&POSITION) {
        position.fill(springs.driver(start_time));
    }
    let (table, mut ages) = (model.table(&CATALOG)?, Vec::new());
    let mut is_scattered = false;
    let friction = match model.choice(&FRICTION)? {
        ("rate-state", friction) => {
            model.note_unused(&BACK_SLIP, "rate-and-state blocks only move forward");
            if speed <= 0.0 {
                return model.fault(
                    &DRIVER_SPEED,
                    "must start above 0 under rate-and-state friction, whose blocks never stop",
                );
            }
            let law = read_rate_state(&friction, &table, &grid)?;
            if !model.has(&POSITION) {
                let lags = steady_lags(model, &law, &springs)?;
                position.iter_mut().zip(lags).for_each(|(x, lag)| *x += lag);
            }
            if !model.has(&VELOCITY) {
                velocity.fill(speed);
            } else if velocity.iter().any(|&v| v <= 0.0) {
                return model.fault(
                    &VELOCITY,
                    "must be above 0 under rate-and-state friction, which takes its logarithm",
                );
            }
            ages = law.contacts.iter().map(|own| own.dc / speed).collect();
            Friction::RateState(Arc::new(law))
        }
        (law, friction) => {
            table.note_unused(&SPEED_THRESHOLD, "it is for rate-and-state friction");
            is_scattered = friction.has(&SCATTER);
            let sticking = read_sticking(model, &friction, law, &grid, seed)?;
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
    let layout = Layout::new(families[..start.len() / count].to_vec())
        .with_positions(count, rows / 2 * columns + columns / 2)
        .on_grid(is_sheet.then_some(grid));
    Ok(Blocks {
        layout,
        grid,
        springs: Arc::new(springs),
        friction,
        catalog,
        start,
        given_start: given_start.finish(),
    })
}

/// The places of steady sliding, with the driver at 0.
fn steady_lags(model: &Section, law: &RateState, springs: &Springs) -> Checked<Vec<f64>> {
    let forces = (0..springs.count()).map(|block| law.steady_friction(block, springs.driver.speed));
    let lags =
        (!springs.stiffness.contains(&0.0)).then(|| springs.places_under(&Vec::from_iter(forces)));
    lags.flatten().map_or_else(
        || {
            model.fault(
                &DRIVER_STIFFNESS,
                "must be above 0 for steady sliding to start from; or give model.position",
            )
        },
        Ok,
    )
}

fn read_catalog(table: &Section) -> Checked<Catalog> {
    let fit = table.has(&FIT).then(|| pair(table, &FIT)).transpose()?;
    if fit.is_some_and(|[low, high]| low >= high) {
        return table.fault(&FIT, "must be [low, high], with low below high");
    }
    Ok(Catalog {
        after: table.optional_number(&AFTER)?.unwrap_or(f64::NEG_INFINITY),
        fit,
    })
}
