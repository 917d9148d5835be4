//! The membrane's keys.

use hooke_schema::key::Allowed::{Any, Positive, Whole};
use hooke_schema::key::{Form, Key, Variant, most_parts};
use hooke_schema::{Checked, Section};

use super::skin::{self, Skin};
use super::tones::Outline;
use super::{Membrane, facts};
use crate::keys::{DAMPING, pair};
use crate::lattice::formula::Formula;
use crate::{Family, Grid, Kind, Layout, Size, general_bytes};

const MOST_BEADS: u64 = most_parts(100_000_000, 1_000_000);

static BEADS: Key = Key::per_part(
    "beads",
    Whole(1, 100_000),
    "",
    "Across: along both sides, or along x and along y.",
)
.or(64.0)
.slider(1.0, 256.0)
.titled("Beads across|Columns|Rows");
static SIZE: Key = Key::per_part(
    "size",
    Positive,
    "m",
    "A square's side, a rectangle's two, or a circle's diameter.",
)
.or(1.0)
.slider(0.1, 4.0)
.titled("Size across|Width|Depth");
static SHAPE: Key = Key::new(
    "shape",
    Form::Choice(
        "kind",
        &[
            Variant {
                name: "rectangle",
                help: "all the beads move.",
                keys: &[],
            },
            Variant {
                name: "circle",
                help: "the beads outside it stay at 0.",
                keys: &[],
            },
        ],
    ),
    "That of the rim, which is fixed.",
)
.titled("Shape of the rim");
static TENSION: Key = Key::number("tension", Positive, "N/m", "The pull across a metre.")
    .or(1.0)
    .slider(0.01, 100.0)
    .titled("Tension");
static DENSITY: Key = Key::number("density", Positive, "kg/m²", "The mass of a square metre.")
    .or(1.0)
    .slider(0.05, 10.0)
    .titled("Mass of a square metre");
pub(super) static START: Key = Key::per_part("start", Any, "m", "Each bead's starting height.")
    .of(&["x", "y"])
    .or(0.0);
pub(super) static VELOCITY: Key =
    Key::per_part("velocity", Any, "m/s", "Each bead's starting velocity.")
        .of(&["x", "y"])
        .or(0.0);
static MODE: Key = Key::per_part(
    "mode",
    Whole(0, 50),
    "",
    "Two numbers, [m, n]: a mode that is added to `start`.",
)
.or_else("none");
pub(super) static HEIGHT: Key =
    Key::number("height", Any, "m", "Of that mode.").or_else("a tenth of the size");

pub static KIND: Kind = Kind {
    name: "membrane",
    keys: &[
        &BEADS, &SIZE, &SHAPE, &TENSION, &DENSITY, &DAMPING, &START, &VELOCITY, &MODE, &HEIGHT,
    ],
    read: |model| Ok(std::sync::Arc::new(read(model)?)),
    size,
};

fn counts(model: &Section) -> Checked<[usize; 2]> {
    let [columns, rows] = pair(model, &BEADS)?;
    if columns * rows > MOST_BEADS as f64 {
        return model.fault(
            &BEADS,
            format!("gives {columns} × {rows} beads, and a membrane may have {MOST_BEADS}; make it smaller"),
        );
    }
    Ok([columns as usize, rows as usize])
}

fn size(model: &Section) -> Checked<Option<Size>> {
    let [columns, rows] = counts(model)?;
    Ok(Some(Size {
        key: &BEADS,
        numbers: 2 * columns * rows,
        facts: facts(0.0),
        bytes_under: Box::new(|method| match Formula::of(method) {
            Some(_) => 32,
            // The factors of a sheet are fuller than a string's.
            None if method.is_implicit() => 6 * general_bytes(method),
            None => general_bytes(method),
        }),
    }))
}

