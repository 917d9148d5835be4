//! `hooke modes`.

use std::path::PathBuf;

use clap::Args;
use hooke::export::Cell;
use hooke::internal::figure;
use hooke::plot::Figure;
use hooke::{Modes, Scene};
use serde::Serialize;

use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::Outcome;
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};

/// The summary spells out so many positions and, unless a count is given, so many modes.
const MOST_POSITIONS: usize = 8;
const MOST_MODES: usize = 20;

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// How many of the slowest modes [default: all of a small model's, and 10 of a large one's]
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    #[command(flatten)]
    changes: Changes,
    /// Write a row for each mode, with its shape, as .csv or .npz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the shapes of up to nine modes, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the equilibrium and the modes as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

#[derive(Serialize)]
struct Answer<'a> {
    equilibrium: &'a [f64],
    stable: bool,
    modes: Vec<Mode<'a>>,
}

#[derive(Serialize)]
struct Mode<'a> {
    frequency: f64,
    decay: f64,
    shape: &'a [f64],
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let (scene, paths) = (
        draft.check()?,
        [&options.output, &options.plot].map(Option::as_deref),
    );
    let (format, image) = (
        outputs::table_format(paths[0], "")?,
        options.figure.image(paths[1])?,
    );
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    outputs::try_out(Inputs::new(&draft, &scene), paths, options.json)?;
    let modes = Modes::new(&scene, options.count, &Progress::start())?;

    let Opened {
        outputs: [table, plot],
        has_standard_output,
    } = outputs::open(Inputs::new(&draft, &scene), paths, options.json)?;
    let mut written = Vec::new();
    if let Some(table) = table {
        let (named, count) = (scene.clone(), modes.equilibrium().len());
        let first = || ["frequency", "decay"].map(str::to_owned).into_iter();
        let mut table = table.into_table(format, move || first().chain(named.names().take(count)));
        for mode in modes.modes() {
            let row = [&mode.frequency, &mode.decay]
                .into_iter()
                .chain(&mode.shape);
            table.write_row(row.copied().map(Cell::Number))?;
        }
        written.push(table.finish()?);
    }
    if let Some(plot) = plot {
        written.push(plot.write_figure(Figure::of_modes(&modes), &image)?);
    }
    print::remarks(modes.notes(), &modes.warnings());
    if options.json {
        let all = modes.modes().iter().map(|own| Mode {
            frequency: own.frequency,
            decay: own.decay,
            shape: &own.shape,
        });
        print::json(&Answer {
            equilibrium: modes.equilibrium(),
            stable: modes.is_stable(),
            modes: all.collect(),
        })
    } else if has_standard_output {
        Ok(())
    } else {
        print_summary(&scene, &modes, options.count.unwrap_or(MOST_MODES))?;
        print::lines(written)
    }
}

fn print_summary(scene: &Scene, modes: &Modes, most: usize) -> Outcome {
    let is_short = modes.equilibrium().len() <= MOST_POSITIONS;
    // Rounding beside the largest is left out.
    let spelt = |values: &[f64], digits: usize| -> Vec<String> {
        let least = 1e-11 * values.iter().fold(1e-3, |most, x| x.abs().max(most));
        let shown = values
            .iter()
            .filter(|_| is_short)
            .map(|&x| if x.abs() < least { 0.0 } else { x });
        shown.map(|x| figure(x, digits)).collect()
    };
    let places = scene.names().zip(spelt(modes.equilibrium(), 7));
    let place: String = places
        .map(|(name, value)| format!(", {name} = {value}"))
        .collect();
    let kind = if modes.is_stable() {
        "an equilibrium"
    } else {
        "an unstable equilibrium"
    };
    print::lines([format!("{}: {kind}{place}", scene.title())])?;
    let rows = (1..)
        .zip(modes.modes())
        .take(most)
        .map(|(number, mode): (usize, _)| {
            let [frequency, decay] = [mode.frequency, mode.decay].map(|x| figure(x, 7));
            [
                number.to_string(),
                frequency,
                decay,
                spelt(&mode.shape, 4).join(", "),
            ]
        });
    let header = [
        "mode",
        "frequency (Hz)",
        "decay (1/s)",
        if is_short { "shape" } else { "" },
    ];
    print::table(">>><", header, rows)?;
    let rest = modes.modes().len().checked_sub(most + 1);
    print::lines(rest.map(|rest| format!("and {} more, which --count shows", rest + 1)))
}
