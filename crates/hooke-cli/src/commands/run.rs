//! `hooke run`.

use std::iter::once;
use std::path::{Path, PathBuf};

use clap::Args;
use hooke::export::{Cell, Format};
use hooke::internal::figure;
use hooke::plot::RunPlot;
use hooke::{Moment, Observer, Run, Scene, Simulation, Status};
use serde::{Serialize, Serializer};

use crate::outputs::{self, Opened, TableFile};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};

/// The summary lists a state of at most this many values.
const SHORT_STATE: usize = 8;
const CATALOG_NAMES: [&str; 6] = [
    "start",
    "duration",
    "first_block",
    "blocks",
    "moment",
    "magnitude",
];

#[derive(Args)]
pub struct Options {
    /// A scene file, or a name from `hooke scenes`
    scene: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// Write the samples, as .csv or .npz; or the last shape of cloth or springs, as .obj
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
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Do the work N times and report the least seconds
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
}

#[derive(Default)]
struct Records {
    samples: Option<TableFile>,
    events: Option<TableFile>,
    catalog: Option<TableFile>,
    plot: Option<RunPlot>,
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let scene = draft.check()?;
    let paths = [
        &options.output,
        &options.events,
        &options.plot,
        &options.catalog,
    ]
    .map(Option::as_deref);
    let wants_shape = paths[0]
        .and_then(Path::extension)
        .is_some_and(|extension| extension.eq_ignore_ascii_case("obj"));
    if wants_shape && Simulation::new(&scene).shape().is_none() {
        return Err(Problem::Refused(format!(
            "a {} has no shape to write as .obj; use .csv or .npz",
            scene.kind()
        )));
    }
    let format = outputs::table_format("-o", paths[0].filter(|_| !wants_shape))?;
    let image_format = outputs::image_format(paths[2])?;
    let too_many = || {
        Problem::Refused(format!(
            "--plot can draw {} columns; name fewer in run.record",
            RunPlot::MOST_COLUMNS
        ))
    };
    let curves = paths[2]
        .map(|_| RunPlot::new(&scene).ok_or_else(too_many))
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
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    let progress = Progress::start();
    // A run that fails at its first step has nothing to put in the place of earlier results.
    outputs::try_out((&draft, &scene), paths, options.json)?;
    let can_start = || {
        Simulation::new(&scene)
            .advance_steps(scene.end_time(), 1)
            .is_ok()
    };
    let is_writing = paths.iter().flatten().any(|path| path.is_file());
    let paths = if is_writing && !can_start() {
        [None; 4]
    } else {
        paths
    };
    let Opened {
        outputs: [samples, events, plot, catalog],
        has_standard_output,
    } = outputs::open((&draft, &scene), paths, options.json)?;
    let (samples, shape) = if wants_shape {
        (None, samples)
    } else {
        (samples, None)
    };
    let columns = scene.columns();
    let sample_names = || once("t".to_owned()).chain(columns.names());
    let event_names = || {
        ["t", "name"]
            .map(str::to_owned)
            .into_iter()
            .chain(scene.names())
    };
    let mut records = Records {
        samples: samples
            .map(|output| output.into_table(format, sample_names))
            .transpose()?,
        events: events
            .map(|output| output.into_table(Format::Csv, event_names))
            .transpose()?,
        catalog: catalog
            .map(|output| {
                output.into_table(Format::Csv, || CATALOG_NAMES.map(str::to_owned).into_iter())
            })
            .transpose()?,
        plot: curves,
    };

    // The repeats come first, so that only one state is ever in memory.
    let repeat = |_| simulate(&scene, &mut Records::default(), &progress).map(|run| run.seconds());
    let repeats: Outcome<Vec<f64>> = (1..options.repeat)
        .take_while(|_| !progress.is_cancelled())
        .map(repeat)
        .collect();
    let outcome = simulate(&scene, &mut records, &progress);
    drop(progress);
    // Each file is finished before any problem is reported.
    let mut written: Vec<_> = [records.samples, records.events, records.catalog]
        .into_iter()
        .flatten()
        .map(TableFile::finish)
        .collect();
    written.extend(
        plot.zip(records.plot)
            .map(|(output, plot)| output.write_figure(&plot.figure(), image_format)),
    );
    let last_shape = outcome
        .as_ref()
        .ok()
        .and_then(|run| run.simulation().shape().filter(|_| wants_shape));
    written.extend(
        shape
            .zip(last_shape)
            .map(|(output, shape)| output.write_shape(&shape)),
    );
    let written = written.into_iter().collect::<Outcome<Vec<_>>>()?;
    let run = outcome?;
    run.status().ok_or(Problem::CutShort)?;

    let seconds = repeats?.into_iter().fold(run.seconds(), f64::min);
    let report = Report::new(&run, seconds);
    if options.json {
        print::json(&report)?;
    } else if !has_standard_output {
        print::lines(report.summary().into_iter().chain(written))?;
    }
    match run.failure() {
        Some(failure) => return Err(Problem::Simulation(failure.to_string())),
        None => {
            run.simulation()
                .notes()
                .iter()
                .for_each(|note| print::remark("note", note));
            run.simulation()
                .warnings()
                .iter()
                .for_each(|warning| print::remark("warning", warning));
        }
    }
    Ok(())
}

