//! Reading numbers, lists of them, and expressions.

use std::f64::consts::TAU;

use hooke_expr::{Expression, Meaning, Scope};

use super::{Section, item_name};
use crate::Checked;
use crate::format::{exact, figure};
use crate::key::{Allowed, Control, Fallback, Form, Key, LARGEST, Setting};
use crate::node::{Node, Value, out_of_range};

/// A list of at most this many parts gets a control for each.
const MOST_SEPARATE_CONTROLS: usize = 4;

impl Section<'_> {
    pub fn optional_number(&self, key: &Key) -> Checked<Option<f64>> {
        match (self.node(key.name), key.fallback) {
            (node, _) if !node.is_absent() => self.number_in(node, key, None).map(Some),
            (_, Fallback::Number(default)) => Ok(Some(default)),
            (_, Fallback::Described(_)) => Ok(None),
            (_, Fallback::Required) => self.mismatch(key),
        }
    }

    pub fn number(&self, key: &'static Key) -> Checked<f64> {
        let Some(value) = self.optional_number(key)? else {
            return self.mismatch(key);
        };
        self.offer(key, None, Setting::Number(value));
        Ok(value)
    }

    pub fn count(&self, key: &'static Key) -> Checked<usize> {
        self.number(key).map(|count| count as usize)
    }

    pub fn number_in(&self, node: &Node, key: &Key, index: Option<usize>) -> Checked<f64> {
        let refuse = |complaint| self.fault_at(&item_name(key, index), node, complaint);
        let value = match &node.value {
            Value::Number(value) => *value,
            Value::Text(text) if text.trim().eq_ignore_ascii_case("inf") => f64::INFINITY,
            Value::Text(text) => match Expression::evaluate_constant(text) {
                Ok(value) => value,
                Err(error) => return self.mistake(&item_name(key, index), node, error),
            },
            _ => {
                return refuse(format!(
                    "must be {}, but is {}",
                    key.allowed().describe(),
                    node.describe()
                ));
            }
        };
        // An expression or an even spread of whole numbers can miss them by rounding.
        let is_nearly_whole = || (value - value.round()).abs() <= 1e-14 * value.abs();
        let value = if matches!(key.allowed(), Allowed::Whole(..)) && is_nearly_whole() {
            value.round()
        } else {
            value
        };
        if !key.allowed().admits(value) {
            let is_huge = value.abs() > LARGEST
                && !matches!(
                    key.allowed(),
                    Allowed::Whole(..) | Allowed::Between(..) | Allowed::Finite
                );
            let limit = if is_huge {
                format!(", no larger than {LARGEST:e}")
            } else {
                String::new()
            };
            return refuse(format!(
                "must be {}{limit}, but is {}",
                key.allowed().describe(),
                exact(value)
            ));
        }
        let is_first_warning = || {
            self.remarks
                .is_some_and(|remarks| remarks.borrow().warnings.is_empty())
        };
        if key.unit == "rad"
            && value.abs() > TAU
            && matches!(node.value, Value::Number(_))
            && is_first_warning()
        {
            let (path, value) = (self.path(&item_name(key, index)), exact(value));
            self.warn(|| {
                Some(format!(
                    "{path} is {value} radians, more than a turn. For degrees, write \"{value} \
                     deg\"."
                ))
            });
        }
        Ok(value)
    }

    pub fn is_list(&self, key: &Key) -> bool {
        matches!(self.node(key.name).value, Value::List(_))
    }

    /// How many parts a list speaks of: one, unless it is written out.
    pub fn parts(&self, key: &Key) -> usize {
        if let Value::List(items) = &self.node(key.name).value {
            items.len()
        } else {
            1
        }
    }

    /// Reads a value for each part into `out`. `parts` is the key that their number comes from, if
    /// any.
    pub fn per_part(&self, key: &'static Key, parts: Option<&Key>, out: &mut [f64]) -> Checked<()> {
        self.per_place(key, parts, out, &|_| [0.0; 2])
    }

    /// As `per_part`, for a key that may be an expression of each part's place.
    pub fn per_place(
        &self,
        key: &'static Key,
        parts: Option<&Key>,
        out: &mut [f64],
        place: &dyn Fn(usize) -> [f64; 2],
    ) -> Checked<()> {
        let node = self.node(key.name);
        let (base, patches) = match &node.value {
            Value::Patched(base, patches) => (&**base, &patches[..]),
            _ => (node, &[][..]),
        };
        let formula = self.formula_in(base, key)?;
        match (&base.value, key.fallback) {
            _ if let Some(formula) = &formula => self.tabulate(key, formula, out, place)?,
            (Value::List(items), _) if items.len() != out.len() => {
                let (given, wanted) = (items.len(), out.len());
                let Some(source) = parts.map(|parts| self.path(parts.name)) else {
                    return self.fault(
                        key,
                        format!("is a list of {given}, but must have {wanted} numbers"),
                    );
                };
                let cure = format!("Give {wanted}, or one number for all");
                return self.fault(
                    key,
                    format!("is a list of {given}, but {source} calls for {wanted}. {cure}"),
                );
            }
            (Value::List(items), _) => {
                for (index, (item, out)) in items.iter().zip(&mut *out).enumerate() {
                    *out = self.number_in(item, key, Some(index))?;
                }
            }
            (Value::Absent, Fallback::Number(default)) => out.fill(default),
            (Value::Absent, Fallback::Described(_)) if !patches.is_empty() => out.fill(0.0),
            (Value::Absent, _) => return self.mismatch(key),
            _ if matches!(key.form, Form::Vector) => return self.mismatch(key),
            _ => out.fill(self.number_in(base, key, None)?),
        }
        for (index, patch) in patches {
            if *index >= out.len() {
                return self.fault_at(
                    &item_name(key, Some(*index)),
                    patch,
                    out_of_range(out.len()),
                );
            }
            out[*index] = self.number_in(patch, key, Some(*index))?;
        }
        if !patches.is_empty() {
            self.spell(key.name, || {
                Value::List(
                    out.iter()
                        .map(|&value| Node::new(Value::Number(value)))
                        .collect(),
                )
            });
        }
        if formula.is_some() {
            self.offer_formula(key);
        } else if out.len() <= MOST_SEPARATE_CONTROLS {
            out.iter()
                .enumerate()
                .for_each(|(index, &value)| self.offer(key, Some(index), Setting::Number(value)));
        } else if !matches!(node.value, Value::List(_) | Value::Patched(..)) {
            self.offer(key, None, Setting::Number(out[0]));
        }
        Ok(())
    }

    /// The key's expression of its variables, if it has one, and no plain number.
    pub fn formula(&self, key: &'static Key) -> Checked<Option<Expression>> {
        self.offer_formula(key);
        self.formula_in(self.node(key.name), key)
    }

    fn formula_text<'n>(node: &'n Node, key: &Key) -> Option<&'n str> {
        let Value::Text(text) = &node.value else {
            return None;
        };
        (!key.variables.is_empty() && Expression::evaluate_constant(text).is_err()).then_some(text)
    }

    fn offer_formula(&self, key: &'static Key) {
        if let Some(text) = Self::formula_text(self.node(key.name), key) {
            self.offer_control(|| Control {
                path: self.path(key.name),
                key,
                label: None,
                setting: Setting::Formula(text.to_owned()),
            });
        }
    }

    fn formula_in(&self, node: &Node, key: &Key) -> Checked<Option<Expression>> {
        let meaning = |name: &str| match key.variables.iter().position(|&own| own == name) {
            Some(_) if name == "t" => Ok(Meaning::Time),
            Some(axis) => Ok(Meaning::State(axis)),
            None => Err(format!(
                "`{name:.40}` means nothing here, where only {}, `pi` and `deg` do",
                key.variables
                    .iter()
                    .map(|own| format!("`{own}`"))
                    .collect::<Vec<_>>()
                    .join(", ")
            )),
        };
        let parse = |_| self.expression_in(node, key.name, &meaning);
        Self::formula_text(node, key).map(parse).transpose()
    }

    fn tabulate(
        &self,
        key: &Key,
        formula: &Expression,
        out: &mut [f64],
        place: &dyn Fn(usize) -> [f64; 2],
    ) -> Checked<()> {
        let mut work = Vec::new();
        for (part, value) in out.iter_mut().enumerate() {
            let at = place(part);
            *value = formula.evaluate(0.0, &at, &mut work);
            if !key.allowed().admits(*value) {
                let named = key.variables.iter().zip(at);
                let at: Vec<_> = named
                    .map(|(name, x)| format!("{name} = {}", figure(x, 6)))
                    .collect();
                let (allowed, value) = (key.allowed().describe(), figure(*value, 6));
                let complaint = format!("must be {allowed}, but is {value} at {}", at.join(", "));
                return self.fault(key, complaint);
            }
        }
        Ok(())
    }

    pub fn expression(&self, name: &str, meaning: Scope) -> Checked<Expression> {
        self.expression_in(self.node(name), name, meaning)
    }

    pub fn expression_in(&self, node: &Node, name: &str, meaning: Scope) -> Checked<Expression> {
        match &node.value {
            Value::Number(value) if value.is_finite() => Ok(Expression::constant(*value)),
            Value::Text(text) => {
                Expression::parse(text, meaning).or_else(|error| self.mistake(name, node, error))
            }
            _ => self.fault_at(
                name,
                node,
                format!(
                    "must be an expression in quotes, but is {}",
                    node.describe()
                ),
            ),
        }
    }
}
