//! `hooke spectrum`.

use std::path::PathBuf;

use clap::Args;
use hooke::Spectrum;
use hooke::export::Cell;
use hooke::internal::figure;
use hooke::plot::Figure;
use serde_json::json;

use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};

const PEAKS_PRINTED: usize = 10;

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// The quantity: a name such as y3, theta0 or energy, or an expression of names
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    of: String,
    #[command(flatten)]
    changes: Changes,
    /// Write the amplitude at every frequency, as .csv or .npz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the spectrum with its peaks labelled, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the peaks as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let scene = draft.check()?;
    let quantity = scene
        .quantity(&options.of)
        .map_err(|error| Problem::Refused(format!("--of is wrong: {error}")))?;
    let paths = [&options.output, &options.plot].map(Option::as_deref);
    let (format, image) = (
        outputs::table_format(paths[0], "")?,
        options.figure.image(paths[1])?,
    );
    Spectrum::interval(&scene)?;
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    outputs::try_out(Inputs::new(&draft, &scene), paths, options.json)?;
    let spectrum =
        Spectrum::observed(&scene, &options.of, &Progress::start())?.ok_or(Problem::Interrupted)?;

    let Opened {
        outputs: [table, plot],
        has_standard_output,
    } = outputs::open(Inputs::new(&draft, &scene), paths, options.json)?;
    let mut written = Vec::new();
    if let Some(table) = table {
        let mut table = table.into_table(format, || {
            ["frequency", "amplitude"].map(str::to_owned).into_iter()
        });
        spectrum
            .points()
            .try_for_each(|point| table.write_row(point.map(Cell::Number).into_iter()))?;
        written.push(table.finish()?);
    }
    if let Some(plot) = plot {
        written.push(plot.write_figure(
            Figure::of_spectrum(scene.title(), &quantity, &spectrum),
            &image,
        )?);
    }
    spectrum
        .warnings()
        .iter()
        .for_each(|warning| print::remark("warning", warning));
    let peaks = spectrum.peaks();
    if peaks.is_empty() {
        print::remark(
            "note",
            format!("{} does not swing, so it has no peaks", quantity.name),
        );
    }
    if options.json {
        let peaks = peaks
            .iter()
            .map(|peak| json!({ "frequency": peak.frequency, "amplitude": peak.amplitude }));
        print::json(&json!({ "peaks": peaks.collect::<Vec<_>>() }))
    } else if has_standard_output {
        Ok(())
    } else {
        let rows = peaks
            .iter()
            .take(PEAKS_PRINTED)
            .map(|peak| [figure(peak.frequency, 5), figure(peak.amplitude, 3)]);
        print::table(
            ">>",
            [
                "frequency (Hz)",
                &format!("amplitude of {}", quantity.label()),
            ],
            rows,
        )?;
        print::lines(written)
    }
}
