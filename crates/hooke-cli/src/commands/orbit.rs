//! `hooke orbit`.

use std::path::PathBuf;

use clap::Args;
use hooke::internal::figure;
use hooke::plot::Figure;
use hooke::{Orbit, Scene};
use serde_json::json;

use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::Outcome;
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, parse_number, print_warnings};

/// The summary spells out so many numbers of the state, and so many multipliers.
const MOST_SHOWN: usize = 12;

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// The drive's period or a multiple of it; or a guess, if the equations lack t [default: found]
    #[arg(long, value_name = "SECONDS", value_parser = parse_number, allow_hyphen_values = true)]
    period: Option<f64>,
    #[command(flatten)]
    changes: Changes,
    /// Write the scene that starts on the orbit, as .toml
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the orbit and its multipliers, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the state, the period and the multipliers as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let (scene, paths) = (
        draft.check()?,
        [&options.output, &options.plot].map(Option::as_deref),
    );
    let image = options.figure.image(paths[1])?;
    outputs::check_scene_path(paths[0])?;
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    outputs::try_out(Inputs::new(&draft, &scene), paths, options.json)?;
    let orbit = Orbit::new(&scene, options.period, &Progress::start())?;

    let started = paths[0].map(|_| orbit.draft(&draft)).transpose()?;
    let Opened {
        outputs: [output, plot],
        has_standard_output,
    } = outputs::open(Inputs::new(&draft, &scene), paths, options.json)?;
    let mut written = Vec::new();
    if let Some((output, draft)) = output.zip(started) {
        written.push(output.write_scene(&draft, "the scene that starts on it")?);
    }
    if let Some(plot) = plot {
        written.push(plot.write_figure(Figure::of_orbit(&orbit), &image)?);
    }
    print::remarks(orbit.notes(), &[]);
    let stability = orbit.stability().name();
    if options.json {
        print::json(&json!({
            "names": scene.names().collect::<Vec<_>>(),
            "state": orbit.state(),
            "period": orbit.period(),
            "multipliers": orbit.multipliers(),
            "stability": stability,
        }))
    } else {
        let lines = summary(&scene, &orbit, stability)
            .into_iter()
            .chain(written);
        print::lines(lines.filter(|_| !has_standard_output))
    }
}

fn summary(scene: &Scene, orbit: &Orbit, stability: &str) -> [String; 3] {
    let listed = |all: Vec<String>| {
        let more = match all.len() {
            0 => "none, since nothing is free to move",
            1..=MOST_SHOWN => "",
            _ => ", …",
        };
        all[..all.len().min(MOST_SHOWN)].join(", ") + more
    };
    // Rounding beside the largest is left out.
    let least = 1e-11 * orbit.state().iter().fold(0.0, |most, x| x.abs().max(most));
    let value = |(name, &x): (String, &f64)| {
        format!(
            "{name} = {}",
            figure(if x.abs() < least { 0.0 } else { x }, 9)
        )
    };
    let multiplier = |&[re, im]: &[f64; 2]| match im.abs() <= 5e-7 * re.abs() {
        true => figure(re, 6),
        false => format!(
            "{} {} {}i",
            figure(re, 6),
            if im > 0.0 { '+' } else { '-' },
            figure(im.abs(), 6)
        ),
    };
    [
        format!(
            "{}: an orbit of period {} s, which is {stability}",
            scene.title(),
            figure(orbit.period(), 9)
        ),
        listed(scene.names().zip(orbit.state()).map(value).collect()),
        format!(
            "multipliers: {}",
            listed(orbit.multipliers().iter().map(multiplier).collect())
        ),
    ]
}
