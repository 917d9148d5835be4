//! Wording shared by messages.

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(64).collect::<String>().to_lowercase();
    let distances = candidates.into_iter().map(|name| (strsim::damerau_levenshtein(&typed, name), name));
    let (distance, name) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= (name.len() / 3).max(1) || (typed.len() > 2 && name.starts_with(&typed))).then_some(name)
}

/// "Did you mean…", if one choice is near, and then all of them.
pub fn suggest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    format!("{}The choices are {}.", did_you_mean(typed, choices.iter().copied()), choices.join(", "))
}

/// A question with a space after it, or nothing.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates).map(|name| format!("Did you mean `{name}`? ")).unwrap_or_default()
}

/// A number to at most so many significant digits, with an exponent only where it would be long.
pub fn figure(value: f64, digits: usize) -> String {
    exact(format!("{value:.*e}", digits - 1).parse().unwrap_or(value))
}

/// The shortest text that reads back as the number.
pub fn exact(value: f64) -> String {
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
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
