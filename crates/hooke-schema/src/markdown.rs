//! The tables of keys in the manual, from the keys' declarations.

use crate::format::exact;
use crate::key::{Fallback, Form, Key};

pub fn table(keys: &[&Key]) -> String {
    let mut table = "| key | value | default | meaning |\n| --- | --- | --- | --- |\n".to_owned();
    add_rows(&mut table, "", "", keys);
    table
}

fn add_rows(table: &mut String, prefix: &str, condition: &str, keys: &[&Key]) {
    for key in keys {
        let name = format!("{prefix}{}", key.name);
        let default = match (key.form, key.fallback) {
            (Form::Choice(_, variants), _) => variants[0].name.to_owned(),
            (Form::Table(_) | Form::Tables(_) | Form::Choices(..), _) => String::new(),
            (_, Fallback::Required) => "required".to_owned(),
            (_, Fallback::Number(value)) => exact(value),
            (_, Fallback::Described(words)) => words.to_owned(),
        };
        let unit = if key.unit.is_empty() {
            String::new()
        } else {
            format!(" ({})", key.unit)
        };
        let help = format!("{condition}{}", key.help);
        *table += &format!(
            "| `{name}` | {}{unit} | {default} | {help} |\n",
            key.expectation()
        );
        match key.form {
            _ if key.name == "race" => {}
            Form::Table(keys) | Form::Tables(keys) => {
                add_rows(table, &format!("{name}."), "", keys)
            }
            Form::Choice(tag, variants) | Form::Choices(tag, variants) => {
                let is_shared = |key: &&Key| {
                    variants.len() > 2
                        && variants
                            .iter()
                            .all(|own| own.keys.iter().any(|&own| std::ptr::eq(own, *key)))
                };
                let shared: Vec<_> = variants[0].keys.iter().copied().filter(is_shared).collect();
                add_rows(table, &format!("{name}."), "", &shared);
                for variant in variants {
                    *table += &format!(
                        "| `{name}.{tag} = \"{}\"` | | | {} |\n",
                        variant.name,
                        sentence(variant.help)
                    );
                    add_rows(
                        table,
                        &format!("{name}."),
                        &format!("With `{tag} = \"{}\"`. ", variant.name),
                        &Vec::from_iter(variant.keys.iter().copied().filter(|own| !is_shared(own))),
                    );
                }
            }
            _ => {}
        }
    }
}

/// A formula keeps its first letter.
fn sentence(phrase: &str) -> String {
    let is_word = phrase
        .split(' ')
        .next()
        .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    if is_word {
        phrase[..1].to_uppercase() + &phrase[1..]
    } else {
        phrase.to_owned()
    }
}
