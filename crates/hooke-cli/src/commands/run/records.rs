//! The files that `hooke run` fills as it goes.

use hooke::export::{Animation, Cell, Format, rows};
use hooke::plot::RunPlot;
use hooke::{Columns, Moment, Resumable, Run, Scene, Status};

use crate::checkpoints::{Checkpoints, Contents};
use crate::figure_options::Image;
use crate::outputs::{Output, TableFile};
use crate::problem::Outcome;

pub struct Files {
    pub samples: Option<(Output, Format)>,
    pub shape: Option<Output>,
    pub animation: Option<(Output, Animation)>,
    pub events: Option<Output>,
    pub catalog: Option<Output>,
    pub plot: Option<(Output, Image, RunPlot)>,
}

pub struct Records {
    columns: Columns,
    samples: Option<TableFile>,
    shape: Option<Output>,
    animation: Option<(Output, Animation)>,
    events: Option<TableFile>,
    catalog: Option<TableFile>,
    plot: Option<(Output, Image, RunPlot)>,
    /// Earlier files stay until the run has taken a step. Until then, this holds its first row.
    held_back: Option<Vec<f64>>,
}

impl Records {
    pub fn new(scene: &Scene, files: Files) -> Self {
        let Files {
            samples,
            shape,
            animation,
            events,
            catalog,
            plot,
        } = files;
        let (sampled, plotted) = (samples.as_ref().map(|x| &x.0), plot.as_ref().map(|x| &x.0));
        let all = [
            sampled,
            plotted,
            shape.as_ref(),
            animation.as_ref().map(|x| &x.0),
            events.as_ref(),
            catalog.as_ref(),
        ];
        let would_replace = all.into_iter().flatten().any(Output::has_earlier_content);
        let (columns, scene) = (scene.columns(), scene.clone());
        let named = columns.clone();
        let sample_names = move || rows::sample_names(&named);
        let of_catalog = Vec::from_iter(rows::earthquake_names(&scene));
        let event_names = move || rows::event_names(&scene);
        Self {
            held_back: would_replace.then(Vec::new),
            columns,
            samples: samples.map(|(output, format)| output.into_table(format, sample_names)),
            events: events.map(|output| output.into_table(Format::Csv, event_names)),
            catalog: catalog.map(|output| {
                output.into_table(Format::Csv, move || of_catalog.clone().into_iter())
            }),
            shape,
            animation,
            plot,
        }
    }

    /// A run with the moments that they need.
    pub fn run(&self, scene: &Scene) -> Run {
        let mut run = match (&self.plot, &self.samples) {
            (Some((.., plot)), _) if plot.needs_detail() => Run::new(scene).in_detail(),
            (_, Some(_)) => Run::new(scene),
            _ if self.animation.is_some() => Run::new(scene),
            _ => Run::new(scene).without_rows(),
        };
        if self.catalog.is_some() {
            // They are kept from the first call on.
            run.take_earthquakes();
        }
        run
    }

    pub fn resume(&mut self, run: &mut Run, checkpoints: &mut Checkpoints) -> Outcome {
        if checkpoints.resume(&mut [run], self)? {
            self.held_back = None;
        }
        Ok(())
    }

    /// Returns false if there is nothing to save yet.
    pub fn save(&mut self, run: &Run, checkpoints: &mut Checkpoints) -> Outcome<bool> {
        match self.held_back {
            None => checkpoints.save(&[run], self).map(|()| true),
            Some(_) => Ok(false),
        }
    }

    /// `moment` is none at the run's end.
    pub fn add(&mut self, run: &mut Run, moment: Option<Moment>) -> Outcome {
        let simulation = run.simulation();
        let (scene, t) = (simulation.scene(), simulation.time());
        let has_moved =
            t != scene.start_time() || run.status().is_some_and(|s| s != Status::Failed);
        if let Some(first) = self
            .held_back
            .take_if(|_| has_moved || matches!(moment, Some(Moment::Event(_))))
            && let Some(samples) = &mut self.samples
        {
            samples.write_row(first.into_iter().map(Cell::Number))?;
        }
        match (moment, &mut self.samples, &mut self.events) {
            (Some(Moment::Row), Some(samples), _) => {
                let row = rows::sample_row(simulation, &self.columns);
                match &mut self.held_back {
                    Some(first) => first.extend(row),
                    None => samples.write_row(row.map(Cell::Number))?,
                }
            }
            (Some(Moment::Event(index)), _, Some(events)) => {
                events.write_row(rows::event_row(simulation, index))?;
            }
            (Some(Moment::Working), ..) => {
                let tables = [&mut self.samples, &mut self.events, &mut self.catalog];
                tables
                    .into_iter()
                    .flatten()
                    .try_for_each(TableFile::flush_if_due)?;
            }
            _ => {}
        }
        if let (Some(Moment::Row), Some((_, animation))) = (moment, &mut self.animation) {
            animation.record(simulation);
        }
        match (moment, &mut self.plot) {
            (Some(Moment::Working), _) | (_, None) => {}
            (Some(_), Some((.., plot))) => plot.record(simulation),
            (None, Some((.., plot))) => plot.finish(simulation),
        }
        self.write_earthquakes(run)
    }

    fn write_earthquakes(&mut self, run: &mut Run) -> Outcome {
        let Some(catalog) = &mut self.catalog else {
            return Ok(());
        };
        (run.take_earthquakes().into_iter()).try_for_each(|quake| {
            catalog.write_row(rows::earthquake_row(run.simulation().scene(), quake))
        })
    }

    /// Finishes every file before it reports a problem. Returns their lines for the summary.
    pub fn finish(self, run: Option<&Run>) -> Outcome<Vec<String>> {
        if self.held_back.is_some() {
            return Ok(Vec::new());
        }
        let tables = [self.samples, self.events, self.catalog]
            .into_iter()
            .flatten();
        let mut written: Vec<_> = tables.map(TableFile::finish).collect();
        written.extend(
            self.plot
                .map(|(output, image, plot)| output.write_figure(plot.figure(), &image)),
        );
        let last_shape = |output: Output| Some(output.write_shape(&run?.simulation().shape()?));
        written.extend(self.shape.and_then(last_shape));
        written
            .extend((self.animation).map(|(output, animation)| output.write_animation(&animation)));
        written.into_iter().collect()
    }
}

impl Contents for Records {
    fn contents(&mut self) -> (Vec<&mut TableFile>, Vec<&mut dyn Resumable>) {
        let tables = [&mut self.samples, &mut self.events, &mut self.catalog];
        let plot = self.plot.iter_mut().map(|own| &mut own.2 as _);
        let animation = self.animation.iter_mut().map(|own| &mut own.1 as _);
        (
            tables.into_iter().flatten().collect(),
            plot.chain(animation).collect(),
        )
    }
}
