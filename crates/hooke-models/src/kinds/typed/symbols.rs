//! The names that the user has chosen.

use std::collections::HashMap;

use hooke_expr::spelling::suggest;
use hooke_expr::{Meaning, invalid_name_reason};
use hooke_schema::node::Entry;
use hooke_schema::{Checked, Section};

use super::Order;
use super::keys::PARAMETERS;
use crate::{Family, Layout};

const MOST_VARIABLES: usize = 4096;
const MOST_COORDINATES: usize = 256;
const MOST_PARAMETERS: usize = 4096;
const LONGEST_NAME: usize = 100;
const IS_A_COLUMN: &str = "is the name of a column of the results; choose another";

pub struct Symbols {
    pub parameters: Vec<String>,
    /// The variables; or the coordinates, then their rates.
    pub state: Vec<String>,
    pub layout: Layout,
    meanings: HashMap<String, Meaning>,
}

impl Symbols {
    pub fn read(model: &Section, order: Order) -> Checked<Self> {
        let (parameters, start) = (model.table(&PARAMETERS)?, model.table(order.start_key())?);
        let (most, what, example) = match order {
            Order::First => (MOST_VARIABLES, "variables", "{ x = 1, v = 0 }"),
            Order::Second => (MOST_COORDINATES, "coordinates", "{ theta = [1, 0] }"),
        };
        let count = start.present().count();
        if count == 0 {
            return model.fault(
                order.start_key(),
                format!("must name the {what}, as in start = {example}"),
            );
        } else if count > most {
            return model.fault(
                order.start_key(),
                format!("has {count} {what}, and may have {most}"),
            );
        } else if parameters.entries().len() > MOST_PARAMETERS {
            return model.fault(
                &PARAMETERS,
                format!("may have at most {MOST_PARAMETERS} names"),
            );
        }
        let mut symbols = Self {
            parameters: Vec::new(),
            state: Vec::new(),
            layout: Layout::new(Vec::new()),
            meanings: HashMap::new(),
        };
        for suffix in if order == Order::First {
            &[""][..]
        } else {
            &["", "_dot"]
        } {
            for entry in start.present() {
                let name = format!("{}{suffix}", entry.name);
                if matches!(&*name, "status" | "name")
                    || (name == "energy" && order == Order::Second)
                {
                    return start.fault_of_name(entry, IS_A_COLUMN.to_owned());
                }
                symbols.define(&start, entry, &name, Meaning::State(symbols.state.len()))?;
                symbols.state.push(name);
            }
        }
        for entry in parameters.present() {
            if entry.name == "energy" && order == Order::Second {
                return parameters.fault_of_name(entry, IS_A_COLUMN.to_owned());
            }
            symbols.define(
                &parameters,
                entry,
                &entry.name,
                Meaning::Parameter(symbols.parameters.len()),
            )?;
            symbols.parameters.push(entry.name.clone());
        }
        let families = symbols
            .state
            .iter()
            .map(|name| Family::single(name.clone(), ""))
            .collect();
        symbols.layout = Layout::new(families)
            .with_positions(count, if order == Order::First { 0 } else { count - 1 });
        Ok(symbols)
    }

    fn define(
        &mut self,
        table: &Section,
        entry: &Entry,
        name: &str,
        meaning: Meaning,
    ) -> Checked<()> {
        let complaint = match (
            invalid_name_reason(name),
            self.meanings.insert(name.to_owned(), meaning),
        ) {
            (Some(reason), _) => format!("{reason}; choose another name"),
            _ if entry.name.chars().count() > LONGEST_NAME => {
                format!("is too long; a name may have {LONGEST_NAME} characters")
            }
            (None, Some(_)) => {
                format!(
                    "clashes with another name: model.start gives `{name}` a meaning too. Rename \
                     one"
                )
            }
            (None, None) => return Ok(()),
        };
        table.fault_of_name(entry, complaint)
    }

    pub fn index_in_state(&self, name: &str) -> Option<usize> {
        if let Some(&Meaning::State(index)) = self.meanings.get(name) {
            Some(index)
        } else {
            None
        }
    }

    pub fn meaning(&self, name: &str) -> Result<Meaning, String> {
        self.meanings
            .get(name)
            .copied()
            .or((name == "t").then_some(Meaning::Time))
            .ok_or_else(|| {
                let others = self
                    .parameters
                    .iter()
                    .map(String::as_str)
                    .chain(["t", "pi"]);
                let refusal = self.layout.unknown_name(name, &others.collect::<Vec<_>>());
                format!("{refusal} A new one goes in model.parameters.")
            })
    }

    /// The meaning of a name where only the parameters with these values are known.
    pub fn value(&self, name: &str, known: &[f64]) -> Result<Meaning, String> {
        match self.meanings.get(name) {
            Some(&Meaning::Parameter(index)) if index < known.len() => {
                Ok(Meaning::Constant(known[index]))
            }
            Some(Meaning::Parameter(_)) => Err(format!(
                "`{name}` is not known yet; put it earlier in model.parameters"
            )),
            _ => {
                let choices = self.parameters[..known.len()]
                    .iter()
                    .map(String::as_str)
                    .chain(["pi"]);
                Err(format!(
                    "`{name:.40}` means nothing here. {}",
                    suggest(name, choices.take(30))
                ))
            }
        }
    }
}
