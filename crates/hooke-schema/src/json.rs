//! A JSON Schema for scenes, from the keys' declarations.

use serde_json::{Map, Value, json};

use crate::key::{Fallback, Form, Key, Variant};

/// `kinds` are the names and keys of the kinds of model.
pub fn schema(keys: &[&Key], kinds: &[(&str, &[&Key])]) -> String {
    let mut schema = table(keys);
    let by_kind = kinds.iter().map(|(name, keys)| {
        let mut model = table(keys);
        let letters = name.chars().map(|c| match c {
            '-' => "-".to_owned(),
            _ => format!("[{c}{}]", c.to_ascii_uppercase()),
        });
        let any_case = json!({ "pattern": format!("^{}$", letters.collect::<String>()) });
        model["properties"]["kind"] = json!({ "anyOf": [{ "enum": [name] }, any_case] });
        model["required"] = json!(["kind"]);
        model
    });
    // Taplo completes the keys under `anyOf`, and not those under `if`.
    schema["properties"]["model"] = json!({ "anyOf": by_kind.collect::<Vec<_>>() });
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("A Hooke scene");
    format!("{schema:#}")
}

/// They are offered, and not enforced, since any letter case will do.
fn one_of<'a>(words: impl Iterator<Item = &'a str>) -> Value {
    json!({ "anyOf": [{ "enum": words.collect::<Vec<_>>() }, { "type": "string" }] })
}

fn table(keys: &[&Key]) -> Value {
    let properties: Map<String, Value> = keys
        .iter()
        .map(|key| (key.name.to_owned(), describe(key)))
        .collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn tagged(tag: &str, variants: &[Variant]) -> Value {
    let mut all = table(
        &variants
            .iter()
            .flat_map(|variant| variant.keys)
            .copied()
            .collect::<Vec<_>>(),
    );
    all["properties"][tag] = one_of(variants.iter().map(|variant| variant.name));
    all
}

fn describe(key: &Key) -> Value {
    // A number may be an expression in quotes.
    let number = json!({ "type": ["number", "string"] });
    let list = |items: Value| json!({ "type": "array", "items": items });
    let mut schema = match key.form {
        Form::Number(_) => number,
        Form::PerPart(_) => json!({ "anyOf": [number, list(number.clone())] }),
        Form::Vector => list(number),
        Form::Flag => json!({ "type": "boolean" }),
        Form::Choice(tag, variants) => {
            let names = one_of(variants.iter().map(|variant| variant.name));
            json!({ "anyOf": [names, tagged(tag, variants)] })
        }
        Form::Choices(tag, variants) => list(tagged(tag, variants)),
        Form::Table(keys) => table(keys),
        Form::Tables(keys) => list(table(keys)),
        Form::Word(words) => one_of(words.iter().copied()),
        Form::Name(_, names) => one_of(names().into_iter()),
        Form::Other(_) => json!({}),
    };
    let unit = if key.unit.is_empty() {
        String::new()
    } else {
        format!(", in {}", key.unit)
    };
    schema["description"] = json!(format!("{} It is {}{unit}.", key.help, key.expectation()));
    if let Fallback::Number(default) = key.fallback
        && default.is_finite()
    {
        schema["default"] = json!(default);
    }
    schema
}
