//! Numbers and text as they are written in messages and scenes.

/// A number to at most so many significant digits, with an exponent only where it would be long.
pub fn figure(value: f64, digits: usize) -> String {
    exact(format!("{value:.*e}", digits - 1).parse().unwrap_or(value))
}

/// The shortest text that reads back as the number.
pub fn exact(value: f64) -> String {
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) {
        format!("{value}")
    } else {
        format!("{value:e}")
    }
}

/// Rounds a positive number down to two significant digits.
pub fn round_down(value: f64) -> f64 {
    if !value.is_normal() {
        return value;
    }
    let exponent = value.log10().floor() as i32 - 1;
    let digits = (value / 10.0_f64.powi(exponent) * (1.0 + 1e-12)).floor();
    format!("{digits}e{exponent}").parse().unwrap_or(value)
}

/// The largest of 1, 2 and 5 times a power of ten that is no more than `most`.
pub fn round_step(most: f64) -> f64 {
    let decade = 10.0_f64.powf(most.log10().floor());
    decade
        * [5.0, 2.0]
            .into_iter()
            .find(|step| step * decade <= most)
            .unwrap_or(1.0)
}

/// Text as a TOML string.
pub fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// Text that cannot command a terminal: its control characters are spelt out, but for those that
/// lay it out.
pub fn harmless(text: &str) -> String {
    let spell = |c: char| match c.is_control() && !['\n', '\t'].contains(&c) {
        true => c.escape_default().collect(),
        false => String::from(c),
    };
    match text.contains(char::is_control) {
        true => text.chars().map(spell).collect(),
        false => text.to_owned(),
    }
}
