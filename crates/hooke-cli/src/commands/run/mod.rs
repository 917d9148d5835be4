//! `hooke run`.

mod records;
mod report;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use hooke::export::{Animation, Format};
use hooke::plot::{Counts, RunPlot};
use hooke::{Draft, Observer, Run, Scene, Simulation};

use self::records::{Files, Records};
use self::report::{Form, Report};
use crate::checkpoints::{CheckpointOptions, Checkpoints};
use crate::data_options::DataOptions;
use crate::figure_options::{ChartOptions, FigureOptions};
use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};
use crate::signals::{self, Shared};

/// Where one step may be long, a report is kept ready for a signal. It is renewed so often, and in
/// a small share of the time.
const BETWEEN_REPORTS: Duration = Duration::from_millis(20);
const TIME_OVER_REPORTING: u32 = 30;

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// Write the samples, as .csv or .npz; or cloth or springs, as .glb or their last shape as .obj
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the fired events, as CSV
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Write the earthquakes of spring blocks, as CSV
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// Draw the columns of run.record and the energy against time, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw only the earthquakes' counts against their magnitude
    #[arg(long, value_name = "COUNTS", requires = "plot", conflicts_with_all = ["x", "y", "overlay", "data"])]
    #[arg(num_args = 0..=1, default_missing_value = "cumulative")]
    earthquakes: Option<Counting>,
    /// A table of measurements to lay over the figure
    #[arg(long, value_name = "FILE", requires = "plot")]
    data: Option<PathBuf>,
    #[command(flatten)]
    columns: DataOptions,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Do the work N times and report the least seconds. Typed equations are compiled in the first
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        conflicts_with = "checkpoint"
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    #[command(flatten)]
    checkpoints: CheckpointOptions,
    #[command(flatten)]
    chart: ChartOptions,
    #[command(flatten)]
    figure: FigureOptions,
}

