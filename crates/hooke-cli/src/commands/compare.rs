//! `hooke compare`.

use std::path::PathBuf;

use clap::Args;
use hooke::compare::{Entry, Ladder, Reference};
use hooke::internal::suggest;
use hooke::plot::work_precision;
use hooke::{Draft, Failure, Method, Observer, Scene};
use serde_json::json;

use crate::figure_options::FigureOptions;
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation};

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// The methods, separated by commas [default: those of view.race, or else all that can serve]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    methods: Vec<String>,
    #[command(flatten)]
    changes: Changes,
    /// Draw error against work over a ladder of steps or tolerances, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print the rows as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: FigureOptions,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let scenes = scenes_to_compare(&draft, &options.methods)?;
    let image = options.figure.image(options.plot.as_deref())?;
    note_unused_variation(&scenes[0]);
    let progress = Progress::start();
    outputs::try_out(
        Inputs::new(&draft, &scenes[0]),
        [options.plot.as_deref()],
        options.json,
    )?;

    let reference = Reference::new(&scenes[0], &progress).ok_or(Problem::Interrupted)?;
    let (mut entries, mut ladders) = (Vec::new(), Vec::<Ladder>::new());
    for (index, scene) in scenes.iter().enumerate() {
        progress.report((index + 1) as f64 / (scenes.len() + 1) as f64);
        entries.push(
            Entry::measure(scene, reference.as_ref().ok(), &progress)
                .ok_or(Problem::Interrupted)?,
        );
        if let (Ok(reference), Some(_)) = (&reference, &options.plot) {
            ladders.push(
                reference
                    .ladder(scene, &progress)
                    .ok_or(Problem::Interrupted)?,
            );
        }
    }
    drop(progress);

    let Opened {
        outputs: [plot], ..
    } = outputs::open(
        Inputs::new(&draft, &scenes[0]),
        [options.plot.as_deref()],
        options.json,
    )?;
    let written = plot
        .map(|plot| plot.write_figure(work_precision(scenes[0].title(), &ladders), &image))
        .transpose()?;
    if options.json {
        print::json(&scenes.iter().zip(&entries).map(as_json).collect::<Vec<_>>())?;
    } else {
        let header = [
            "method",
            "step",
            "status",
            "error",
            "energy drift (J)",
            "evaluations",
            "time",
        ];
        print::table("<<<>>>>", header, scenes.iter().zip(&entries).map(as_row))?;
        print::lines(written)?;
    }
    print_notes(&scenes, &entries, &reference);
    Ok(())
}

/// The scene under each method named; or else those of its race; or else all that can serve.
fn scenes_to_compare(draft: &Draft, methods: &[String]) -> Outcome<Vec<Scene>> {
    let mut names: Vec<&str> = methods
        .iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
        .collect();
    let known = || Method::WITH_LINK_METHODS.iter().map(|method| method.name());
    if let Some(name) = names
        .iter()
        .find(|name| !known().any(|known| known.eq_ignore_ascii_case(name)))
    {
        return Err(Problem::Refused(format!(
            "--methods cannot set solver.method to `{name}`. {}",
            suggest(name, known())
        )));
    } else if names.is_empty() {
        let scene = draft.check()?;
        if !scene.racers().is_empty() {
            return Ok(scene.racers());
        }
        let has_step = scene.has_default_step() || under(draft, "rk4").is_ok();
        if !has_step {
            print::remark(
                "note",
                "the fixed-step methods are left out; --set solver.dt=STEP brings them in",
            );
        }
        names.extend(
            scene
                .methods()
                .filter(|method| has_step || method.is_adaptive())
                .map(|method| method.name()),
        );
    }
    names.iter().map(|name| under(draft, name)).collect()
}

fn under(draft: &Draft, method: &str) -> Outcome<Scene> {
    let mut draft = draft.clone();
    draft.set("solver.method", method)?;
    Ok(draft.check()?)
}

fn as_json((scene, entry): (&Scene, &Entry)) -> serde_json::Value {
    json!({
        "method": scene.method().name(),
        "dt": scene.dt(),
        "rtol": scene.rtol(),
        "status": entry.status.name(),
        "error": entry.error,
        "energy_drift": entry.energy_drift,
        "evaluations": entry.stats.evaluations,
        "seconds": entry.seconds,
    })
}

fn as_row((scene, entry): (&Scene, &Entry)) -> [String; 7] {
    let measure =
        |value: Option<f64>| value.map_or_else(|| "-".to_owned(), |value| format!("{value:.2e}"));
    [
        scene.method().to_string(),
        scene.describe_step(),
        entry.status.name().to_owned(),
        measure(entry.error),
        measure(entry.energy_drift),
        entry.stats.evaluations.to_string(),
        print::duration(entry.seconds),
    ]
}

fn print_notes(scenes: &[Scene], entries: &[Entry], reference: &Result<Reference, Failure>) {
    for (scene, entry) in scenes.iter().zip(entries) {
        if let Some(failure) = &entry.failure {
            print::remark("note", format!("{}: {failure}", scene.method()));
        } else if entry.stats.stiff {
            print::remark(
                "note",
                format!(
                    "{}: the model is stiff, and stability held back its steps. Try radau5.",
                    scene.method()
                ),
            );
        }
    }
    let drifting = scenes
        .iter()
        .zip(entries)
        .filter(|(_, entry)| entry.failure.is_none() && entry.has_false_energy);
    let drifting: Vec<&str> = drifting.map(|(scene, _)| scene.method().name()).collect();
    if !drifting.is_empty() {
        let what = "the energy is out by over 1% of what the motion exchanges";
        print::remark("warning", format!("{}: {what}.", drifting.join(", ")));
    }
    if let Some(caveat) = scenes.iter().find_map(Scene::symplectic_caveat) {
        let methods: Vec<&str> = scenes
            .iter()
            .map(Scene::method)
            .filter(|m| m.is_symplectic())
            .map(Method::name)
            .collect();
        print::remark("note", format!("{}: {caveat}.", methods.join(", ")));
    }
    let reference = match reference {
        Ok(reference) => reference,
        Err(failure) => {
            return print::remark(
                "warning",
                format!("there are no errors, since the reference failed: {failure}"),
            );
        }
    };
    let uncertainty = format!(
        "the reference ({}) is itself uncertain by {:.1e}",
        reference.name, reference.uncertainty
    );
    if reference.is_chaotic() {
        print::remark(
            "warning",
            format!(
                "the motion is chaotic, rough or very long, and {uncertainty}, so errors near \
                 that mean nothing. Shorten run.duration, or judge by energy drift."
            ),
        );
    } else if entries.iter().any(|entry| {
        entry
            .error
            .is_some_and(|error| error < reference.uncertainty)
    }) {
        print::remark(
            "note",
            format!("{uncertainty}; smaller errors are not significant."),
        );
    }
}
