//! `hooke find`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use hooke::internal::figure;
use hooke::plot::Figure;
use hooke::{Goal, KeyRange, Search, Solution};
use serde_json::{Map, json};

use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};

#[derive(Args)]
#[command(group = ArgGroup::new("goal").required(true))]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// A numeric key and its range, as model.parameters.angle=0.1:1.4. Repeatable, for an extreme
    #[arg(long, value_name = "KEY=FROM:TO", required = true)]
    key: Vec<String>,
    /// Find every value at which this holds at the run's end, as "x == 50"
    #[arg(
        long = "where",
        value_name = "CONDITION",
        group = "goal",
        allow_hyphen_values = true
    )]
    condition: Option<String>,
    /// Find the values at which this is greatest at the run's end
    #[arg(
        long,
        value_name = "QUANTITY",
        group = "goal",
        allow_hyphen_values = true
    )]
    maximize: Option<String>,
    /// Find the values at which this is least at the run's end
    #[arg(
        long,
        value_name = "QUANTITY",
        group = "goal",
        allow_hyphen_values = true
    )]
    minimize: Option<String>,
    /// The runs of the first scan [default: 257 for one key, and 400 for each of several]
    #[arg(long, value_name = "N")]
    scan: Option<usize>,
    #[command(flatten)]
    changes: Changes,
    /// Write the scene with the first solution's values, as .toml
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the scan with the solutions, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the solutions as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

fn parse_range(text: &str) -> Outcome<KeyRange<'_>> {
    let (key, range) = text.split_once('=').unwrap_or_default();
    match range.split(':').collect::<Vec<_>>()[..] {
        [from, to] => Ok(KeyRange {
            key: key.trim(),
            from,
            to,
        }),
        _ => Err(Problem::Refused(format!(
            "--key {text} must have the form KEY=FROM:TO, as in --key model.tension=1:4"
        ))),
    }
}

pub fn execute(options: &Options) -> Outcome {
    let mut draft = options.changes.apply_to(&options.scene)?;
    let ranges = options
        .key
        .iter()
        .map(|text| parse_range(text))
        .collect::<Outcome<Vec<_>>>()?;
    let quantity = options
        .maximize
        .as_deref()
        .or(options.minimize.as_deref())
        .unwrap_or_default();
    let goal = match (&options.condition, &options.maximize) {
        (Some(condition), _) => Goal::Where(condition),
        (_, Some(_)) => Goal::Maximize(quantity),
        _ => Goal::Minimize(quantity),
    };
    let (scene, paths) = (
        draft.check()?,
        [&options.output, &options.plot].map(Option::as_deref),
    );
    let image = options.figure.image(paths[1])?;
    outputs::check_scene_path(paths[0])?;
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    outputs::try_out(Inputs::new(&draft, &scene), paths, options.json)?;
    let search = Search::new(&draft, &ranges, goal, options.scan, &Progress::start())?;

    let solutions = search.solutions().unwrap_or_default();
    let Opened {
        outputs: [solved, plot],
        has_standard_output,
    } = outputs::open(
        Inputs::new(&draft, &scene),
        [paths[0].filter(|_| !solutions.is_empty()), paths[1]],
        options.json,
    )?;
    let mut written = Vec::new();
    if let Some(output) = solved {
        for (range, &value) in ranges.iter().zip(&solutions[0].keys) {
            draft.set_number(range.key, value)?;
        }
        written.push(output.write_scene(&draft, "the scene of the first solution")?);
    }
    if let Some(plot) = plot {
        written.push(plot.write_figure(Figure::of_search(&search), &image)?);
    }
    print::remarks(search.notes(), search.warnings());
    if options.json {
        let entry = |own: &Solution| -> Map<_, _> {
            let keys = ranges
                .iter()
                .map(|range| range.key)
                .zip(own.keys.iter().copied());
            let all = keys.chain(own.value.map(|value| ("value", value)));
            all.map(|(key, value)| (key.to_owned(), value.into()))
                .collect()
        };
        print::json(&json!({ "solutions": solutions.iter().map(entry).collect::<Vec<_>>() }))?;
    } else if !has_standard_output {
        let line = |own: &Solution| match own.value {
            Some(value) => format!(
                "{quantity} = {}, at {}",
                figure(value, 9),
                search.describe(own)
            ),
            None => search.describe(own),
        };
        print::lines(solutions.iter().map(line).chain(written))?;
    }
    Ok(search.solutions().map(drop)?)
}
