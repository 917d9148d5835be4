//! Measured points that lie over a plot.

use std::sync::Arc;

use hooke_models::extensions::DataFile;
use hooke_schema::curve::{Curve, FILE, X, Y};
use hooke_schema::data::{self, Column};
use hooke_schema::format::exact;
use hooke_schema::key::Key;
use hooke_schema::node::Value;
use hooke_schema::{Checked, Section};

use super::write::inline;

/// No more of a file's rows are written into a scene.
const MOST_LISTED: usize = 2000;

/// It is cheap to clone.
#[derive(Clone)]
pub struct Overlay(Arc<Parts>);

struct Parts {
    /// As an inline table.
    text: String,
    points: Vec<[f64; 2]>,
    file: Option<DataFile>,
}

fn points_of(x: &[f64], y: &[f64]) -> Vec<[f64; 2]> {
    let pairs = x.iter().zip(y).map(|(&x, &y)| [x, y]);
    pairs
        .filter(|point| !point[0].is_nan() && !point[1].is_nan())
        .collect()
}

impl Overlay {
    /// From a table, or a list of so many at most.
    pub(super) fn read_all(plot: &Section, key: &Key, most: usize) -> Checked<Vec<Self>> {
        let (keys, mut all) = ([&FILE, &X, &Y], Vec::new());
        let listed = match plot.node(key.name).value {
            Value::Absent => return Ok(all),
            Value::List(_) => plot
                .limit(key, most)
                .and_then(|()| plot.tables_of(key, &keys))?,
            _ => vec![plot.table(key)?],
        };
        let nodes = plot
            .list(key)
            .unwrap_or(std::slice::from_ref(plot.node(key.name)));
        for (table, node) in listed.iter().zip(nodes) {
            table.allow(&keys, None)?;
            let Curve { x, y, source } = table.curve(true)?;
            let points = points_of(&x, &y);
            let file = source.map(|(path, _)| DataFile {
                key: table.path(FILE.name).trim_end_matches(".file").to_owned(),
                path,
                x: points.iter().map(|point| point[0]).collect(),
                y: points.iter().map(|point| point[1]).collect(),
            });
            let text = inline(node).to_string();
            all.push(Self(Arc::new(Parts { text, points, file })));
        }
        Ok(all)
    }

    /// Two columns of a file's text, as lists. Of many rows it keeps every so-manyth.
    pub fn of_columns(text: &str, columns: [usize; 2]) -> Result<Self, String> {
        let values = data::read_with_gaps(text, &columns.map(Column::Numbered))?.values;
        let all = points_of(&values[0], &values[1]);
        let stride = all.len().div_ceil(MOST_LISTED).max(1);
        let points: Vec<[f64; 2]> = all.into_iter().step_by(stride).collect();
        let [x, y] = [0, 1].map(|k| {
            points
                .iter()
                .map(|point| exact(point[k]))
                .collect::<Vec<_>>()
                .join(", ")
        });
        let text = format!("{{ x = [{x}], y = [{y}] }}");
        Ok(Self(Arc::new(Parts {
            text,
            points,
            file: None,
        })))
    }

    pub fn points(&self) -> &[[f64; 2]] {
        &self.0.points
    }

    pub(super) fn file(&self) -> Option<&DataFile> {
        self.0.file.as_ref()
    }

    pub(super) fn to_toml(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for Overlay {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl std::fmt::Debug for Overlay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.100}", self.0.text)
    }
}
