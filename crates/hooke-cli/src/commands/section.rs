//! `hooke section`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hooke::export::{Cell, rows};
use hooke::plot::SectionPlot;
use hooke::{Crossing, Ensemble, Resumable, Section};
use serde_json::json;

use crate::checkpoints::{CheckpointOptions, Contents};
use crate::figure_options::{FigureOptions, Image};
use crate::members::{self, Shard};
use crate::outputs::{self, Inputs, Opened, Output, TableFile};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::scene_options::{Carrying, Changes, Variations, parse_number, print_warnings};

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// There is a point where this quantity crosses zero, as "sin(2*pi*t)"
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    when: String,
    /// The quantities of a point
    #[arg(long, value_name = "A,B", required = true, allow_hyphen_values = true)]
    of: Vec<String>,
    /// Which crossings count
    #[arg(long, value_enum, default_value = "rising")]
    direction: Direction,
    /// The time from which points count [default: the start]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    #[arg(value_parser = parse_number)]
    after: Option<f64>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    variations: Variations,
    #[command(flatten)]
    carrying: Carrying,
    /// Write a row for each point, as .csv or .npz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the second quantity against the first, or a lone one against the varied key, as .png or
    /// .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    shard: Shard,
    #[command(flatten)]
    checkpoints: CheckpointOptions,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Direction {
    Rising,
    Falling,
    Both,
}

struct Records {
    ensemble: Ensemble,
    rows: Option<TableFile>,
    plot: Option<(Output, Image, SectionPlot)>,
}

impl Contents for Records {
    fn contents(&mut self) -> (Vec<&mut TableFile>, Vec<&mut dyn Resumable>) {
        let gathered = self.plot.iter_mut().map(|own| &mut own.2 as _);
        (self.rows.iter_mut().collect(), gathered.collect())
    }
}

impl members::Records for Records {
    fn add(&mut self, outcome: &hooke::Outcome) -> Outcome {
        self.plot.iter_mut().for_each(|own| own.2.record(outcome));
        let Some(table) = &mut self.rows else {
            return Ok(());
        };
        rows::point_rows(&self.ensemble, outcome)
            .try_for_each(|row| table.write_row(row.map(Cell::Number)))
    }

    fn finish(self) -> Outcome<Vec<String>> {
        let rows = self.rows.map(TableFile::finish);
        let plot =
            (self.plot).map(|(output, image, plot)| output.write_figure(plot.figure(), &image));
        rows.into_iter().chain(plot).collect()
    }
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options
        .variations
        .change(options.changes.apply_to(&options.scene)?)?;
    let section = Section {
        when: &options.when,
        crossing: match options.direction {
            Direction::Rising => Crossing::Rising,
            Direction::Falling => Crossing::Falling,
            Direction::Both => Crossing::Both,
        },
        of: &options.of.join(","),
        after: options.after,
    };
    let ensemble = options
        .carrying
        .change(Ensemble::section(&draft, &section)?)?;
    let paths = [&options.output, &options.plot].map(Option::as_deref);
    let (format, image) = (
        outputs::table_format(paths[0], "")?,
        options.figure.image(paths[1])?,
    );
    print_warnings(ensemble.extremes());
    let checkpoints = options.checkpoints.open(["-o", "--plot"], paths)?;
    let Opened {
        outputs: [rows, plot],
        has_standard_output,
    } = outputs::open(Inputs::new(&draft, ensemble.scene()), paths, options.json)?;
    let named = ensemble.clone();
    let records = Records {
        ensemble: ensemble.clone(),
        rows: rows.map(|output| output.into_table(format, move || rows::point_names(&named))),
        plot: plot.map(|output| (output, image, SectionPlot::new(&ensemble))),
    };
    let tally = members::run(&ensemble, &options.shard, records, checkpoints)?;
    if tally.rows == 0 && tally.failed < tally.members {
        let cure = "check it and --direction, or lengthen run.duration.";
        print::remark(
            "warning",
            format!("there are no points, since --when never crosses zero so; {cure}"),
        );
    }
    if options.json {
        print::json(&json!({
            "members": tally.members,
            "failed": tally.failed,
            "points": tally.rows,
            "seconds": tally.seconds,
        }))?;
    } else if !has_standard_output {
        let summary = format!(
            "{}: {} points of {}",
            ensemble.scene().title(),
            tally.rows,
            tally.describe()
        );
        print::lines([summary].iter().chain(&tally.written))?;
    }
    match ensemble.keys().next().is_none() && tally.failed > 0 {
        true => Err(Problem::Simulation(
            "the run failed, and the section ends there".to_owned(),
        )),
        false => Ok(()),
    }
}
