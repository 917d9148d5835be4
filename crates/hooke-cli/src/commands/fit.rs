//! `hooke fit`.

use std::path::PathBuf;

use clap::Args;
use hooke::internal::figure;
use hooke::plot::Figure;
use hooke::{Estimate, Fit, Observer};
use serde_json::{Map, json};

use crate::data_options::DataOptions;
use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};
use crate::signals;

/// With more keys, the correlations are given only in JSON.
const MOST_CORRELATED: usize = 10;

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// A table of measurements, as a logger or a spreadsheet saves it
    data: PathBuf,
    /// A numeric key to find, as model.lengths.0. The scene's value is the guess. Repeatable
    #[arg(
        long = "fit",
        value_name = "KEY",
        required = true,
        value_delimiter = ','
    )]
    keys: Vec<String>,
    #[command(flatten)]
    columns: DataOptions,
    /// Cut the data into pieces of so many seconds, each with a fitted start [default: only a
    /// chaotic motion is cut]
    #[arg(long, value_name = "SECONDS")]
    piece: Option<f64>,
    #[command(flatten)]
    changes: Changes,
    /// Write the fitted scene, as .toml
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the data, the fit and the residuals, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the values and their errors as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let (scene, data) = (draft.check()?, options.columns.read(&options.data)?);
    let paths = [&options.output, &options.plot].map(Option::as_deref);
    let image = options.figure.image(paths[1])?;
    outputs::check_scene_path(paths[0])?;
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    let inputs = Inputs::new(&draft, &scene).with_data(Some(&options.data));
    outputs::try_out(inputs, paths, options.json)?;
    let keys: Vec<&str> = options.keys.iter().map(|key| key.trim()).collect();
    let progress = Progress::start();
    // The best so far is worth the wait for its errors.
    signals::set_rescue(None);
    let fit = Fit::new(&draft, &data, &keys, options.piece, &progress)?;
    let is_cut_short = progress.is_cancelled();
    drop(progress);

    let Opened {
        outputs: [fitted, plot],
        has_standard_output,
    } = outputs::open(inputs, paths, options.json)?;
    let mut written = Vec::new();
    if let Some(output) = fitted {
        written.push(output.write_scene(fit.draft(), "the fitted scene")?);
    }
    if let Some(plot) = plot {
        written.push(plot.write_figure(Figure::of_fit(&fit), &image)?);
    }
    print::remarks(fit.notes(), fit.warnings());
    if options.json {
        print_json(&fit)?;
    } else if !has_standard_output {
        print_table(&fit)?;
        print::lines(written)?;
    }
    if is_cut_short {
        Err(Problem::CutShort)
    } else {
        Ok(())
    }
}

fn print_json(fit: &Fit) -> Outcome {
    let entry = |own: &Estimate| {
        (
            own.key.clone(),
            json!({ "value": own.value, "error": own.error }),
        )
    };
    let correlations: Vec<_> = fit
        .estimates()
        .iter()
        .map(|own| &own.correlations)
        .collect();
    print::json(&json!({
        "parameters": fit.estimates().iter().map(entry).collect::<Map<_, _>>(),
        "rms": fit.rms(),
        "correlations": correlations,
        "pieces": fit.pieces(),
    }))
}

fn print_table(fit: &Fit) -> Outcome {
    let has_correlations = (2..=MOST_CORRELATED).contains(&fit.estimates().len());
    let row = |(index, own): (usize, &Estimate)| {
        // Two digits past the first of the error.
        let digits = (own.value.abs() / own.error).log10().clamp(1.0, 9.0) as usize + 3;
        let earlier = own.correlations[..=index]
            .iter()
            .filter(|_| has_correlations);
        let correlations = earlier.map(|x| {
            if x.is_nan() {
                "    -".to_owned()
            } else {
                format!("{x:5.2}")
            }
        });
        [
            own.key.clone(),
            figure(own.value, digits),
            if own.error.is_finite() {
                figure(own.error, 2)
            } else {
                "unknown".to_owned()
            },
            correlations.collect::<Vec<_>>().join(" "),
        ]
    };
    let header = [
        "key",
        "value",
        "error",
        if has_correlations { "correlations" } else { "" },
    ];
    print::table("<>><", header, fit.estimates().iter().enumerate().map(row))?;
    print::lines([format!(
        "the residuals have an rms of {}",
        figure(fit.rms(), 4)
    )])
}
