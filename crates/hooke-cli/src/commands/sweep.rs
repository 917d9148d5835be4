//! `hooke sweep`.

use std::path::PathBuf;

use clap::Args;
use hooke::export::{Format, rows};
use hooke::plot::{Figure, SweepPlot};
use hooke::{Columns, Ensemble, OverTime, Resumable};
use serde_json::json;

use crate::checkpoints::{CheckpointOptions, Contents};
use crate::data_options::read_text;
use crate::figure_options::{ChartOptions, FigureOptions, Image};
use crate::members::{self, Shard};
use crate::outputs::{self, Inputs, Opened, Output, TableFile};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::scene_options::{Carrying, Changes, Variations, parse_number, print_warnings};

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    variations: Variations,
    #[command(flatten)]
    carrying: Carrying,
    /// A CSV whose headers are keys, with a member in each row
    #[arg(long, value_name = "FILE")]
    members: Option<PathBuf>,
    /// Write a row for each member, as .csv or .npz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the members' mean and deviation at each sample's time, as .csv or .npz
    #[arg(long, value_name = "FILE", conflicts_with_all = ["x", "y", "overlay"])]
    over_time: Option<PathBuf>,
    /// Draw a curve over one varied key, a heat map over two, or the band of --over-time, as .png
    /// or .svg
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
    chart: ChartOptions,
    /// Draw the line of this level on a map. Repeatable
    #[arg(long, value_name = "LEVEL", requires = "plot", value_delimiter = ',')]
    #[arg(value_parser = parse_number, allow_hyphen_values = true)]
    contour: Vec<f64>,
    #[command(flatten)]
    figure: FigureOptions,
}

struct Records {
    ensemble: Ensemble,
    columns: Columns,
    rows: Option<TableFile>,
    over_time: Option<(Output, Format, OverTime)>,
    /// It shows the statistics over time, if there are any, and else the curves.
    plot: Option<(Output, Image)>,
    curves: Option<SweepPlot>,
}

impl Contents for Records {
    fn contents(&mut self) -> (Vec<&mut TableFile>, Vec<&mut dyn Resumable>) {
        let over_time = self.over_time.iter_mut().map(|own| &mut own.2 as _);
        let gathered = over_time.chain(self.curves.iter_mut().map(|own| own as _));
        (self.rows.iter_mut().collect(), gathered.collect())
    }
}

impl members::Records for Records {
    fn add(&mut self, outcome: &hooke::Outcome) -> Outcome {
        self.curves.iter_mut().for_each(|plot| plot.record(outcome));
        self.over_time
            .iter_mut()
            .for_each(|own| own.2.record(outcome));
        let row = |table: &mut TableFile| {
            table.write_row(rows::member_row(&self.ensemble, &self.columns, outcome))
        };
        self.rows.as_mut().map_or(Ok(()), row)
    }

    fn finish(self) -> Outcome<Vec<String>> {
        let band = self.over_time.as_ref().filter(|_| self.plot.is_some());
        let band = band.map(|own| Figure::of_spread(&self.ensemble, &own.2));
        let plot = self.plot.zip(band.or(self.curves.map(SweepPlot::figure)));
        let written = [
            self.rows.map(TableFile::finish),
            self.over_time
                .map(|own| write_over_time(self.ensemble.row_columns(), own)),
            plot.map(|((output, image), figure)| output.write_figure(figure, &image)),
        ];
        written.into_iter().flatten().collect()
    }
}

fn write_over_time(
    columns: Columns,
    (output, format, statistics): (Output, Format, OverTime),
) -> Outcome<String> {
    let mut table = output.into_table(format, move || rows::over_time_names(&columns));
    rows::over_time_rows(&statistics).try_for_each(|row| table.write_row(row))?;
    table.finish()
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options
        .variations
        .change(options.changes.apply_to(&options.scene)?)?;
    let mut ensemble = match options.members.as_deref().map(read_text).transpose()? {
        Some((name, text)) => Ensemble::with_members(&draft, &name, &text)?,
        None => Ensemble::new(&draft)?,
    };
    if ensemble.keys().next().is_none() {
        let cure = "add --vary KEY=FROM:TO:COUNT, a [[vary]] table, or --members FILE";
        return Err(Problem::Refused(format!(
            "{} varies nothing; {cure}",
            draft.name()
        )));
    }
    ensemble = options.carrying.change(ensemble)?;
    let paths = [&options.output, &options.over_time, &options.plot].map(Option::as_deref);
    let (format, mut image) = (
        outputs::table_format(paths[0], "")?,
        options.figure.image(paths[2])?,
    );
    let wrong_format =
        || Problem::Refused("--over-time's file must end in .csv or .npz".to_owned());
    let format_over_time = paths[1]
        .map(|path| Format::of(path).ok_or_else(wrong_format))
        .transpose()?;
    if paths[1].is_some() {
        ensemble = ensemble.keeping_samples()?;
    }
    let curves = (paths[2].is_some() && paths[1].is_none())
        .then(|| SweepPlot::new(&ensemble, &options.chart.chart(), image.format))
        .transpose()?;
    if !options.contour.is_empty() && !curves.as_ref().is_some_and(SweepPlot::is_map) {
        let refusal = "--contour marks a map, which needs a grid of two varied keys, and no --x";
        return Err(Problem::Refused(refusal.to_owned()));
    }
    image.style.contours.clone_from(&options.contour);
    let ensemble = curves
        .as_ref()
        .map_or(ensemble, |own| own.ensemble().clone());
    print_warnings(ensemble.extremes());
    let inputs = Inputs::new(&draft, ensemble.scene()).with_data(options.members.as_deref());
    let checkpoints = options
        .checkpoints
        .open(["-o", "--over-time", "--plot"], paths)?;
    let Opened {
        outputs: [rows, over_time, plot],
        has_standard_output,
    } = outputs::open(inputs, paths, options.json)?;
    let named = ensemble.clone();
    let names = move || rows::member_names(&named);
    let records = Records {
        ensemble: ensemble.clone(),
        columns: ensemble.columns(),
        rows: rows.map(|output| output.into_table(format, names)),
        over_time: (over_time.zip(format_over_time))
            .map(|(output, format)| (output, format, OverTime::new(&ensemble))),
        plot: plot.map(|output| (output, image)),
        curves,
    };
    let tally = members::run(&ensemble, &options.shard, records, checkpoints)?;
    if options.json {
        return print::json(
            &json!({ "members": tally.members, "failed": tally.failed, "seconds": tally.seconds }),
        );
    }
    let summary = format!("{}: {}", ensemble.scene().title(), tally.describe());
    print::lines(
        [summary]
            .into_iter()
            .chain(tally.written)
            .filter(|_| !has_standard_output),
    )
}
