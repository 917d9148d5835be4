//! The one resolver of a model's names: for columns, events, plots and analyses.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use hooke_expr::{Expression, ExpressionError, Meaning};
use hooke_models::{Kind, Model};
use hooke_schema::key::{Form, Key};
use hooke_schema::node::Value;
use hooke_schema::{Checked, Section};

use super::{Label, Quantity, Variable};

pub(crate) struct Resolver<'a> {
    pub model: &'a dyn Model,
    /// The model's table, whose numeric keys can be named.
    keys: Option<(&'a Section<'a>, &'a Kind)>,
    /// Those found so far. Looking one up can read a list of millions.
    parameters: RefCell<HashMap<String, Option<f64>>>,
    has_used_parameters: Cell<bool>,
}

impl<'a> Resolver<'a> {
    pub fn new(model: &'a dyn Model, keys: Option<(&'a Section<'a>, &'a Kind)>) -> Self {
        Self {
            model,
            keys,
            parameters: RefCell::default(),
            has_used_parameters: Cell::new(false),
        }
    }

    pub fn quantity(&self, text: &str) -> Result<Quantity, ExpressionError> {
        self.quantity_among(text, &[])
    }

    /// It may name these measures too, which hide parameters of the same name.
    pub fn quantity_among(
        &self,
        text: &str,
        measures: &[Label],
    ) -> Result<Quantity, ExpressionError> {
        let derived = RefCell::<Vec<Variable>>::default();
        let place = |name: &str| measures.iter().position(|label| label.name == name);
        let meaning = |name: &str| match place(name) {
            Some(index) => {
                derived.borrow_mut().push(Variable::Measured(index));
                Ok(Meaning::Parameter(derived.borrow().len() - 1))
            }
            None => (self.meaning(name, &derived)).map_err(|_| self.unknown(name, measures)),
        };
        let (expression, name) = (Expression::parse(text, &meaning)?, text.trim());
        Ok(Quantity {
            name: name.to_owned(),
            unit: place(name).map_or_else(|| self.unit(name), |index| measures[index].unit),
            expression,
            derived: derived.into_inner(),
        })
    }

    /// Of a quantity's text. It is empty for an expression.
    pub fn unit(&self, text: &str) -> &'static str {
        match self.variable(text.trim_end_matches(" - driver")) {
            Some(variable) => variable.unit(self.model),
            None if text == "t" => "s",
            None => "",
        }
    }

    /// The place in the state that an event's `set` names. The error lists the names that there
    /// are.
    pub fn target(&self, name: &str) -> Result<usize, String> {
        let plain = name.replace(['[', ']', ' '], "").replace(',', "_");
        let plain = plain
            .split_once("_dot")
            .map_or(plain.clone(), |(stem, rest)| format!("{stem}{rest}_dot"));
        let find = |name: &str| match self.own_name(name) {
            Some(Meaning::State(index)) => Some(index),
            _ => self.model.layout().index_of(name),
        };
        let parameters: Vec<&str> = self
            .named_parameters()
            .iter()
            .map(|named| named.0)
            .collect();
        let others = if self.model.extensions().vocabulary.is_some() {
            &parameters[..]
        } else {
            &[]
        };
        find(name)
            .or_else(|| find(&plain))
            .ok_or_else(|| self.model.layout().unknown_name(name, others))
    }

    /// What a plain name stands for, if that is a part of the state or a derived variable that no
    /// name of the user's hides.
    pub fn variable(&self, name: &str) -> Option<Variable> {
        let derived = || {
            self.derived()
                .find(|variable| variable.name(self.model) == name)
        };
        match self.model.layout().index_of(name) {
            Some(index) => Some(Variable::State(index)),
            None => derived().filter(|_| self.own_name(name).is_none()),
        }
    }

    /// A derived variable becomes a parameter of the expression, and joins `used`.
    pub fn meaning(&self, name: &str, used: &RefCell<Vec<Variable>>) -> Result<Meaning, String> {
        let own = self
            .own_name(name)
            .or_else(|| self.model.layout().index_of(name).map(Meaning::State));
        let meaning = own.or((name == "t").then_some(Meaning::Time));
        match meaning.or_else(|| self.parameter(name).map(Meaning::Constant)) {
            Some(plain @ (Meaning::State(_) | Meaning::Time)) => Ok(plain),
            Some(other) => {
                self.has_used_parameters.set(true);
                Ok(other)
            }
            None => {
                let variable = self.variable(name).ok_or_else(|| self.unknown(name, &[]))?;
                used.borrow_mut().push(variable);
                Ok(Meaning::Parameter(used.borrow().len() - 1))
            }
        }
    }

    /// As `meaning`, for a `user` that reads the dense output.
    pub fn meaning_within_a_step(
        &self,
        name: &str,
        user: &str,
        used: &RefCell<Vec<Variable>>,
    ) -> Result<Meaning, String> {
        match self.variable(name) {
            Some(variable) if !variable.follows_the_state(self.model) => Err(format!(
                "`{name}` is known only between steps, so {user} cannot use it"
            )),
            _ => self.meaning(name, used),
        }
    }

    /// A numeric key that may be an expression of the model's numbers.
    pub fn optional_number(&self, table: &Section, key: &'static Key) -> Checked<Option<f64>> {
        table.optional_number(key).or_else(|fault| {
            let node = table.node(key.name);
            if !matches!(&node.value, Value::Text(text) if Expression::evaluate_constant(text).is_err()) {
                return Err(fault);
            }
            let used = RefCell::default();
            let expression = table.expression(key.name, &|name| self.meaning(name, &used))?;
            let reads_state = !expression.over_its_components().1.is_empty();
            if reads_state || expression.reads_time() || !used.borrow().is_empty() {
                return table.fault(key, "can use the model's numbers, but not the state or t");
            }
            let mut number = node.clone();
            number.value = Value::Number(expression.evaluate(0.0, &[], &mut Vec::new()));
            table.number_in(&number, key, None).map(Some)
        })
    }

    /// Whether anything that it has resolved was made from the model's numbers.
    pub fn has_used_parameters(&self) -> bool {
        self.has_used_parameters.get()
    }

    fn own_name(&self, name: &str) -> Option<Meaning> {
        self.model.extensions().vocabulary?.meaning(name)
    }

    fn derived(&self) -> impl Iterator<Item = Variable> + use<> {
        let (facts, has_driver) = (
            self.model.facts(),
            self.model.extensions().earthquakes.is_some(),
        );
        let energies = Variable::ENERGIES
            .iter()
            .copied()
            .filter(move |_| facts.has_energy());
        let loading = [Variable::Load, Variable::Driver]
            .into_iter()
            .filter(move |_| has_driver);
        let measures = (0..facts.measure_names.len()).map(Variable::Measure);
        energies
            .chain(measures)
            .chain(loading)
            .chain([Variable::Step])
    }

    fn named_parameters(&self) -> Vec<(&'a str, f64)> {
        let named = self.model.extensions().parameters;
        named.map_or_else(Vec::new, |model| model.named_parameters())
    }

    fn parameter(&self, name: &str) -> Option<f64> {
        let of_key = || {
            let ((table, kind), parts) = (self.keys?, self.model.layout().coordinates);
            kind.keys
                .iter()
                .find_map(|key| numeric_key(table, key, name, parts))
        };
        let named = || {
            self.named_parameters()
                .into_iter()
                .find(|named| named.0 == name)
        };
        let find = || named().map(|named| named.1).or_else(of_key);
        *self
            .parameters
            .borrow_mut()
            .entry(name.to_owned())
            .or_insert_with(find)
    }

    fn unknown(&self, name: &str, measures: &[Label]) -> String {
        let derived: Vec<String> = self
            .derived()
            .map(|variable| variable.name(self.model))
            .chain(measures.iter().map(|label| label.name.clone()))
            .collect();
        let keys = self.keys.iter().flat_map(|(_, kind)| kind.keys);
        let numeric = keys.filter(|key| matches!(key.form, Form::Number(_) | Form::PerPart(_)));
        let mut others: Vec<&str> = derived
            .iter()
            .map(String::as_str)
            .chain(numeric.map(|key| key.name))
            .collect();
        others.extend(self.named_parameters().iter().map(|named| named.0));
        others.extend(
            self.model
                .extensions()
                .vocabulary
                .iter()
                .flat_map(|own| own.definitions()),
        );
        others.extend(["t", "pi"]);
        self.model.layout().unknown_name(name, &others)
    }
}

/// The value of a numeric key called `name`. One part's value has its index after the name, as
/// `lengths0`.
fn numeric_key(model: &Section, key: &'static Key, name: &str, parts: usize) -> Option<f64> {
    if let Form::Table(keys) = key.form {
        let table = model.table(key).ok().filter(|_| model.has(key))?;
        return keys
            .iter()
            .find_map(|key| numeric_key(&table, key, name, parts));
    }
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
