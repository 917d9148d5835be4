//! The names that the user has chosen, but for the definitions.

use std::collections::HashMap;

use hooke_expr::{Builder, Meaning, invalid_name_reason, member_name};
use hooke_schema::node::{Entry, Value};
use hooke_schema::{Checked, Section};

use super::expansion::expand;
use super::family::{MOST_MEMBERS, Pattern};
use super::keys::{DATA, DEFINE, INDEX, PARAMETERS};
use super::parameters::Parameters;
use super::{Formalism, data};
use crate::extensions::DataFile;
use crate::{Family, Layout};

const MOST_VARIABLES: usize = 100_000;
const MOST_COORDINATES: usize = 10_000;
const LONGEST_NAME: usize = 100;
const IS_A_COLUMN: &str = "is the name of a column of the results; choose another";

pub struct Symbols {
    /// Each that is one number, with its place among the values.
    pub parameters: Vec<(String, usize)>,
    /// The variables; or the coordinates, then their rates or momenta.
    pub state: Vec<String>,
    pub layout: Layout,
    /// The first family in the state, with the place of its first member.
    pub main_family: Option<(Pattern, usize)>,
    pub files: Vec<DataFile>,
    /// The parameters whose values have set its counts.
    pub structural: Vec<usize>,
    /// The definitions' names, without subscripts.
    pub defined: Vec<String>,
    /// With the table that gave each.
    meanings: HashMap<String, (Meaning, &'static str)>,
}

impl Symbols {
    pub fn read(model: &Section, formalism: Formalism, parameters: &Parameters) -> Checked<Self> {
        let definitions = model.table(&DEFINE)?;
        let stem = |entry: &Entry| entry.name.split('[').next().unwrap_or_default().to_owned();
        let mut symbols = Self {
            parameters: Vec::new(),
            state: Vec::new(),
            layout: Layout::new(Vec::new()),
            main_family: None,
            files: Vec::new(),
            structural: Vec::new(),
            defined: definitions.present().map(stem).collect(),
            meanings: HashMap::new(),
        };
        symbols.name_parameters(&model.table(&PARAMETERS)?, formalism, parameters)?;
        symbols.name_indices(&model.table(&INDEX)?, &parameters.values)?;
        let all = model.table(&DATA)?;
        for entry in all.present() {
            let (function, file) = data::read(&all, entry)?;
            symbols.files.extend(file);
            symbols.add(
                (&all, entry, DATA.name),
                entry.name.clone(),
                Meaning::Table(function),
            )?;
        }
        symbols.name_state(model, formalism, &parameters.values)?;
        Ok(symbols)
    }

    fn name_parameters(
        &mut self,
        table: &Section,
        formalism: Formalism,
        parameters: &Parameters,
    ) -> Checked<()> {
        for parameter in &parameters.named {
            let (name, origin) = (
                &parameter.entry.name,
                (table, parameter.entry, PARAMETERS.name),
            );
            if name == "energy" && formalism != Formalism::Rates {
                return table.fault_of_name(parameter.entry, IS_A_COLUMN.to_owned());
            }
            let Some(length) = parameter.length else {
                self.add(origin, name.clone(), Meaning::Parameter(parameter.first))?;
                self.parameters.push((name.clone(), parameter.first));
                continue;
            };
            self.add(origin, name.clone(), Meaning::Family(vec![length]))?;
            for index in 0..length {
                self.add(
                    origin,
                    member_name(name, &[index]),
                    Meaning::Parameter(parameter.first + index),
                )?;
            }
        }
        Ok(())
    }

    /// Notes the parameters that the work depends on.
    fn with_builder<T>(&mut self, values: &[f64], work: impl FnOnce(&mut Builder) -> T) -> T {
        let scope = |name: &str| self.meaning(name);
        let mut builder = Builder::new(&scope, values);
        let outcome = work(&mut builder);
        let structural: Vec<usize> = builder.structural().collect();
        self.structural.extend(structural);
        outcome
    }

    fn name_indices(&mut self, table: &Section, values: &[f64]) -> Checked<()> {
        for entry @ Entry { name, node, .. } in table.present() {
            let count = self.with_builder(values, |builder| {
                expand(builder, table, (name, node), [Vec::new()])
                    .map(|places| builder.settle(places[0]))
            })?;
            let whole = count
                .filter(|count| (count - count.round()).abs() < 1e-9)
                .map(f64::round);
            let Some(count) = whole.filter(|count| (1.0..=MOST_MEMBERS as f64).contains(count))
            else {
                let found = count.map_or("not constant".to_owned(), hooke_schema::format::exact);
                let complaint = format!("must be a count from 1 to {MOST_MEMBERS}, but is {found}");
                return table.fault_at(name, node, complaint);
            };
            self.add(
                (table, entry, INDEX.name),
                name.clone(),
                Meaning::Index(count as usize),
            )?;
        }
        Ok(())
    }