impl Options {
    fn paths(&self) -> [Option<&Path>; 4] {
        [&self.output, &self.events, &self.plot, &self.catalog].map(Option::as_deref)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Counting {
    /// Those that are at least so large
    Cumulative,
    /// Those in each unit of magnitude
    Differential,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let scene = draft.check()?;
    let mut checkpoints =
        (options.checkpoints).open(["-o", "--events", "--plot", "--catalog"], options.paths())?;
    let (files, form) = open_files(options, &draft, &scene)?;
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    let (records, progress) = (Records::new(&scene, files), Progress::start());
    let shared = Shared::new((records, None), move |(records, report): Kept| {
        let written = records.finish(None);
        let printed =
            written.and_then(|lines| report.map_or(Ok(()), |report| report.print(form, lines)));
        printed.err().unwrap_or(Problem::CutShort)
    });
    // A checkpoint is worth the wait for a step.
    if !may_take_long_steps(&scene) || checkpoints.is_some() {
        signals::set_rescue(None);
    }
    // The repeats come first, so that only one state is ever in memory.
    let mut least_seconds = f64::INFINITY;
    if options.repeat > 1 {
        hooke::internal::compile_eagerly();
    }
    for _ in (1..options.repeat).take_while(|_| !progress.is_cancelled()) {
        let mut run = Run::new(&scene).without_rows();
        while run.advance().is_some() && !progress.is_cancelled() {
            progress.report(run.progress());
        }
        least_seconds = least_seconds.min(run.seconds());
    }
    let mut run = shared.with(|(records, _)| records.run(&scene));
    if let Some(checkpoints) = &mut checkpoints {
        shared.with(|(records, _)| records.resume(&mut run, checkpoints))?;
    }
    let outcome = simulate(&mut run, &shared, &progress, &mut checkpoints);
    let (records, _) = shared.take();
    drop(progress);
    let written = records.finish(Some(&run));
    Report::new(&run, least_seconds.min(run.seconds())).print(form, outcome.and(written)?)?;
    run.status().ok_or(Problem::CutShort)?;
    if let Some(failure) = run.failure() {
        return Err(Problem::Simulation(failure.to_string()));
    }
    print::remarks(&run.simulation().notes(), &run.simulation().warnings());
    Ok(())
}

fn open_files(options: &Options, draft: &Draft, scene: &Scene) -> Outcome<(Files, Form)> {
    let paths = options.paths();
    let extension = paths[0].and_then(Path::extension);
    let [wants_shape, wants_animation] =
        ["obj", "glb"].map(|wanted| extension.is_some_and(|own| own.eq_ignore_ascii_case(wanted)));
    let animation = wants_animation.then(|| Animation::new(scene)).transpose()?;
    if wants_shape && Simulation::new(scene).shape().is_none() {
        return Err(Problem::Refused(format!(
            "a {} has no shape to write as .obj; use .csv or .npz",
            scene.kind()
        )));
    }
    let format = outputs::table_format(
        paths[0].filter(|_| !wants_shape && !wants_animation),
        ", or in .glb or .obj for the shape of cloth or springs",
    )?;
    let image = options.figure.image(paths[2])?;
    let curves = paths[2]
        .map(|_| choose_curves(options, scene))
        .transpose()?;
    for (flag, path) in [("--events", paths[1]), ("--catalog", paths[3])] {
        if let Some(path) = path.filter(|path| Format::of(path) != Some(Format::Csv)) {
            return Err(Problem::Refused(format!(
                "{flag} {} must end in .csv",
                path.display()
            )));
        }
    }
    if paths[3].is_some() && !scene.has_earthquakes() {
        return Err(Problem::Refused(format!(
            "--catalog lists the earthquakes of blocks, and this scene is a {}",
            scene.kind()
        )));
    }
    let Opened {
        outputs: [mut samples, events, plot, catalog],
        has_standard_output,
    } = outputs::open(
        Inputs::new(draft, scene).with_data(options.data.as_deref()),
        paths,
        options.json,
    )?;
    let files = Files {
        shape: samples.take_if(|_| wants_shape),
        animation: samples.take_if(|_| wants_animation).zip(animation),
        samples: samples.map(|output| (output, format)),
        events,
        catalog,
        plot: plot
            .zip(curves)
            .map(|(output, curves)| (output, image, curves)),
    };
    let form = match (options.json, has_standard_output) {
        (true, _) => Form::Json,
        (_, true) => Form::Nothing,
        _ => Form::Summary,
    };
    Ok((files, form))
}

fn choose_curves(options: &Options, scene: &Scene) -> Outcome<RunPlot> {
    let data = options
        .data
        .as_deref()
        .map(|path| options.columns.read(path))
        .transpose()?;
    Ok(match options.earthquakes {
        Some(Counting::Cumulative) => RunPlot::of_earthquakes(scene, Counts::Cumulative),
        Some(Counting::Differential) => RunPlot::of_earthquakes(scene, Counts::Differential),
        None => RunPlot::new(scene, &options.chart.chart(), data.as_ref()),
    }?)
}

/// What a signal finds, if it comes within a long step.
type Kept = (Records, Option<Report<'static>>);

/// An explicit step is a few passes over the state.
fn may_take_long_steps(scene: &Scene) -> bool {
    scene.method().is_implicit() || hooke::internal::settings(scene).iterations > 1
}

/// To the run's end, or to a signal.
fn simulate(
    run: &mut Run,
    shared: &Shared<Kept>,
    progress: &Progress,
    checkpoints: &mut Option<Checkpoints>,
) -> Outcome {
    let mut report_due = may_take_long_steps(run.simulation().scene()).then(Instant::now);
    loop {
        if report_due.is_some_and(|due| due <= Instant::now()) {
            let started = Instant::now();
            run.refresh();
            let report = Report::new(run, run.seconds()).into_owned();
            shared.with(|kept| kept.1 = Some(report));
            report_due =
                Some(started + BETWEEN_REPORTS.max(TIME_OVER_REPORTING * started.elapsed()));
        }
        let moment = if progress.is_cancelled() {
            run.refresh();
            None
        } else {
            run.advance()
        };
        shared.with(|(records, _)| records.add(run, moment))?;
        progress.report(run.progress());
        if let Some(own) = checkpoints
            .as_mut()
            .filter(|own| moment.is_none() || own.is_due())
        {
            run.refresh();
            let is_saved = shared.with(|(records, _)| records.save(run, own))?;
            if is_saved && moment.is_none() && run.status().is_none() {
                own.advise();
            }
        }
        if moment.is_none() {
            return Ok(());
        }
    }
}
