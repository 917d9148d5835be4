//! `model.define`: named expressions.

use std::collections::HashMap;

use hooke_expr::{Builder, Formulas, Meaning};
use hooke_schema::{Checked, Section};

use super::expansion::{expand, parse};
use super::family::Pattern;
use super::keys::{DEFINE, PARAMETERS};
use super::parameters::{Parameters, mentions};
use super::symbols::Symbols;

pub struct Definitions {
    /// A family, or an output of the formulas.
    meanings: HashMap<String, Meaning>,
    formulas: Formulas,
}

impl Definitions {
    /// Gives the builder their names. A parameter that follows from one that is `set` by an event
    /// is among them.
    pub fn read(
        model: &Section,
        symbols: &Symbols,
        (parameters, set): (&Parameters, &[usize]),
        builder: &mut Builder,
    ) -> Checked<Self> {
        let (mut meanings, mut places) = (HashMap::new(), Vec::new());
        let mut define = |builder: &mut Builder, name: String, meaning: Meaning| {
            builder.define(name.clone(), meaning.clone());
            if let Meaning::Built(place) = meaning {
                places.push(place);
                return meanings.insert(name, Meaning::Built(places.len() - 1));
            }
            meanings.insert(name, meaning)
        };
        let (table, mut changing) = (model.table(&PARAMETERS)?, Vec::new());
        for parameter in parameters
            .named
            .iter()
            .filter(|parameter| parameter.length.is_none())
        {
            let (name, node) = (&parameter.entry.name, &parameter.entry.node);
            if set.contains(&parameter.first) {
                changing.push(name);
            } else if changing.iter().any(|other| mentions(node, other)) {
                let place = expand(builder, &table, (name, node), [Vec::new()])?[0];
                define(builder, name.clone(), Meaning::Built(place));
                changing.push(name);
            }
        }
        let table = model.table(&DEFINE)?;
        for entry in table.present() {
            let pattern = Pattern::read(&table, entry, &entry.name, builder)?;
            if pattern.is_family() {
                symbols.check_new(&table, entry, &pattern.stem)?;
                define(
                    builder,
                    pattern.stem.clone(),
                    Meaning::Family(pattern.shape()),
                );
            }
            let syntax = parse(builder, &table, (&entry.name, &entry.node), pattern.count())?;
            for (member, name) in (0..pattern.count()).map(|member| (member, pattern.name(member)))
            {
                symbols.check_new(&table, entry, &name)?;
                // An earlier key may have given this member.
                if builder.has_defined(&name) && !pattern.indices().is_empty() {
                    continue;
                }
                let place = syntax.add(builder, &pattern.values(member))?;
                if define(builder, name.clone(), Meaning::Built(place)).is_some() {
                    let complaint = format!(
                        "gives {name} a second meaning. Put a member's own key before its family's"
                    );
                    return table.fault_of_name(entry, complaint);
                }
            }
        }
        Ok(Self {
            meanings,
            formulas: builder.formulas(&places),
        })
    }

    /// `parameter` says what each stands for.
    pub fn find(&self, name: &str, parameter: impl Fn(usize) -> Meaning) -> Option<Meaning> {
        Some(match self.meanings.get(name)? {
            &Meaning::Built(output) => {
                Meaning::Formula(self.formulas.expression(output, parameter))
            }
            family => family.clone(),
        })
    }
}
