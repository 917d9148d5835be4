//! From the bytes of a file to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub const LARGEST_FILE: usize = 64 << 20;

/// Fails with `FileTooLarge` past the limit.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_from(File::open(path)?)
}

/// As `read`.
pub fn read_from(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(LARGEST_FILE as u64 + 1)
        .read_to_end(&mut bytes)?;
    check_size(&bytes).map(|()| bytes)
}

pub fn check_size(bytes: &[u8]) -> io::Result<()> {
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than {} MiB", LARGEST_FILE >> 20),
        )
    };
    (bytes.len() <= LARGEST_FILE)
        .then_some(())
        .ok_or_else(too_large)
}

/// Reads UTF-8, or the UTF-16 that a byte order mark announces. Returns the text, and the place in
/// it of the first character that is not text: one that did not decode, or a zero.
pub fn decode(bytes: &[u8]) -> (String, Option<usize>) {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    let text = normalise(&text);
    let damage = text.find(|c| c == '\0' || (has_errors && c == char::REPLACEMENT_CHARACTER));
    (text, damage)
}

/// Without a byte order mark, and with every line ended by `\n`.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}
