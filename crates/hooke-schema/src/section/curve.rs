//! Reading measured points: two columns of a file, or two lists.

use std::path::PathBuf;

use super::Section;
use crate::Checked;
use crate::data::{self, Column};
use crate::key::{Allowed, Form, Key};
use crate::node::Value;

const COLUMN: Form = Form::Other("a column's header or number, or with no file a list of numbers");
pub static FILE: Key = Key::new("file", Form::Other("a path"), "");
pub static X: Key = Key::new("x", COLUMN, "");
pub static Y: Key = Key::new("y", COLUMN, "");

pub struct Curve {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// Its file, and each point's line there.
    pub source: Option<(PathBuf, Vec<usize>)>,
}

impl<'a> Section<'a> {
    /// From this table's `file`, `x` and `y`. If it `has_gaps`, an empty cell is NaN.
    pub fn curve(&self, has_gaps: bool) -> Checked<Curve> {
        if !self.has(&FILE) {
            let (x, y) = (self.listed(&X)?, self.listed(&Y)?);
            if x.len() != y.len() {
                return self.fault(&Y, format!("has {} values, but x has {}", y.len(), x.len()));
            }
            return Ok(Curve { x, y, source: None });
        }
        let (path, text) = self.file(&FILE).map_err(|mut fault| {
            if fault.complaint.contains("only a scene file") {
                fault.complaint +=
                    ". Copy a link to it there, which holds the data; or give x and y as lists";
            }
            fault
        })?;
        let read = if has_gaps {
            data::read_with_gaps
        } else {
            data::read
        };
        let mut columns = read(&text, &[self.column(&X, 0)?, self.column(&Y, 1)?])
            .or_else(|why| self.fault(&FILE, format!("names {}, where {why}", path.display())))?;
        Ok(Curve {
            y: columns.values.swap_remove(1),
            x: columns.values.swap_remove(0),
            source: Some((path, columns.lines)),
        })
    }

    fn listed(&self, key: &Key) -> Checked<Vec<f64>> {
        if !matches!(&self.node(key.name).value, Value::List(items) if !items.is_empty()) {
            return self.mismatch(key);
        }
        let as_number = Key::number(key.name, Allowed::Any, "", "");
        let numbers = self.list(key)?.iter().enumerate();
        numbers
            .map(|(index, item)| self.number_in(item, &as_number, Some(index)))
            .collect()
    }

    fn column(&self, key: &Key, usual: usize) -> Checked<Column<'a>> {
        match &self.node(key.name).value {
            Value::Absent => Ok(Column::Numbered(usual)),
            Value::Text(name) => Ok(Column::Named(name)),
            Value::Number(place) if *place == *place as u32 as f64 => {
                Ok(Column::Numbered(*place as usize))
            }
            _ => self.mismatch(key),
        }
    }
}