pub(super) fn read(model: &Section) -> Checked<Membrane> {
    let (counts, size) = (counts(model)?, pair(model, &SIZE)?);
    let outline = Outline {
        size,
        is_round: model.choice(&SHAPE)?.0 == "circle",
    };
    if outline.is_round && size[0] != size[1] {
        return model.fault(&SIZE, "must be one number for a circle: its diameter");
    }
    let spacing = [0, 1].map(|axis| size[axis] / (counts[axis] + 1) as f64);
    let (tension, density) = (model.number(&TENSION)?, model.number(&DENSITY)?);
    let [along, across] = spacing.map(|spacing| tension / density / spacing / spacing);
    let mass = density * spacing[0] * spacing[1];
    if ![along, across]
        .iter()
        .all(|own| (1e-100..1e100).contains(own))
        || !mass.is_normal()
    {
        return model.fault(
            &TENSION,
            "is out of all proportion to model.density and model.size; check their units",
        );
    }
    let rows = match outline.is_round {
        true => skin::circle(counts, across / along),
        false => skin::rectangle(counts),
    };
    let skin = Skin {
        columns: counts[0],
        rows: rows.into(),
        stiffness: along,
        ratio: across / along,
        damping: model.number(&DAMPING)?,
    };
    let grid = Grid {
        counts,
        first: spacing,
        spacing,
    };
    let mut heights = listed(model, &START, &skin, &grid)?;
    if let Some((numbers, height)) = read_mode(model, outline)? {
        let mode = outline.mode(numbers);
        let shape = (0..skin.beads()).map(|bead| match skin.is_free(bead) {
            true => mode(grid.place(bead)),
            false => 0.0,
        });
        let shape: Vec<f64> = shape.collect();
        let peak = shape.iter().fold(0.01, |most, z| z.abs().max(most));
        heights.resize(skin.beads(), 0.0);
        heights
            .iter_mut()
            .zip(shape)
            .for_each(|(z, own)| *z += height * own / peak);
    }
    // The main bead is off the middle, and so at a node of no low mode.
    let [column, row] =
        [(0, 0.31), (1, 0.42)].map(|(axis, share)| (share * counts[axis] as f64) as usize);
    let families =
        [("z", "m"), ("v", "m/s")].map(|(stem, unit)| Family::numbered(stem, unit, skin.beads()));
    let mut membrane = Membrane {
        layout: Layout::new(families.into())
            .with_positions(skin.beads(), row * counts[0] + column)
            .on_grid(Some(grid)),
        start: [heights, listed(model, &VELOCITY, &skin, &grid)?],
        skin,
        grid,
        outline,
        mass,
        speed: (tension / density).sqrt(),
        has_mode: model.has(&MODE),
        swing: 0.0,
        excited: Default::default(),
        tones: Default::default(),
    };
    membrane.swing = membrane.expected_swing();
    Ok(membrane)
}

/// It is empty if all are 0.
fn listed(model: &Section, key: &'static Key, skin: &Skin, grid: &Grid) -> Checked<Vec<f64>> {
    if !model.has(key) {
        return Ok(Vec::new());
    }
    // A formula need have no value outside a circle, so there it is read at the middle.
    let middle = grid.counts[1] / 2 * grid.counts[0] + grid.counts[0] / 2;
    let place = |bead: usize| grid.place(if skin.is_free(bead) { bead } else { middle });
    let mut values = vec![0.0; skin.beads()];
    model.per_place(key, Some(&BEADS), &mut values, &place)?;
    for (row, values) in skin.rows.iter().zip(values.chunks_mut(skin.columns)) {
        values[..row.free.start].fill(0.0);
        values[row.free.end..].fill(0.0);
    }
    Ok(if values.iter().all(|&value| value == 0.0) {
        Vec::new()
    } else {
        values
    })
}

fn read_mode(model: &Section, outline: Outline) -> Checked<Option<([u32; 2], f64)>> {
    if !model.has(&MODE) {
        model.note_unused(&HEIGHT, "it is for model.mode");
        return Ok(None);
    }
    let (numbers, [m, n]) = (
        pair(model, &MODE)?.map(|own| own as u32),
        outline.lowest_numbers(),
    );
    if numbers[0] < m || numbers[1] < n {
        return model.fault(
            &MODE,
            format!("counts from [{m}, {n}], the lowest mode of this shape"),
        );
    }
    let usual = 0.1 * outline.size[0].min(outline.size[1]);
    Ok(Some((
        numbers,
        model.optional_number(&HEIGHT)?.unwrap_or(usual),
    )))
}
