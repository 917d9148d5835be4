//! Building and running the programs in `peers/`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Outcome;

fn output(command: &mut Command, input: &str) -> Outcome<String> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    child
        .stdin
        .take()
        .ok_or("it has no input")?
        .write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!(
            "{command:?} failed; the peers need g++, Debian's libboost-dev and libgsl-dev, \
             SUNDIALS, and Python with SciPy, SymPy and heyoka"
        )
        .into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// A peer's report, and the final state if it writes one.
pub fn run(name: &str, arguments: &str) -> Outcome<(Value, Vec<f64>)> {
    let program = output(
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/build")).arg(name),
        "",
    )?;
    let dump = format!("{program}.state");
    let report = output(
        Command::new(&program)
            .args(arguments.split(' '))
            .env("PEERS_DUMP", &dump),
        "",
    )?;
    let bytes = std::fs::read(&dump).unwrap_or_default();
    Ok((
        serde_json::from_str(&report)?,
        bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f64::from_ne_bytes)
            .collect(),
    ))
}

/// The seconds and the final state of odeint or GSL.
pub fn ode(arguments: &str) -> Outcome<(f64, Vec<f64>)> {
    let (report, state) = run("ode", arguments)?;
    Ok((
        report["seconds"].as_f64().ok_or("the peer gave no time")?,
        state,
    ))
}

/// The seconds and the final state of a script.
pub fn python(script: &str, arguments: &str) -> Outcome<(f64, Vec<f64>)> {
    python_with_input(script, arguments, "")
}

pub fn python_with_input(script: &str, arguments: &str, input: &str) -> Outcome<(f64, Vec<f64>)> {
    let script = format!("{}/peers/{script}", env!("CARGO_MANIFEST_DIR"));
    let mut report: Value = serde_json::from_str(&output(
        Command::new("python3")
            .arg(script)
            .args(arguments.split(' ')),
        input,
    )?)?;
    Ok((
        report["seconds"].as_f64().ok_or("the peer gave no time")?,
        serde_json::from_value(report["state"].take())?,
    ))
}
