//! `model.constraints` and `model.contacts`, as rows of a constrained system.

use std::collections::HashMap;

use hooke_expr::graph::{Graph, ONE, Term, ZERO};
use hooke_expr::{Builder, Held, member_name};
use hooke_schema::key::Key;
use hooke_schema::node::{Entry, Node, Value};
use hooke_schema::{Checked, Section};

use super::expansion::{expand, parse};
use super::family::Pattern;
use super::keys::{CONSTRAINTS, CONTACTS, FRICTION, GAP, NAME, RESTITUTION, SLIP};
use super::symbols::Symbols;
use crate::Layout;
use crate::constrained::{Contact, RowShape};

const MOST_ROWS: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Constraint,
    Gap,
    Slip,
}

pub struct Row {
    /// Of its multiplier.
    pub name: String,
    pub key: String,
    pub shape: RowShape,
    pub gradient: Vec<Term>,
    pub value: Term,
    pub rate: Term,
    pub bias: Term,
}

#[derive(Default)]
pub struct Rows {
    /// The constraints, and then each contact's gap and slip.
    pub all: Vec<Row>,
    pub contacts: Vec<Contact>,
    pub restitutions: Vec<Term>,
    pub frictions: Vec<Term>,
    /// The multipliers' families, with their shapes.
    pub families: HashMap<String, Vec<usize>>,
    pub places: HashMap<String, usize>,
    /// Whether one of them can do work.
    pub is_driven: bool,
}

/// What rows are read with.
pub struct Reader<'a, 'b> {
    pub symbols: &'a Symbols,
    pub builder: &'a mut Builder<'b>,
    pub graph: &'a mut Graph,
    pub held: &'a mut Held,
}

impl Rows {
    pub fn read(model: &Section, mut reader: Reader) -> Checked<Self> {
        let (mut rows, table) = (Self::default(), model.table(&CONSTRAINTS)?);
        for entry in table.present() {
            let pattern = Pattern::read(&table, entry, &entry.name, reader.builder)?;
            rows.check_room(model, &CONSTRAINTS, pattern.count())?;
            let members = 0..pattern.count();
            let cases = members.clone().map(|member| pattern.values(member));
            let places = expand(reader.builder, &table, (&entry.name, &entry.node), cases)?;
            let names: Vec<String> = members.map(|member| pattern.name(member)).collect();
            let family = pattern
                .is_family()
                .then(|| (pattern.stem.clone(), pattern.shape()));
            rows.name(&table, entry, (&names, family), &reader)?;
            for (name, row) in names.into_iter().zip(reader.derive(
                &table,
                (&entry.name, &entry.node),
                Role::Constraint,
                &places,
            )?) {
                rows.push(Row { name, ..row }, reader.graph, reader.symbols);
            }
        }
        for (index, table) in model.tables(&CONTACTS)?.iter().enumerate() {
            rows.read_contact(model, (index, table), &mut reader)?;
        }
        Ok(rows)
    }

    fn read_contact(
        &mut self,
        model: &Section,
        (index, table): (usize, &Section),
        reader: &mut Reader,
    ) -> Checked<()> {
        static NOTHING: Node = Node::new(Value::Number(0.0));
        if !table.has(&GAP) {
            return table.fault(
                &GAP,
                "is missing; give the distance that stays at zero or above, as gap = \"y\"",
            );
        } else if table.has(&FRICTION) && !table.has(&SLIP) {
            return table.fault(
                &SLIP,
                "is missing; friction needs the sliding speed, as slip = \"x_dot\"",
            );
        } else if table.has(&SLIP) && !table.has(&FRICTION) {
            table.note_unused(&SLIP, "the contact has no friction");
        }
        let keys = [&GAP, &SLIP, &RESTITUTION, &FRICTION];
        let keyed = keys.map(|key| {
            (
                key.name,
                if table.has(key) {
                    table.node(key.name)
                } else {
                    &NOTHING
                },
            )
        });
        let parsed = keyed
            .iter()
            .map(|&key| parse(reader.builder, table, key, 1))
            .collect::<Checked<Vec<_>>>()?;
        let family = Pattern::over(
            parsed.iter().flat_map(|own| own.free_names()),
            reader.builder,
        );
        self.check_room(model, &CONTACTS, family.count().saturating_mul(2))?;
        let cases = || (0..family.count()).map(|member| family.values(member));
        let places = keyed
            .iter()
            .map(|&key| expand(reader.builder, table, key, cases()))
            .collect::<Checked<Vec<_>>>()?;
        let stem = table.text(&NAME)?.map_or_else(
            || {
                format!(
                    "contact{index}{}",
                    if family.is_family() { "_" } else { "" }
                )
            },
            str::to_owned,
        );
        let entry = table.entries().iter().find(|entry| {
            entry.name
                == if table.has(&NAME) {
                    NAME.name
                } else {
                    GAP.name
                }
        });
        let mut halves = Vec::new();
        for (k, (role, stem)) in [(Role::Gap, stem.clone()), (Role::Slip, stem + "_friction")]
            .into_iter()
            .enumerate()
            .take(1 + usize::from(table.has(&FRICTION)))
        {
            let name = |indices: Vec<(&str, usize)>| {
                member_name(
                    &stem,
                    &indices.iter().map(|index| index.1).collect::<Vec<_>>(),
                )
            };
            let names: Vec<String> = cases().map(name).collect();
            if let Some(entry) = entry {
                self.name(
                    table,
                    entry,
                    (
                        &names,
                        family.is_family().then(|| (stem.clone(), family.shape())),
                    ),
                    reader,
                )?;
            }
            let rows = reader
                .derive(table, keyed[k], role, &places[k])?
                .into_iter();
            halves.push(rows.zip(names).map(|(row, name)| Row { name, ..row }));
        }
        self.restitutions.extend(reader.terms(&places[2]));
        self.frictions.extend(reader.terms(&places[3]));
        for _ in 0..family.count() {
            let gap = self.all.len();
            self.contacts.push(Contact {
                gap,
                slip: (halves.len() > 1).then_some(gap + 1),
            });
            halves
                .iter_mut()
                .flat_map(Iterator::next)
                .for_each(|row| self.push(row, reader.graph, reader.symbols));
        }
        Ok(())
    }