/// Returns the run, which has ended unless it was interrupted.
fn simulate(scene: &Scene, records: &mut Records, progress: &Progress) -> Outcome<Run> {
    let has_rows = records.samples.is_some() || records.plot.is_some();
    let mut run = if has_rows {
        Run::new(scene)
    } else {
        Run::new(scene).without_rows()
    };
    if records.plot.is_some() {
        run = run.in_detail();
    }
    let columns = scene.columns();
    write_earthquakes(&mut run, records)?;
    while let Some(moment) = run.advance() {
        write_earthquakes(&mut run, records)?;
        let simulation = run.simulation();
        let (t, state) = (Cell::Number(simulation.time()), simulation.state());
        if let (Moment::Row, Some(samples)) = (moment, &mut records.samples) {
            samples.write_row(once(t).chain(simulation.row(&columns).map(Cell::Number)))?;
        }
        if let Some(plot) = records.plot.as_mut().filter(|_| moment != Moment::Working) {
            plot.record(simulation);
        }
        if let (Moment::Event(index), Some(events)) = (moment, &mut records.events) {
            let name = Cell::Word(scene.event_name(index).unwrap_or_default(), index as f64);
            events.write_row(
                [t, name]
                    .into_iter()
                    .chain(state.iter().copied().map(Cell::Number)),
            )?;
        }
        progress.report(run.progress());
        if progress.is_cancelled() {
            run.refresh();
            break;
        }
    }
    write_earthquakes(&mut run, records)?;
    records
        .plot
        .iter_mut()
        .for_each(|plot| plot.finish(run.simulation()));
    Ok(run)
}

fn write_earthquakes(run: &mut Run, records: &mut Records) -> Outcome {
    let Some(catalog) = &mut records.catalog else {
        return Ok(());
    };
    run.take_earthquakes().into_iter().try_for_each(|quake| {
        let (numbers, counts) = (
            |pair: [f64; 2]| pair.map(Cell::Number),
            [quake.first_block, quake.blocks].map(Cell::Count),
        );
        catalog.write_row(
            [
                numbers([quake.start, quake.duration]),
                counts,
                numbers([quake.moment, quake.magnitude()]),
            ]
            .into_iter()
            .flatten(),
        )
    })
}

#[derive(Serialize)]
struct Report<'a> {
    status: &'static str,
    time: f64,
    method: &'static str,
    dt: Option<f64>,
    steps: u64,
    rejected: u64,
    evaluations: u64,
    seconds: f64,
    #[serde(rename = "names", serialize_with = "serialize_names")]
    scene: &'a Scene,
    state: &'a [f64],
    position: &'a [f64],
    velocity: &'a [f64],
    energy: Option<Energies>,
    measures: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize)]
struct Energies {
    start: f64,
    end: f64,
}

/// A count is written without a decimal point.
fn as_json(value: f64) -> serde_json::Value {
    if value == value as u32 as f64 {
        (value as u32).into()
    } else {
        value.into()
    }
}

fn serialize_names<S: Serializer>(scene: &&Scene, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(scene.names())
}

impl<'a> Report<'a> {
    fn new(run: &'a Run, seconds: f64) -> Self {
        let simulation = run.simulation();
        let (scene, stats) = (simulation.scene(), simulation.stats());
        let energy = run.start_energy().zip(simulation.energy());
        Self {
            status: run.status().unwrap_or(Status::Failed).name(),
            time: simulation.time(),
            method: scene.method().name(),
            dt: scene.dt(),
            steps: stats.steps,
            rejected: stats.rejected,
            evaluations: stats.evaluations,
            seconds,
            scene,
            state: simulation.state(),
            position: simulation.position(),
            velocity: simulation.velocity(),
            energy: energy.map(|(start, end)| Energies {
                start: start.total(),
                end: end.total(),
            }),
            measures: scene
                .measure_names()
                .iter()
                .map(|&name| name.to_owned())
                .zip(simulation.measures().into_iter().map(as_json))
                .collect(),
        }
    }

    fn summary(&self) -> Vec<String> {
        let Self {
            status,
            method,
            steps,
            rejected,
            evaluations,
            ..
        } = self;
        let stepping = self.dt.map_or_else(
            || format!("and {rejected} rejected"),
            |dt| format!("of {} s", figure(dt, 4)),
        );
        let mut lines = vec![
            format!(
                "{}: {status} at t = {} s",
                self.scene.title(),
                figure(self.time, 10)
            ),
            format!(
                "{method}: {steps} steps {stepping}, {evaluations} evaluations, {}",
                print::duration(self.seconds)
            ),
        ];
        lines.extend(self.energy.as_ref().map(|&Energies { start, end }| {
            format!(
                "energy: from {} J to {} J, a change of {} J",
                figure(start, 7),
                figure(end, 7),
                figure(end - start, 3)
            )
        }));
        let measures = self
            .measures
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} = {}", figure(value.as_f64()?, 6))));
        lines.extend(measures.reduce(|all, next| format!("{all}, {next}")));
        if self.state.len() <= SHORT_STATE {
            let values = self.scene.names().zip(self.state);
            lines.push(
                values
                    .map(|(name, &value)| format!("{name} = {}", figure(value, 8)))
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
        lines
    }
}
