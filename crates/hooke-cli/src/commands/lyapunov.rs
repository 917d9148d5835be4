//! `hooke lyapunov`.

use std::path::PathBuf;

use clap::Args;
use hooke::internal::figure;
use hooke::plot::Figure;
use hooke::{Lyapunov, Simulation};
use serde_json::json;

use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::Outcome;
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// Find the N largest exponents
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    #[command(flatten)]
    changes: Changes,
    /// Draw the estimate against the time run, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the exponent as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let (scene, paths) = (draft.check()?, [options.plot.as_deref()]);
    let (mut lyapunov, image) = (
        match options.count {
            Some(count) => Lyapunov::with_count(&Simulation::endless(&scene), count)?,
            None => Lyapunov::new(&Simulation::endless(&scene))?,
        },
        options.figure.image(paths[0])?,
    );
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    outputs::try_out(Inputs::new(&draft, &scene), paths, options.json)?;
    lyapunov.finish(&Progress::start())?;
    let (exponent, uncertainty) = (lyapunov.exponent(), lyapunov.uncertainty());
    let Opened {
        outputs: [plot], ..
    } = outputs::open(Inputs::new(&draft, &scene), paths, options.json)?;
    let written = plot
        .map(|plot| plot.write_figure(Figure::of_lyapunov(scene.title(), &lyapunov), &image))
        .transpose()?;
    print::remarks(&lyapunov.notes(), &lyapunov.warnings());
    let all = lyapunov.exponents();
    if options.json {
        let mut answer = json!({ "exponent": exponent, "uncertainty": uncertainty });
        if options.count.is_some() {
            answer["exponents"] = all.iter().map(|own| own.0).collect();
            answer["uncertainties"] = all.iter().map(|own| own.1).collect();
        }
        return print::json(&answer);
    }
    let with_error = |&(exponent, error): &(f64, Option<f64>)| {
        let error = error.map(|error| format!(" ± {}", figure(error, 2)));
        figure(exponent, 4) + &error.unwrap_or_default()
    };
    let summary = format!(
        "{}: the largest Lyapunov {} {} /s, over {} s",
        scene.title(),
        if all.len() == 1 {
            "exponent is"
        } else {
            "exponents are"
        },
        all.iter().map(with_error).collect::<Vec<_>>().join(", "),
        figure(lyapunov.elapsed(), 6)
    );
    print::lines([summary].into_iter().chain(written))
}
