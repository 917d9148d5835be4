//! `model.data`: measured functions, from a file or from lists.

use std::sync::Arc;

use hooke_expr::{Interpolation, Table};
use hooke_schema::data::{self, Column};
use hooke_schema::format::exact;
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::node::{Entry, Value};
use hooke_schema::{Checked, Section};

use crate::extensions::DataFile;

const COLUMN: Form = Form::Other("a column's header or number, or with no file a list of numbers");
static FILE: Key = Key::new("file", Form::Other("a path"), "");
static X: Key = Key::new("x", COLUMN, "");
static Y: Key = Key::new("y", COLUMN, "");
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
    if !table.has(&FILE) {
        let (x, y) = (listed(&table, &X)?, listed(&table, &Y)?);
        if x.len() != y.len() {
            return table.fault(&Y, format!("has {} values, but x has {}", y.len(), x.len()));
        }
        check_order(&x, interpolation)
            .or_else(|(row, why)| table.fault(&X, format!("{why}, at item {row}")))?;
        return Ok((Arc::new(Table::new(&x, &y, interpolation)), None));
    }
    let (path, text) = table.file(&FILE).map_err(|mut fault| {
        if fault.complaint.contains("only a scene file") {
            fault.complaint +=
                ". Copy a link to it there, which holds the data; or give x and y as lists";
        }
        fault
    })?;
    let refuse = |why: String| format!("names {}, where {why}", path.display());
    let wanted = [column(&table, &X, 0)?, column(&table, &Y, 1)?];
    let mut columns = data::read(&text, &wanted).or_else(|why| table.fault(&FILE, refuse(why)))?;
    let (y, x) = (columns.values.swap_remove(1), columns.values.swap_remove(0));
    check_order(&x, interpolation).or_else(|(row, why)| {
        table.fault(&FILE, refuse(format!("line {} {why}", columns.lines[row])))
    })?;
    let function = Arc::new(Table::new(&x, &y, interpolation));
    Ok((
        function,
        Some(DataFile {
            key: all.path(&entry.name),
            path,
            x,
            y,
        }),
    ))
}

fn listed(table: &Section, key: &Key) -> Checked<Vec<f64>> {
    if !matches!(&table.node(key.name).value, Value::List(items) if !items.is_empty()) {
        return table.mismatch(key);
    }
    let (items, as_number) = (
        table.list(key)?,
        Key::number(key.name, Allowed::Any, "", ""),
    );
    let numbers = items.iter().enumerate();
    numbers
        .map(|(index, item)| table.number_in(item, &as_number, Some(index)))
        .collect()
}

fn column<'a>(table: &Section<'a>, key: &Key, usual: usize) -> Checked<Column<'a>> {
    match &table.node(key.name).value {
        Value::Absent => Ok(Column::Numbered(usual)),
        Value::Text(name) => Ok(Column::Named(name)),
        Value::Number(place) if *place == *place as u32 as f64 => {
            Ok(Column::Numbered(*place as usize))
        }
        _ => table.mismatch(key),
    }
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