    fn check_room(&self, model: &Section, key: &Key, more: usize) -> Checked<()> {
        match more > MOST_ROWS.saturating_sub(self.all.len()) {
            true => model.fault(
                key,
                format!("brings the constraints, gaps and slips to more than {MOST_ROWS}"),
            ),
            false => Ok(()),
        }
    }

    fn name(
        &mut self,
        table: &Section,
        entry: &Entry,
        (names, family): (&[String], Option<(String, Vec<usize>)>),
        reader: &Reader,
    ) -> Checked<()> {
        for name in names.iter().chain(family.iter().map(|family| &family.0)) {
            reader.symbols.check_new(table, entry, name)?;
            if name == "energy"
                || reader.builder.has_defined(name)
                || self.places.contains_key(name)
                || self.families.contains_key(name)
            {
                return table.fault_of_name(
                    entry,
                    format!("gives `{name}` a second meaning; choose another name"),
                );
            }
        }
        self.families.extend(family);
        Ok(())
    }

    fn push(&mut self, row: Row, graph: &mut Graph, symbols: &Symbols) {
        let Layout { coordinates, .. } = symbols.layout;
        self.is_driven |= graph.where_zero(row.rate, coordinates..2 * coordinates) != ZERO;
        self.places.insert(row.name.clone(), self.all.len());
        self.all.push(row);
    }

    /// The gaps and the slips, which a step must end at.
    pub fn guards(&self) -> Vec<Term> {
        let of_contact = |contact: &Contact| {
            [
                Some(self.all[contact.gap].value),
                contact.slip.map(|slip| self.all[slip].rate),
            ]
        };
        self.contacts
            .iter()
            .flat_map(of_contact)
            .flatten()
            .collect()
    }

    /// In the order of `constrained::Terms`.
    pub fn terms(&self, forces: &[Term], masses: impl Iterator<Item = Term>) -> Vec<Term> {
        let each = |part: fn(&Row) -> Term| self.all.iter().map(part);
        let gradients = self.all.iter().flat_map(|row| row.gradient.iter().copied());
        let of_rows = each(|row| row.value)
            .chain(each(|row| row.rate))
            .chain(each(|row| row.bias));
        let of_contacts = self.restitutions.iter().chain(&self.frictions).copied();
        forces
            .iter()
            .copied()
            .chain(masses)
            .chain(gradients)
            .chain(of_rows)
            .chain(of_contacts)
            .collect()
    }
}

impl Reader<'_, '_> {
    fn terms(&mut self, places: &[usize]) -> Vec<Term> {
        self.held
            .add(self.graph, &self.builder.formulas(places), true)
    }

    /// The rows of one key, without their names.
    fn derive(
        &mut self,
        table: &Section,
        (name, node): (&str, &Node),
        role: Role,
        places: &[usize],
    ) -> Checked<Vec<Row>> {
        let (n, terms) = (self.symbols.layout.coordinates, self.terms(places));
        let (graph, velocities) = (&mut *self.graph, n..2 * n);
        let of_velocity: Vec<Term> = velocities.clone().map(|index| graph.state(index)).collect();
        // Direction n follows the motion, with the velocities held.
        let slopes = |graph: &mut Graph, terms: &[Term]| {
            let seed = |index: usize| {
                Some(if index < n {
                    (n, of_velocity[index])
                } else {
                    (index - n, ONE)
                })
            };
            let all = graph.gradients(terms, Some((n, ONE)), seed).into_iter();
            all.map(|mut gradient| {
                (
                    gradient
                        .pop_if(|last| last.0 == n)
                        .map_or(ZERO, |last| last.1),
                    gradient,
                )
            })
            .collect::<Vec<_>>()
        };
        let first = slopes(graph, &terms);
        let rates: Vec<Term> = first
            .iter()
            .zip(&terms)
            .map(|((rate, own), &term)| if own.is_empty() { *rate } else { term })
            .collect();
        let mut rows = Vec::new();
        for (k, (bias, gradient)) in slopes(graph, &rates).into_iter().enumerate() {
            let ((columns, gradient), is_of_position) =
                (gradient.into_iter().unzip(), first[k].1.is_empty());
            let (shape, value) = (
                RowShape {
                    is_of_position,
                    columns,
                },
                if is_of_position { terms[k] } else { ZERO },
            );
            rows.push(Row {
                name: String::new(),
                key: table.path(name),
                shape,
                gradient,
                value,
                rate: rates[k],
                bias,
            });
        }
        let gradients: Vec<Term> = rows
            .iter()
            .flat_map(|row| row.gradient.iter().copied())
            .collect();
        let complaint = match role {
            _ if graph.is_overfull() => return Ok(rows),
            Role::Gap if rows.iter().any(|row| !row.shape.is_of_position) => {
                "is a distance, and cannot depend on the rates"
            }
            Role::Slip if rows.iter().all(|row| row.shape.is_of_position) => {
                "is a speed, and must depend on the rates, as x_dot does"
            }
            _ if gradients.is_empty() => "depends on no coordinate",
            _ if graph.formulas(&gradients).reads_state(velocities) => {
                "must be linear in the rates"
            }
            _ => return Ok(rows),
        };
        table.fault_at(name, node, complaint.to_owned())
    }
}
