//! Which key of a table serves each variable: for the start, the rates and the forces.

use hooke_expr::Builder;
use hooke_expr::spelling::suggest;
use hooke_schema::{Checked, Section};

use super::family::Pattern;
use super::symbols::Symbols;

/// What one key gives a value to.
pub struct Assignment {
    pub pattern: Pattern,
    /// Each of its members that no narrower key has taken, with its place in the state.
    pub members: Vec<[usize; 2]>,
}

impl Assignment {
    /// Each member's values of the indices.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = Vec<(&str, usize)>> {
        self.members
            .iter()
            .map(|&[member, _]| self.pattern.values(member))
    }
}

/// `x'`, `dx/dt` and `x_dot` are keys for the rate of `x`.
fn without_rate_marks(key: &str) -> String {
    let plain = key
        .strip_prefix('d')
        .and_then(|key| key.strip_suffix("/dt"))
        .unwrap_or(key);
    plain
        .replace(['\'', '′', '’'], "")
        .replace("_dot[", "[")
        .trim_end_matches("_dot")
        .to_owned()
}

/// One for each key that is present, for the first `count` names of the state.
pub fn assign(
    table: &Section,
    symbols: &Symbols,
    count: usize,
    are_rates: bool,
    builder: &mut Builder,
) -> Checked<Vec<Assignment>> {
    let (entries, mut patterns) = (table.present().collect::<Vec<_>>(), Vec::new());
    let place_of = |name: &str| symbols.index_in_state(name).filter(|&place| place < count);
    for entry in &entries {
        let is_marked = are_rates && place_of(&entry.name).is_none() && !entry.name.contains("''");
        let key = if is_marked {
            without_rate_marks(&entry.name)
        } else {
            entry.name.clone()
        };
        patterns.push(Pattern::read(table, entry, &key, builder)?);
    }
    let mut owners: Vec<Option<[usize; 2]>> = vec![None; count];
    for (key, pattern) in patterns.iter().enumerate() {
        let own_width = pattern.indices().len();
        for (member, name) in (0..pattern.count()).map(|member| (member, pattern.name(member))) {
            let Some(place) = place_of(&name) else {
                let choices = suggest(
                    &name,
                    symbols.state[..count].iter().map(String::as_str).take(30),
                );
                let subject = if name == entries[key].name {
                    String::new()
                } else {
                    format!("stands for {name}, which ")
                };
                return table.fault_of_name(
                    entries[key],
                    format!("{subject}is not in model.start. {choices}"),
                );
            };
            match owners[place].map(|[other, _]| (other, patterns[other].indices().len())) {
                // Two edges of a field share a corner, which the later one takes.
                Some((other, width))
                    if width == own_width && (width == 0 || pattern.is_family()) =>
                {
                    let complaint = format!(
                        "gives {name} a value, as `{}` does. Leave one out",
                        entries[other].name
                    );
                    return table.fault_of_name(entries[key], complaint);
                }
                Some((_, width)) if width < own_width => {}
                _ => owners[place] = Some([key, member]),
            }
        }
    }
    let mut all: Vec<Assignment> = patterns
        .into_iter()
        .map(|pattern| Assignment {
            pattern,
            members: Vec::new(),
        })
        .collect();
    for (place, [key, member]) in owners
        .into_iter()
        .enumerate()
        .filter_map(|(place, owner)| Some((place, owner?)))
    {
        all[key].members.push([member, place]);
    }
    Ok(all)
}
