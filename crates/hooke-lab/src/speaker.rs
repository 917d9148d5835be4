//! Playing a sound on the desktop. The system's own player does it, so that the build needs no
//! audio library.

use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Each takes the path of a WAV file as its last argument. Linux has one for each sound server.
const PLAYERS: &[&[&str]] = if cfg!(target_os = "macos") {
    &[&["afplay"]]
} else if cfg!(windows) {
    &[&[
        "powershell",
        "-NoProfile",
        "-Command",
        "(New-Object Media.SoundPlayer $env:HOOKE_SOUND).PlaySync() #",
    ]]
} else {
    &[&["pw-play"], &["paplay"], &["aplay"]]
};

/// Returns once it has been played.
pub fn play(wav: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().suffix(".wav").tempfile()?;
    file.write_all(wav)?;
    let path = file.into_temp_path();
    let plays = |words: &&[&str]| {
        let mut player = Command::new(words[0]);
        player
            .args(&words[1..])
            .arg(&path)
            .env("HOOKE_SOUND", &path);
        player
            .stdin(Stdio::null())
            .output()
            .is_ok_and(|own| own.status.success())
    };
    if PLAYERS.iter().any(plays) {
        return Ok(());
    }
    let names: Vec<&str> = PLAYERS.iter().map(|words| words[0]).collect();
    Err(io::Error::other(format!(
        "it needs a speaker, and {}",
        names.join(" or ")
    )))
}
