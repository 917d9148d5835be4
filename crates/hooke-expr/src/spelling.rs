//! Suggesting the word that a user meant.

/// The candidate that `typed` is most likely a misspelling of.
fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(64).collect::<String>().to_lowercase();
    let distances = candidates.into_iter().map(|name| {
        (
            strsim::damerau_levenshtein(&typed, &name.to_lowercase()),
            name,
        )
    });
    let (distance, name) = distances.min_by_key(|&(distance, _)| distance)?;
    // Any one letter is one edit away from any other.
    (distance <= (name.len() / 3).max(usize::from(name.len().max(typed.len()) > 1))
        || (typed.len() > 2 && name.starts_with(&typed)))
    .then_some(name)
}

/// "Did you mean…", if one choice is near, and then all of them.
pub fn suggest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    format!(
        "{}The choices are {}.",
        did_you_mean(typed, choices.iter().copied()),
        choices.join(", ")
    )
}

/// A question with a space after it, or nothing.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates)
        .map(|name| format!("Did you mean `{name}`? "))
        .unwrap_or_default()
}
