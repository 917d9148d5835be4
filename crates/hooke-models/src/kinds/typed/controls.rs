//! The lab's fields for a typed model's expressions.

use hooke_schema::format::exact;
use hooke_schema::key::{Control, Key, Setting};
use hooke_schema::node::Value;
use hooke_schema::{Checked, Section};

use super::Formalism;
use super::keys::{
    ANGLE, BODIES, CONSTRAINTS, CONTACTS, DEFINE, FORCES, GAP, NAME, PATH, PLACE, RADIUS, RATES,
    SHAPE, SLIP,
};
use super::look::Drawing;

fn offer_formula(table: &Section, key: &'static Key, name: &str, label: String, absent: &str) {
    let text = match &table.node(name).value {
        Value::Text(text) => text.clone(),
        Value::Number(value) => exact(*value),
        _ => absent.to_owned(),
    };
    table.offer_control(|| Control {
        path: table.path(name),
        key,
        label: Some(label),
        setting: Setting::Formula(text),
    });
}

pub fn offer_equations(model: &Section, formalism: Formalism) -> Checked<()> {
    let (rates, forces, start) = (
        model.table(&RATES)?,
        model.table(&FORCES)?,
        model.table(formalism.start_key())?,
    );
    for name in rates.present().map(|entry| &entry.name) {
        let is_marked = name.ends_with(['\'', '′']) || name.ends_with("/dt");
        let label = if is_marked {
            name.clone()
        } else {
            format!("d{name}/dt")
        };
        offer_formula(&rates, &RATES, name, label, "");
    }
    if formalism != Formalism::Rates {
        let key = formalism.main_key();
        offer_formula(model, key, key.name, key.name[..1].to_uppercase(), "");
        let others = forces
            .present()
            .filter(|entry| start.node(&entry.name).is_absent());
        for name in start.present().chain(others).map(|entry| &entry.name) {
            offer_formula(&forces, &FORCES, name, format!("force on {name}"), "0");
        }
    }
    let constraints = model.table(&CONSTRAINTS)?;
    for name in constraints.present().map(|entry| &entry.name) {
        offer_formula(&constraints, &CONSTRAINTS, name, format!("{name}: 0"), "");
    }
    for (index, contact) in model.tables(&CONTACTS)?.iter().enumerate() {
        let name = contact
            .text(&NAME)?
            .map_or_else(|| format!("contact{index}"), str::to_owned);
        for key in [&GAP, &SLIP].into_iter().filter(|key| contact.has(key)) {
            offer_formula(
                contact,
                &CONTACTS,
                key.name,
                format!("{} of {name}", key.name),
                "",
            );
        }
    }
    let definitions = model.table(&DEFINE)?;
    for name in definitions.present().map(|entry| &entry.name) {
        offer_formula(&definitions, &DEFINE, name, name.clone(), "");
    }
    Ok(())
}

pub fn offer_drawing(model: &Section, drawing: &Drawing) -> Checked<()> {
    for (index, body) in model.tables(&BODIES)?.iter().enumerate() {
        let shape = body
            .text(&SHAPE)?
            .filter(|&own| own != "none")
            .unwrap_or("body");
        for key in PLACE
            .iter()
            .chain([&RADIUS, &ANGLE])
            .filter(|key| body.has(key))
        {
            let label = format!("{} of {shape} {}", key.name, index + 1);
            offer_formula(body, &BODIES, key.name, label, "");
        }
    }
    if drawing.is_path {
        let setting = Setting::Formulas(drawing.axes.clone());
        model.offer_control(|| Control {
            path: model.path(PATH.name),
            key: &PATH,
            label: None,
            setting,
        });
    }
    Ok(())
}
