//! `hooke sweep`.

use std::path::PathBuf;

use clap::Args;
use hooke::export::Cell;
use hooke::plot::{ImageFormat, SweepPlot};
use hooke::{Columns, Ensemble, Observer, Status, SweepWarnings};
use serde_json::json;

use crate::outputs::{self, Opened, Output, TableFile};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, Variations, print_warnings};
use crate::signals::Shared;

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    variations: Variations,
    /// Write a row for each member, as .csv or .npz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw a curve over one varied key or a heat map over two, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Do only part I, from 0, of N. The parts' rows, joined in order, are the whole
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    #[arg(value_parser = parse_shard, hide_default_value = true)]
    shard: (u64, u64),
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

struct Records {
    rows: Option<TableFile>,
    plot: Option<(Output, ImageFormat, SweepPlot)>,
    is_empty: bool,
}

impl Records {
    /// Finishes both files before it reports a problem. Returns their lines for the summary.
    fn finish(self) -> Outcome<Vec<String>> {
        let rows = self.rows.map(TableFile::finish);
        let plot = self
            .plot
            .map(|(image, format, plot)| image.write_figure(&plot.figure(), format));
        rows.into_iter().chain(plot).collect()
    }

    /// Earlier files stay if no member has ended.
    fn interrupt(self) -> Problem {
        match self.is_empty {
            true => Problem::Interrupted,
            false => self.finish().err().unwrap_or(Problem::CutShort),
        }
    }
}

fn parse_shard(text: &str) -> Result<(u64, u64), &'static str> {
    let shard = text
        .split_once('/')
        .and_then(|(index, parts)| index.trim().parse().ok().zip(parts.trim().parse().ok()));
    shard
        .filter(|(index, parts)| index < parts)
        .ok_or("it must be I/N with I from 0 to N − 1, as in 0/4")
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options
        .variations
        .change(options.changes.apply_to(&options.scene)?)?;
    let ensemble = Ensemble::new(&draft)?;
    if !ensemble.scene().is_ensemble() {
        let cure = "add --vary KEY=FROM:TO:COUNT, or a [[vary]] table";
        return Err(Problem::Refused(format!(
            "{} varies nothing; {cure}",
            draft.name()
        )));
    }
    let paths = [&options.output, &options.plot].map(Option::as_deref);
    let (format, image_format) = (
        outputs::table_format(paths[0], "")?,
        outputs::image_format(paths[1])?,
    );
    let too_many = || {
        Problem::Refused(
            "--plot can draw one or two varied keys; write more to a file with -o".to_owned(),
        )
    };
    let plot = paths[1]
        .map(|_| SweepPlot::new(&ensemble, image_format).ok_or_else(too_many))
        .transpose()?;
    print_warnings(ensemble.extremes());
    let Opened {
        outputs: [rows, image],
        has_standard_output,
    } = outputs::open((&draft, ensemble.scene()), paths, options.json)?;
    let columns = ensemble.columns();
    let first = ensemble.keys().chain(["status", "t"]).map(str::to_owned);
    let (first, named) = (first.collect::<Vec<_>>(), columns.clone());
    let names = move || first.clone().into_iter().chain(named.names());
    let records = Records {
        rows: rows.map(|output| output.into_table(format, names)),
        plot: image
            .zip(plot)
            .map(|(image, plot)| (image, image_format, plot)),
        is_empty: true,
    };
    let progress = Progress::start();
    let shared = Shared::new(records, |records| records.interrupt());

    let members = ensemble.shard(options.shard.0, options.shard.1);
    let (count, mut stopped, mut failed) = (members.end - members.start, 0, 0);
    let mut warnings = SweepWarnings::new(&ensemble);
    let seconds = ensemble.sweep_observed(members, &progress, |outcome| {
        warnings.record(outcome);
        stopped += u64::from(outcome.status == Status::Stopped);
        failed += u64::from(outcome.status == Status::Failed);
        shared.with(|records| {
            records.is_empty = false;
            records
                .plot
                .iter_mut()
                .for_each(|plot| plot.2.record(outcome));
            let row = |rows: &mut TableFile| rows.write_row(cells(&ensemble, &columns, outcome));
            records.rows.as_mut().map_or(Ok(()), row)
        })
    });
    let records = shared.take();
    if progress.is_cancelled() {
        return Err(records.interrupt());
    }
    let written = records.finish();
    let (seconds, written) = (seconds?, written?);
    let warnings = warnings.finish(&progress);
    drop(progress);

    warnings
        .iter()
        .for_each(|warning| print::remark("warning", warning));
    if options.json {
        return print::json(&json!({ "members": count, "failed": failed, "seconds": seconds }));
    }
    let (title, finished, time) = (
        ensemble.scene().title(),
        count - stopped - failed,
        print::duration(seconds),
    );
    let plural = if count == 1 { "" } else { "s" };
    let summary = format!(
        "{title}: {count} member{plural} in {time}; {finished} finished, {stopped} stopped, \
         {failed} \
         failed"
    );
    print::lines(
        [summary]
            .into_iter()
            .chain(written)
            .filter(|_| !has_standard_output),
    )
}

fn cells<'a>(
    ensemble: &Ensemble,
    columns: &Columns,
    outcome: &hooke::Outcome,
) -> impl Iterator<Item = Cell<'a>> {
    let code = match outcome.status {
        Status::Finished => 0.0,
        Status::Stopped => 1.0,
        _ => 2.0,
    };
    let middle = [
        Cell::Word(outcome.status.name(), code),
        Cell::Number(outcome.time),
    ];
    ensemble
        .values(outcome.member)
        .map(Cell::Number)
        .chain(middle)
        .chain(outcome.row(columns).map(Cell::Number))
}
