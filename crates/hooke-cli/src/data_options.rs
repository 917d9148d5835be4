//! The options that say what the columns of a data file hold.

use std::path::Path;

use clap::Args;
use hooke::internal::{decode_text, read_file};
use hooke::{DataColumns, Measurements};

use crate::problem::{Outcome, Problem};

/// A command that has these has an argument called `data` too.
#[derive(Args)]
pub struct DataOptions {
    /// A quantity, and the column that measures it: a header, or a number from 0. Repeatable
    #[arg(
        long = "match",
        value_name = "QUANTITY=COLUMN",
        requires = "data",
        allow_hyphen_values = true
    )]
    matches: Vec<String>,
    /// The column of the time
    #[arg(long, value_name = "COLUMN", default_value = "0", requires = "data")]
    time: String,
    /// The column that tells trials apart, if the file has several
    #[arg(long, value_name = "COLUMN", requires = "data")]
    trial: Option<String>,
}

/// With the name for it in errors.
pub fn read_text(path: &Path) -> Outcome<(String, String)> {
    let name = path.display().to_string();
    let bytes =
        read_file(path).map_err(|error| Problem::Device(format!("cannot read {name}: {error}")))?;
    Ok((name, decode_text(&bytes).0))
}

impl DataOptions {
    pub fn read(&self, path: &Path) -> Outcome<Measurements> {
        let (name, text) = read_text(path)?;
        let matches: Option<Vec<_>> = self
            .matches
            .iter()
            .map(|own| own.rsplit_once('='))
            .collect();
        let Some(matches) = matches.filter(|all| !all.is_empty()) else {
            return Err(Problem::Refused(format!(
                "say what {name} measures with --match QUANTITY=COLUMN, as in --match theta0=1"
            )));
        };
        let columns = DataColumns {
            time: &self.time,
            matches: &matches,
            trial: self.trial.as_deref(),
        };
        Ok(Measurements::parse(&name, &text, &columns)?)
    }
}
