//! From the bytes of a file, however an editor saved them, to a tree.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::SceneError;
use super::node::Node;

const LARGEST_FILE: u64 = 64 << 20;

/// Fails with `InvalidData` if the file is there, but is too large or is not text.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    from_bytes(&bytes)
}

pub fn from_bytes(bytes: &[u8]) -> io::Result<String> {
    let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(invalid(format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    decode(bytes).map(|text| normalise(&text)).ok_or_else(|| invalid("it is not text".to_owned()))
}

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, or else Latin-1. Returns none for binary data.
fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (pairs, _) = bytes.as_chunks();
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(u16::from_be_bytes)?,
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => bytes.iter().copied().map(char::from).collect(),
        },
    };
    (!text.contains('\0')).then_some(text)
}

pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

pub fn parse(file: &str, text: &str) -> Result<Node, SceneError> {
    Node::parse_document(text).map_err(|error| {
        let start = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].split(['\n', '#']).next().unwrap_or_default();
        let cause = likely_cause(line).unwrap_or(error.message());
        SceneError::new(format!("{file} is not valid TOML: {cause}")).at(file, text, error.span())
    })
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
    } else if line.contains(['“', '”', '‘', '’', '„', '\u{93}', '\u{94}']) {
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
            super::node::Value::Number(_) | super::node::Value::Flag(_)
        )
    {
        Some("a word or an expression needs quotes, as in \"rk4\" or \"1/60\"")
    } else {
        None
    }
}
