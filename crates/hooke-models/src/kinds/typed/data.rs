//! `model.data`: measured functions, from a file or from lists.

use std::sync::Arc;

use hooke_expr::{Interpolation, Table};
use hooke_schema::curve::{Curve, FILE, X, Y};
use hooke_schema::format::exact;
use hooke_schema::key::{Form, Key};
use hooke_schema::node::Entry;
use hooke_schema::{Checked, Section};

use crate::extensions::DataFile;

static INTERPOLATION: Key = Key::new(
    "interpolation",
    Form::Word(&["linear", "cubic", "previous"]),
    "",
)
.or_else("linear");

pub fn read(all: &Section, entry: &Entry) -> Checked<(Arc<Table>, Option<DataFile>)> {
    let table = all.named_table(entry, &[&FILE, &X, &Y, &INTERPOLATION])?;
    let ways = [
        Interpolation::Linear,
        Interpolation::Cubic,
        Interpolation::Previous,
    ];
    let interpolation = ways[table.pick(&INTERPOLATION)?];
    let Curve { x, y, source } = table.curve(false)?;
    check_order(&x, interpolation).or_else(|(row, why)| match &source {
        None => table.fault(&X, format!("{why}, at item {row}")),
        Some((path, lines)) => {
            let (path, line) = (path.display(), lines[row]);
            table.fault(&FILE, format!("names {path}, where line {line} {why}"))
        }
    })?;
    let (function, key) = (
        Arc::new(Table::new(&x, &y, interpolation)),
        all.path(&entry.name),
    );
    Ok((
        function,
        source.map(|(path, _)| DataFile { key, path, x, y }),
    ))
}

/// The error is a row, and what it does wrong.
fn check_order(x: &[f64], interpolation: Interpolation) -> Result<(), (usize, String)> {
    for (row, &[before, now]) in (1..).zip(x.array_windows()) {
        if now < before {
            return Err((
                row,
                format!(
                    "goes backward, from {} to {}; sort the rows",
                    exact(before),
                    exact(now)
                ),
            ));
        } else if now == before && interpolation == Interpolation::Cubic {
            return Err((
                row,
                format!("repeats {}, which a cubic cannot; delete one", exact(now)),
            ));
        }
    }
    Ok(())
}
