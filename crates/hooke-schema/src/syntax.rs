//! From text to a tree, with the cause of a mistake in plain words.

use crate::node::{Node, Origin, Value};

/// The error is the cause, and where it stands.
pub fn parse(text: &str) -> Result<Node, (String, Origin)> {
    Node::parse_document(text).map_err(|error| {
        let start = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..]
            .split(['\n', '#'])
            .next()
            .unwrap_or_default();
        let cause = of_a_key(&text[line_start..start], &text[start..]);
        let cause =
            cause.unwrap_or_else(|| likely_cause(line).unwrap_or(error.message()).to_owned());
        (cause, error.span())
    })
}

/// If the mistake, between these two texts, lies in a key that needs quotes.
fn of_a_key(before: &str, after: &str) -> Option<String> {
    let outside_brackets = before
        .rfind('[')
        .filter(|&open| !before[open..].contains([']', '{', '"', '=']));
    let start = before[..outside_brackets.unwrap_or(before.len())]
        .rsplit(['{', ','])
        .next()?;
    let start = before[outside_brackets.unwrap_or(before.len()) - start.len()..].trim_start();
    let key = format!("{start}{}", after.lines().next()?.split_once('=')?.0);
    let key = key.trim();
    let is_in_a_key = |c: char| c.is_alphanumeric() || "_[], /'′".contains(c);
    let needs_quotes = !key.is_ascii() || key.contains(['[', '\'', '/']);
    (key.starts_with(char::is_alphabetic) && key.chars().all(is_in_a_key) && needs_quotes).then(
        || {
            format!(
                "a key with other signs than a to z, digits and `_` needs quotes, as in \
            \"{key:.40}\" = …"
            )
        },
    )
}

/// The usual reasons why a line typed by hand or pasted from a document does not parse.
fn likely_cause(line: &str) -> Option<&'static str> {
    let value = line.split_once('=').map_or("", |(_, value)| value.trim());
    let is_bare = !value.is_empty() && !value.starts_with(['"', '\'', '[', '{']);
    let has_decimal_comma = value.split_once(',').is_some_and(|(whole, fraction)| {
        whole.parse::<i64>().is_ok() && fraction.starts_with(|c: char| c.is_ascii_digit())
    });
    if line.starts_with("```") {
        Some("it has a Markdown fence; delete the lines that start with ```")
    } else if line.contains(['“', '”', '‘', '’', '„']) {
        Some("it has curly quotes; write straight ones, \"like these\"")
    } else if line.contains('\u{a0}') {
        Some("it has a no-break space; write an ordinary one")
    } else if has_decimal_comma {
        Some("it has a decimal comma; write a point, as in 1.5")
    } else if is_bare && value.starts_with('.') {
        Some("a number needs a digit before its point, as in 0.5")
    } else if is_bare
        && !matches!(
            Node::parse_value(value).value,
            Value::Number(_) | Value::Flag(_)
        )
    {
        Some("a word or an expression needs quotes, as in \"rk4\" or \"1/60\"")
    } else {
        None
    }
}
