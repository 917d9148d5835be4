//! Keys that stand for one name, as `x` or `x[0]`, or for a family, as `u[i,j]`.

use hooke_expr::{Builder, Meaning, member_name};
use hooke_schema::node::Entry;
use hooke_schema::{Checked, Section};

/// Of one family.
pub const MOST_MEMBERS: usize = 100_000;

#[derive(Clone)]
enum Subscript {
    Index(String, usize),
    Fixed(usize),
}

#[derive(Clone)]
pub struct Pattern {
    pub stem: String,
    subscripts: Vec<Subscript>,
}

impl Pattern {
    /// `key` is the entry's name, or the part of it that names a variable.
    pub fn read(table: &Section, entry: &Entry, key: &str, builder: &mut Builder) -> Checked<Self> {
        let Some((stem, inside)) = key.strip_suffix(']').and_then(|key| key.split_once('[')) else {
            return Ok(Self {
                stem: key.to_owned(),
                subscripts: Vec::new(),
            });
        };
        let mut read_one = |text: &str| {
            if let Ok(Meaning::Index(count)) = builder.meaning(text) {
                return Ok(Subscript::Index(text.to_owned(), count));
            }
            let place = builder
                .parse(text)
                .and_then(|syntax| builder.add(&syntax, &[]));
            match place.ok().and_then(|place| builder.settle(place)) {
                Some(value) if value == value as u32 as f64 => Ok(Subscript::Fixed(value as usize)),
                _ => table.fault_of_name(entry, format!(
                    "has `{text:.40}` in its brackets, which is neither a name from model.index \
                     nor a whole number from 0"
                )),
            }
        };
        let inside = inside.replace("][", ",");
        let subscripts = inside
            .split(',')
            .map(|text| read_one(text.trim()))
            .collect::<Checked<_>>()?;
        let pattern = Self {
            stem: stem.trim().to_owned(),
            subscripts,
        };
        let names = pattern.indices();
        let complaint = match pattern
            .shape()
            .iter()
            .copied()
            .fold(1, usize::saturating_mul)
        {
            _ if pattern.subscripts.len() > 2 => "may have one subscript or two".to_owned(),
            _ if names.len() == 2 && names[0] == names[1] => {
                "needs two different indices".to_owned()
            }
            count if count > MOST_MEMBERS => {
                format!("has {count} members, and a family may have {MOST_MEMBERS}")
            }
            _ => return Ok(pattern),
        };
        table.fault_of_name(entry, complaint)
    }

    /// Over those of an expression's free names that are indices.
    pub fn over<'a>(names: impl Iterator<Item = &'a str>, builder: &mut Builder) -> Self {
        let mut indices = Vec::new();
        for name in names {
            if let Ok(Meaning::Index(count)) = builder.meaning(name) {
                indices.extend(
                    Some((name.to_owned(), count)).filter(|index| !indices.contains(index)),
                );
            }
        }
        let subscripts = indices
            .into_iter()
            .map(|(name, count)| Subscript::Index(name, count));
        Self {
            stem: String::new(),
            subscripts: subscripts.collect(),
        }
    }

    fn running(&self) -> impl Iterator<Item = (&str, usize)> {
        self.subscripts
            .iter()
            .filter_map(|subscript| match subscript {
                Subscript::Index(name, count) => Some((name.as_str(), *count)),
                Subscript::Fixed(_) => None,
            })
    }

    pub fn indices(&self) -> Vec<&str> {
        self.running().map(|index| index.0).collect()
    }

    /// The counts of its indices.
    pub fn shape(&self) -> Vec<usize> {
        self.running().map(|index| index.1).collect()
    }

    pub fn count(&self) -> usize {
        self.running()
            .map(|index| index.1)
            .fold(1, usize::saturating_mul)
    }

    /// Whether it has subscripts, and all are indices.
    pub fn is_family(&self) -> bool {
        !self.subscripts.is_empty() && self.running().count() == self.subscripts.len()
    }

    /// A member's value of each index. The last runs fastest.
    pub fn values(&self, member: usize) -> Vec<(&str, usize)> {
        let mut stride = self.count();
        let value = |(name, count)| {
            stride /= count;
            (name, member / stride % count)
        };
        self.running().map(value).collect()
    }

    pub fn name(&self, member: usize) -> String {
        let mut values = self.values(member).into_iter();
        let subscripts = self.subscripts.iter().map(|subscript| match subscript {
            Subscript::Index(..) => values.next().map_or(0, |index| index.1),
            Subscript::Fixed(value) => *value,
        });
        member_name(&self.stem, &subscripts.collect::<Vec<_>>())
    }
}