    /// A key for a member, or for a row of a family, adds nothing to the state.
    fn name_state(&mut self, model: &Section, formalism: Formalism, values: &[f64]) -> Checked<()> {
        let (key, mut declared) = (formalism.start_key(), Vec::new());
        let start = model.table(key)?;
        self.with_builder(values, |builder| {
            start.present().try_for_each(|entry| {
                Pattern::read(&start, entry, &entry.name, builder)
                    .map(|pattern| declared.push((entry, pattern)))
            })
        })?;
        let family = |pattern: &Pattern| Family::subscripted(&pattern.stem, &pattern.shape(), "");
        let families = declared
            .iter()
            .filter(|own| own.1.is_family())
            .map(|own| family(&own.1));
        let families = Layout::new(families.collect());
        declared.retain(|(_, pattern)| {
            pattern.is_family()
                || (pattern.indices().is_empty() && families.index_of(&pattern.name(0)).is_none())
        });
        let count: usize = declared.iter().map(|own| own.1.count()).sum();
        let (most, what, example) = match formalism {
            Formalism::Rates => (MOST_VARIABLES, "variables", "{ x = 1, v = 0 }"),
            _ => (MOST_COORDINATES, "coordinates", "{ theta = [1, 0] }"),
        };
        if count == 0 {
            return model.fault(
                key,
                format!("must name the {what}, as in start = {example}"),
            );
        } else if count > most {
            return model.fault(key, format!("has {count} {what}, and may have {most}"));
        }
        let mut families = Vec::new();
        for (&[prefix, suffix], (entry, pattern)) in (formalism.affixes().iter())
            .flat_map(|affixes| declared.iter().map(move |own| (affixes, own)))
        {
            let (origin, shape) = ((&start, *entry, key.name), pattern.shape());
            let stem = if pattern.is_family() {
                format!("{prefix}{}", pattern.stem)
            } else {
                format!("{prefix}{}", pattern.name(0))
            };
            if matches!(&*stem, "status" | "name")
                || (stem == "energy" && formalism != Formalism::Rates)
            {
                return start.fault_of_name(entry, IS_A_COLUMN.to_owned());
            } else if pattern.is_family() {
                self.add(
                    origin,
                    format!("{stem}{suffix}"),
                    Meaning::Family(shape.clone()),
                )?;
                self.main_family
                    .get_or_insert((pattern.clone(), self.state.len()));
            }
            for name in (0..pattern.count())
                .map(|member| format!("{prefix}{}{suffix}", pattern.name(member)))
            {
                self.add(origin, name.clone(), Meaning::State(self.state.len()))?;
                self.state.push(name);
            }
            families.push(Family::subscripted(&stem, &shape, suffix));
        }
        let usual = if formalism == Formalism::Rates {
            0
        } else {
            count - 1
        };
        // Near an end, and so at a node of no low mode.
        let main = self
            .main_family
            .as_ref()
            .map_or(usual, |(family, first)| first + family.count() / 9);
        self.layout = Layout::new(families).with_positions(count, main);
        Ok(())
    }

    /// Refuses a name that cannot be one, or that has a meaning already.
    pub fn check_new(&self, table: &Section, entry: &Entry, name: &str) -> Checked<()> {
        let complaint = match (invalid_name_reason(name), self.meanings.get(name)) {
            (Some(_), _) if name.ends_with(['\'', '′']) => {
                "is a rate. A coordinate starts with one as x = [value, rate]; an ode's goes in \
                 model.rates"
                    .to_owned()
            }
            (Some(reason), _) => format!("{reason}; choose another name"),
            _ if entry.name.chars().count() > LONGEST_NAME => {
                format!("is too long; a name may have {LONGEST_NAME} characters")
            }
            (None, Some((_, other))) => {
                format!(
                    "clashes with another name: model.{other} gives `{name}` a meaning too. \
                    Rename one"
                )
            }
            (None, None) => return Ok(()),
        };
        table.fault_of_name(entry, complaint)
    }

    fn add(
        &mut self,
        (table, entry, key): (&Section, &Entry, &'static str),
        name: String,
        meaning: Meaning,
    ) -> Checked<()> {
        self.check_new(table, entry, &name)?;
        self.meanings.insert(name, (meaning, key));
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<&Meaning> {
        self.meanings.get(name).map(|found| &found.0)
    }

    pub fn index_in_state(&self, name: &str) -> Option<usize> {
        if let Some(&Meaning::State(index)) = self.find(name) {
            Some(index)
        } else {
            None
        }
    }

    /// The parameters that the scene's events set.
    pub fn set_by_events(&self, model: &Section) -> Vec<usize> {
        let place = |name| {
            if let Some(&Meaning::Parameter(place)) = self.find(name) {
                Some(place)
            } else {
                None
            }
        };
        let mut places: Vec<usize> = names_set_by_events(model).filter_map(place).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    pub fn meaning(&self, name: &str) -> Result<Meaning, String> {
        self.find(name)
            .cloned()
            .or((name == "t").then_some(Meaning::Time))
            .ok_or_else(|| {
                let coordinates = [name.strip_prefix('p'), name.strip_suffix("_dot")]
                    .into_iter()
                    .flatten();
                let mut with_momentum =
                    coordinates.filter(|own| self.find(&format!("p_{own}")).is_some());
                if let Some(own) = with_momentum.next() {
                    return format!(
                        "`{name}` is not a name here. The momentum of `{own}` is `p_{own}`."
                    );
                }
                let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
                if self
                    .defined
                    .iter()
                    .any(|defined| defined == name || defined == stem)
                {
                    return format!("`{name}` is not defined yet; put it earlier in model.define");
                }
                let parameters = self.parameters.iter().map(|parameter| &parameter.0);
                let others = parameters
                    .chain(&self.defined)
                    .map(String::as_str)
                    .chain(["t", "pi"]);
                let refusal = self.layout.unknown_name(name, &others.collect::<Vec<_>>());
                format!("{refusal} A new one goes in model.parameters.")
            })
    }
}

fn names_set_by_events<'a>(model: &'a Section<'a>) -> impl Iterator<Item = &'a str> {
    let entries = |value: &'a Value| {
        if let Value::Table(entries) = value {
            &entries[..]
        } else {
            &[]
        }
    };
    let events = if let Value::List(events) = &model.top().node("event").value {
        &events[..]
    } else {
        &[]
    };
    let sets = events
        .iter()
        .flat_map(move |event| entries(&event.value))
        .filter(|entry| entry.name == "set");
    sets.flat_map(move |set| entries(&set.node.value))
        .map(|entry| entry.name.as_str())
}
