//! The figure of a sweep: curves over one varied key, a heat map over two, or the points of
//! random members.

use super::cloud::Cloud;
use super::trace::Trace;
use super::{Content, Figure, ImageFormat, Map, Marks, Panel, Scale, Series};
use crate::quantity::{Column, Columns, Variable};
use crate::{Ensemble, Outcome, Status};

const MOST_CURVES: usize = 4;

/// Gathers a sweep's outcomes for a figure, in bounded memory.
pub struct SweepPlot {
    ensemble: Ensemble,
    columns: Columns,
    /// What is drawn. `None` is the time at which a member ended.
    shown: Vec<Option<Column>>,
    traces: Vec<Trace>,
    /// A map shows every so-manyth member along each key.
    strides: [u64; 2],
    cells: Vec<f64>,
    /// Where members lie on no grid, the first that is shown against each key.
    clouds: Vec<Cloud>,
}

impl SweepPlot {
    /// It shows the columns of `run.record`; or else the measures; or else the time of the stop, if
    /// an event stops members; or else the first position. None for a grid of over two keys.
    pub fn new(ensemble: &Ensemble, format: ImageFormat) -> Option<Self> {
        let columns = ensemble.columns();
        let all = columns.iter().filter(|column| match &columns.record {
            Some(record) => record.has(*column),
            None => matches!(column, Column::Plain(Variable::Measured(_))),
        });
        let mut shown: Vec<_> = all.take(MOST_CURVES).map(Some).collect();
        if shown.is_empty() {
            shown.push(
                (!ensemble.scene().has_stopping_event())
                    .then_some(Column::Plain(Variable::State(0))),
            );
        }
        // An SVG spells out every cell.
        let most_cells = if format == ImageFormat::Svg {
            256
        } else {
            1024
        };
        let is_scattered = ensemble.axes().iter().any(|axis| axis.group().is_some());
        let clouds = usize::from(is_scattered) * ensemble.axes().len().min(MOST_CURVES);
        let (strides, cells) = match ensemble.axes() {
            _ if is_scattered => ([1; 2], 0),
            [_] => ([1; 2], 0),
            [x, y] => {
                let strides = [x, y].map(|axis| axis.count.div_ceil(most_cells));
                (
                    strides,
                    x.count.div_ceil(strides[0]) * y.count.div_ceil(strides[1]),
                )
            }
            _ => return None,
        };
        let traces = vec![Trace::default(); shown.len()];
        Some(Self {
            ensemble: ensemble.clone(),
            columns,
            shown,
            traces,
            strides,
            cells: vec![f64::NAN; cells as usize],
            clouds: vec![Cloud::default(); clouds],
        })
    }

    /// Adds a member.
    pub fn record(&mut self, outcome: &Outcome) {
        let value = |shown: Option<Column>| match (outcome.status, shown) {
            (Status::Failed, _) => f64::NAN,
            (_, Some(column)) => outcome.value(column),
            (_, None) => outcome.time,
        };
        if !self.clouds.is_empty() {
            let pairs = self
                .clouds
                .iter_mut()
                .zip(self.ensemble.values(outcome.member));
            pairs.for_each(|(cloud, x)| cloud.push([x, value(self.shown[0])]));
        } else if let [_, y] = self.ensemble.axes() {
            let (column, row, [across, up]) = (
                outcome.member / y.count,
                outcome.member % y.count,
                self.strides,
            );
            if column % across == 0 && row % up == 0 {
                self.cells[(column / across * y.count.div_ceil(up) + row / up) as usize] =
                    value(self.shown[0]);
            }
        } else {
            let x = self.ensemble.axes()[0].value(outcome.member);
            self.traces
                .iter_mut()
                .zip(&self.shown)
                .for_each(|(trace, &shown)| trace.push([x, value(shown)]));
        }
    }

    /// Curves over one varied key, a heat map over two, or points against each random or listed
    /// key.
    pub fn figure(self) -> Figure {
        let along = |axis| Scale::of_key(&self.ensemble, axis);
        let of = |shown: Option<Column>, is_log| match shown {
            Some(column @ Column::Plain(Variable::Measured(_))) => {
                Scale::of_column(&self.columns, column)
            }
            Some(column) => Scale::new(
                &format!("{} at the end", self.columns.name(column)),
                self.columns.unit(column),
                false,
            ),
            None => Scale::new("t at the stop or the end", "s", is_log),
        };
        let panels = match self.ensemble.axes() {
            axes if !self.clouds.is_empty() => {
                let panel = |(axis, cloud): (_, Cloud)| {
                    let series = vec![Series::new(Marks::Points, cloud.points)];
                    Panel::new(along(axis), of(self.shown[0], false), series)
                };
                axes.iter().zip(self.clouds).map(panel).collect()
            }
            [x, y] => {
                let centers = [(x, self.strides[0]), (y, self.strides[1])].map(|(axis, stride)| {
                    (0..axis.count)
                        .step_by(stride as usize)
                        .map(|k| axis.value(k))
                        .collect()
                });
                let least = self.cells.iter().copied().fold(f64::INFINITY, f64::min);
                let is_wide = least > 0.0 && self.cells.iter().any(|&value| value > 20.0 * least);
                let map = Map {
                    centers,
                    scale: of(self.shown[0], is_wide),
                    values: self.cells,
                    is_reversed: self.shown[0].is_none(),
                };
                vec![Panel {
                    content: Content::Map(map),
                    ..Panel::new(along(x), along(y), Vec::new())
                }]
            }
            axes => {
                let curve = |(trace, &shown): (&Trace, _)| {
                    let mut points = trace.points();
                    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
                    let series = Series::new(Marks::of_count(axes[0].count), points);
                    Panel::new(along(&axes[0]), of(shown, false), vec![series])
                };
                self.traces.iter().zip(&self.shown).map(curve).collect()
            }
        };
        Figure::new(self.ensemble.scene().title(), panels)
    }
}
