//! The one resolver of a model's names: for columns, events, plots and analyses.

use std::cell::RefCell;
use std::collections::HashMap;

use hooke_expr::Meaning;
use hooke_models::{Kind, Model};
use hooke_schema::Section;
use hooke_schema::key::{Form, Key};

use super::Variable;

/// The state can be named everywhere. What else can depends on the use.
pub(crate) struct Resolver<'a> {
    model: &'a dyn Model,
    derived: Vec<Variable>,
    /// Whether `t` and the model's named parameters can be named.
    is_in_expression: bool,
    /// The model's table, whose numeric keys can be named.
    keys: Option<(&'a Section<'a>, &'a Kind)>,
    /// Those found so far. Looking one up can read a list of millions.
    parameters: RefCell<HashMap<String, f64>>,
    /// The derived variables that `meaning` has made parameters of an expression.
    used: RefCell<Vec<Variable>>,
}

impl<'a> Resolver<'a> {
    pub fn for_state(model: &'a dyn Model) -> Self {
        let (parameters, used) = Default::default();
        Self {
            model,
            derived: Vec::new(),
            is_in_expression: false,
            keys: None,
            parameters,
            used,
        }
    }

    pub fn for_columns(model: &'a dyn Model) -> Self {
        let derived = Variable::energies_of(model)
            .iter()
            .copied()
            .chain(measures(model))
            .collect();
        Self {
            derived,
            ..Self::for_state(model)
        }
    }

    pub fn for_events(model: &'a dyn Model, table: &'a Section<'a>, kind: &'a Kind) -> Self {
        Self {
            is_in_expression: true,
            keys: Some((table, kind)),
            ..Self::for_state(model)
        }
    }

    pub fn for_quantities(model: &'a dyn Model) -> Self {
        let energies = Variable::ENERGIES
            .iter()
            .copied()
            .filter(|_| model.facts().has_energy());
        let loading = [Variable::Load, Variable::Driver]
            .into_iter()
            .filter(|_| model.extensions().earthquakes.is_some());
        let derived = energies
            .chain(measures(model))
            .chain(loading)
            .chain([Variable::Step])
            .collect();
        Self {
            derived,
            is_in_expression: true,
            ..Self::for_state(model)
        }
    }

    /// Each of these fails with a sentence that lists the names that there are.
    pub fn component(&self, name: &str) -> Result<usize, String> {
        self.model
            .layout()
            .index_of(name)
            .ok_or_else(|| self.unknown(name))
    }

    pub fn variable(&self, name: &str) -> Result<Variable, String> {
        self.find_variable(name).ok_or_else(|| self.unknown(name))
    }

    /// A user's name for a parameter hides a derived variable.
    pub fn meaning(&self, name: &str) -> Result<Meaning, String> {
        match self.find_variable(name) {
            Some(Variable::State(index)) => Ok(Meaning::State(index)),
            _ if name == "t" => Ok(Meaning::Time),
            _ if let Some(value) = self.parameter(name) => Ok(Meaning::Constant(value)),
            Some(derived) => {
                self.used.borrow_mut().push(derived);
                Ok(Meaning::Parameter(self.used.borrow().len() - 1))
            }
            None => Err(self.unknown(name)),
        }
    }

    pub fn has_used_parameters(&self) -> bool {
        !self.parameters.borrow().is_empty()
    }

    pub fn into_used(self) -> Vec<Variable> {
        self.used.into_inner()
    }

    fn find_variable(&self, name: &str) -> Option<Variable> {
        let derived = || {
            self.derived
                .iter()
                .copied()
                .find(|variable| variable.name(self.model) == name)
        };
        self.model
            .layout()
            .index_of(name)
            .map(Variable::State)
            .or_else(derived)
    }

    fn named_parameters(&self) -> Vec<(&'a str, f64)> {
        self.model
            .extensions()
            .parameters
            .map_or_else(Vec::new, |model| model.named_parameters())
    }

    fn parameter(&self, name: &str) -> Option<f64> {
        if let Some(&value) = self.parameters.borrow().get(name) {
            return Some(value);
        }
        let of_key = || {
            let (table, kind) = self.keys?;
            kind.keys
                .iter()
                .find_map(|key| numeric_key(table, key, name, self.model.layout().coordinates))
        };
        let value = self
            .named_parameters()
            .iter()
            .find(|named| named.0 == name)
            .map(|named| named.1)
            .or_else(of_key)?;
        self.parameters.borrow_mut().insert(name.to_owned(), value);
        Some(value)
    }

    fn unknown(&self, name: &str) -> String {
        let derived: Vec<String> = self
            .derived
            .iter()
            .map(|variable| variable.name(self.model))
            .collect();
        let keys = self.keys.iter().flat_map(|(_, kind)| kind.keys);
        let numeric = keys
            .filter(|key| matches!(key.form, Form::Number(_) | Form::PerPart(_)))
            .map(|key| key.name);
        let mut others: Vec<&str> = derived.iter().map(String::as_str).chain(numeric).collect();
        if self.is_in_expression {
            others.extend(
                self.named_parameters()
                    .iter()
                    .map(|named| named.0)
                    .chain(["t", "pi"]),
            );
        }
        self.model.layout().unknown_name(name, &others)
    }
}

fn measures(model: &dyn Model) -> impl Iterator<Item = Variable> + use<> {
    (0..model.facts().measure_names.len()).map(Variable::Measure)
}

/// The value of a numeric key called `name`. One part's value has its index after the name, as
/// `lengths0`.
fn numeric_key(model: &Section, key: &'static Key, name: &str, parts: usize) -> Option<f64> {
    match (key.form, name.strip_prefix(key.name)?) {
        (Form::Number(_), "") => model.optional_number(key).ok()?,
        (Form::PerPart(_), index) => {
            let mut values = vec![
                0.0;
                if model.is_list(key) {
                    model.parts(key)
                } else {
                    parts
                }
            ];
            model.quietly().per_part(key, None, &mut values).ok()?;
            let is_shared = index.is_empty() && values.iter().all(|&value| value == values[0]);
            values
                .get(if is_shared { 0 } else { index.parse().ok()? })
                .copied()
        }
        _ => None,
    }
}
