//! Drawing a chart.

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{self, Color32, Label, Rect, RichText, Sense, TextStyle, Ui, vec2};
use egui_plot::{
    Bar, BarChart, GridInput, GridMark, Line, LineStyle, Plot, PlotTransform, PlotUi, Points, VLine,
};
use hooke::internal::{figure, round_step};

use super::chart::{Chart, Curve, Style};
use super::inspect::{Inspection, show_readout};
use crate::labels::Labels;
use crate::theme::{Palette, paint};

/// The squares of larger values, and of smaller ones, are past what a number can hold.
const LARGEST: f64 = 1e150;
const SMALLEST: f64 = 1e-150;
/// A logarithmic axis covers no more.
const MOST_DECADES: f64 = 17.0;
/// More than the readings that are kept.
const MOST_DRAWN: usize = 8000;
/// In points, of a digit on an axis, and of the upright axis with its labels.
const LETTER_WIDTH: f64 = 7.5;
const AXIS_WIDTH: f64 = 64.0;

fn color(ui: &Ui, curve: &Curve) -> Color32 {
    let colors = Palette::of(ui).bodies;
    match (curve.style, curve.color) {
        (Style::Earlier, _) => Color32::from_gray(if ui.visuals().dark_mode { 125 } else { 155 }),
        (_, Some(index)) => paint(colors[index % colors.len()]),
        (_, None) => ui.visuals().text_color(),
    }
}

/// The curves of an earlier run share one entry.
fn legend(ui: &Ui, chart: &Chart) -> Vec<(String, Color32)> {
    let entry = |curve: &Curve| match curve.style {
        Style::Earlier => ("earlier".to_owned(), color(ui, curve)),
        _ => (curve.name.clone(), color(ui, curve)),
    };
    let mut entries: Vec<_> = chart.curves.iter().map(entry).collect();
    entries.dedup();
    entries.retain(|own| own.0 != chart.title);
    entries
}

/// The title and, if they fit beside it, the curves' names in their colours. Returns whether they
/// still need a place.
pub fn show_title(ui: &mut Ui, chart: &Chart) -> bool {
    let font = TextStyle::Body.resolve(ui.style());
    let format = |color| TextFormat::simple(font.clone(), color);
    let title = LayoutJob::single_section(
        chart.title.clone(),
        format(ui.visuals().strong_text_color()),
    );
    let mut whole = title.clone();
    for (name, color) in legend(ui, chart).into_iter().filter(|_| chart.has_legend) {
        whole.append(&format!("  {name}"), 4.0, format(color));
    }
    let fits = ui
        .fonts_mut(|fonts| fonts.layout_job(whole.clone()))
        .size()
        .x
        <= ui.available_width();
    ui.add(Label::new(if fits { whole } else { title }).truncate());
    chart.has_legend && !fits
}

pub fn show_legend(ui: &mut Ui, chart: &Chart) {
    ui.horizontal_wrapped(|ui| {
        (
            ui.spacing_mut().interact_size.y,
            ui.spacing_mut().item_spacing.y,
        ) = (0.0, 0.0);
        for (name, color) in legend(ui, chart) {
            ui.add(Label::new(RichText::new(name).small().color(color)).extend());
        }
    });
}

/// A line of very many points, through the lowest and the highest of each stretch.
fn thinned(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    if points.len() <= MOST_DRAWN {
        return points.to_vec();
    }
    let extremes = |stretch: &[[f64; 2]]| {
        let by_height = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
        let pair = [
            stretch.iter().min_by(by_height),
            stretch.iter().max_by(by_height),
        ];
        let mut pair = pair.map(|point| *point.unwrap_or(&stretch[0]));
        pair.sort_by(|a, b| a[0].total_cmp(&b[0]));
        pair
    };
    points
        .chunks(4 * points.len() / MOST_DRAWN)
        .flat_map(extremes)
        .collect()
}

/// At least `count` grid lines at round values, all of them labelled.
fn round_marks(
    GridInput {
        bounds: (low, high),
        ..
    }: GridInput,
    count: f64,
    least: f64,
) -> Vec<GridMark> {
    let step = round_step((high - low) / count).max(least);
    let values = (0..30).map(|k| ((low / step).ceil() + f64::from(k)) * step + 0.0);
    // A label at the very end would be cut in half.
    values
        .take_while(|&value| value <= high - 0.06 * (high - low))
        .map(|value| GridMark {
            value,
            step_size: high - low,
        })
        .collect()
}

/// As `round_marks`, but so few that their labels stay apart and inside an axis of this width.
fn marks_across(input: GridInput, width: f64) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let mut marks = round_marks(input, (width / 170.0).clamp(2.1, 6.0), 0.0);
    let letters = marks
        .iter()
        .map(|mark| tick(mark.value, &(low..=high)).len())
        .max()
        .unwrap_or(0);
    let label = letters as f64 * LETTER_WIDTH / width * (high - low);
    marks.retain(|mark| mark.value + label / 2.0 <= high);
    if let [first, second, ..] = marks[..] {
        let step = second.value - first.value;
        let stride = (1.2 * label / step).ceil();
        marks.retain(|mark| (mark.value / step).round() % stride == 0.0);
    }
    marks
}

/// Every other one stands a line lower where the names of two neighbours would meet.
fn bar_name(chart: &Chart, index: usize, width: f64) -> String {
    let meet = |[a, b]: &[Curve; 2]| {
        (a.name.len() + b.name.len()) as f64 / 2.0 * LETTER_WIDTH
            > width / chart.curves.len() as f64
    };
    let is_lower = index % 2 == 1 && chart.curves.array_windows().any(meet);
    let name = chart.curves.get(index).map_or("", |curve| &curve.name);
    format!("{}{name}", if is_lower { "\n" } else { "" })
}

fn tick(value: f64, range: &std::ops::RangeInclusive<f64>) -> String {
    let digits = (value.abs() / (range.end() - range.start()))
        .log10()
        .clamp(0.0, 12.0) as usize
        + 3;
    if value != 0.0 && !(1e-4..1e6).contains(&value.abs()) && digits < 5 {
        format!("{:e}", figure(value, digits).parse().unwrap_or(value))
    } else {
        figure(value, digits)
    }
}

/// The least and the greatest, kept apart so that a constant is drawn flat, and not as its
/// rounding.
fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let finite = values.filter(|value| value.is_finite());
    let [low, high] = finite
        .map(|x| [x, x])
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .unwrap_or([0.0, 1.0]);
    match low.abs().max(high.abs()) {
        ..SMALLEST => [-1.0, 1.0],
        size if high - low < 1e-7 * size => [low - 0.1 * size, high + 0.1 * size],
        _ => [low, high],
    }
}

fn add_curve(plot: &mut PlotUi, curve: &Curve, points: &[[f64; 2]], color: Color32) {
    match curve.style {
        Style::Dots => {
            let radius: f32 = if points.len() > 300 { 1.0 } else { 2.2 };
            plot.points(
                Points::new(
                    &curve.name,
                    points
                        .iter()
                        .copied()
                        .filter(|point| point[1].is_finite())
                        .collect::<Vec<_>>(),
                )
                .color(color)
                .radius(radius),
            );
        }
        Style::Bar => {
            let bars = points
                .iter()
                .filter(|point| point[1].is_finite())
                .map(|&[x, y]| Bar::new(x, y).width(0.6).fill(color.gamma_multiply(0.8)));
            plot.bar_chart(BarChart::new(&curve.name, bars.collect()).color(color));
        }
        style => {
            for stretch in points.split(|point| !(point[0].is_finite() && point[1].is_finite())) {
                let dashes = if style == Style::Dashed {
                    LineStyle::dashed_dense()
                } else {
                    LineStyle::Solid
                };
                plot.line(
                    Line::new(&curve.name, thinned(stretch))
                        .color(color)
                        .width(1.5_f32)
                        .style(dashes),
                );
            }
            let present = points
                .last()
                .filter(|point| style == Style::Path && point[1].is_finite());
            plot.points(
                Points::new(&curve.name, Vec::from_iter(present.copied()))
                    .color(color)
                    .radius(3.5_f32),
            );
        }
    }
}

/// Each stands over its point, unless an earlier one is in the way.
fn paint_labels<'a>(
    ui: &Ui,
    marked: impl Iterator<Item = ([f64; 2], &'a str)>,
    transform: &PlotTransform,
) {
    let (frame, ink) = (*transform.frame(), ui.visuals().text_color());
    let (font, mut labels) = (TextStyle::Small.resolve(ui.style()), Labels::default());
    for (point, text) in marked {
        let at = transform.position_from_point(&point.into());
        let words = ui
            .painter()
            .layout_no_wrap(text.to_owned(), font.clone(), ink);
        let room = frame.shrink2((words.size() / 2.0).min(frame.size() / 2.0));
        let middle = room.clamp(at - vec2(0.0, words.size().y / 2.0));
        let place = Rect::from_center_size(middle, words.size());
        if frame.contains(at) && labels.take_if_free(place.expand2(vec2(2.0, 0.0))).is_some() {
            ui.painter().galley(place.min, words, ink);
        }
    }
}

/// Without `wheel_zooms`, the wheel is left to what is around it.
pub fn show(ui: &mut Ui, chart: &Chart, inspection: &mut Inspection, wheel_zooms: bool) {
    if !chart.remark.is_empty() {
        ui.add(Label::new(RichText::new(&chart.remark).small()).wrap());
    }
    if chart.curves.is_empty() {
        return;
    }
    let is_on_scale = |index: &usize| !chart.off_scale.contains(index);
    let on_scale = || (0..chart.curves.len()).filter(is_on_scale);
    let points = on_scale().flat_map(|index| &chart.curves[index].points);
    let heights = points.map(|point| point[1]).filter(|y| y.abs() < LARGEST);
    let floor = heights.fold(0.0, f64::max) * 10.0_f64.powf(-MOST_DECADES);
    let place = |[x, y]: [f64; 2]| match chart.is_log {
        _ if x.abs() > LARGEST || y.abs() > LARGEST || (chart.is_log && y <= floor) => {
            [f64::NAN; 2]
        }
        true => [x, y.log10()],
        false => [x, y],
    };
    let (has_bars, is_log) = (
        chart.curves.iter().any(|curve| curve.style == Style::Bar),
        chart.is_log,
    );
    let is_scatter = chart
        .curves
        .iter()
        .any(|curve| matches!(curve.style, Style::Dots | Style::Path));
    let (width, grid) = (
        (f64::from(ui.available_width()) - AXIS_WIDTH).max(1.0),
        paint(Palette::of(ui).grid),
    );
    // A finger scrolls past a plot until it has zoomed in.
    let is_dragged =
        !has_bars && (inspection.is_zoomed() || !ui.input(|input| input.has_touch_screen()));
    let margins = [if is_scatter || has_bars { 0.05 } else { 0.0 }, 0.08];
    let mut plot = Plot::new("chart")
        .x_axis_label(&chart.x)
        .y_axis_label(&chart.y)
        .y_axis_min_width(44.0)
        .min_size([0.0, 0.0].into())
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_x(false)
        .show_y(false)
        .sense(if is_dragged {
            Sense::click_and_drag()
        } else {
            Sense::click()
        })
        .set_margin_fraction(margins.into())
        .show_background(false)
        .grid_color(grid.gamma_multiply(0.7))
        .x_grid_spacer(move |input| {
            if has_bars {
                round_marks(input, 30.0, 1.0)
            } else {
                marks_across(input, width)
            }
        })
        .y_grid_spacer(move |input| round_marks(input, 2.6, f64::from(is_log)))
        .x_axis_formatter(|mark, range| match has_bars {
            true => bar_name(chart, mark.value as usize, width),
            false => tick(mark.value, range),
        })
        .y_axis_formatter(move |mark, range| match is_log {
            true if mark.value.abs() > 2.5 => format!("1e{}", mark.value),
            true => figure(10.0_f64.powf(mark.value), 2),
            false => tick(mark.value, range),
        });
    let mut placed: Vec<Vec<[f64; 2]>> = chart
        .curves
        .iter()
        .map(|curve| curve.points.iter().copied().map(place).collect())
        .collect();
    let reach: Vec<[f64; 2]> = chart
        .reach
        .iter()
        .map(|&[x, y]| [x, place([0.0, y])[1]])
        .collect();
    let [[left, right], [low, high]] = [0, 1].map(|axis| {
        extent(
            on_scale()
                .flat_map(|index| &placed[index])
                .chain(&reach)
                .map(|point| point[axis]),
        )
    });
    let (low, high) = if is_log {
        (low.floor(), high.ceil())
    } else {
        (low, high)
    };
    for &index in &chart.off_scale {
        for [x, y] in &mut placed[index] {
            let is_shown = is_scatter || (left..=right).contains(x);
            (*x, *y) = (
                x.clamp(left, right),
                if is_shown {
                    y.clamp(low, high)
                } else {
                    f64::NAN
                },
            );
        }
    }
    plot = plot
        .include_x(left)
        .include_x(right)
        .include_y(low)
        .include_y(high);
    let (colors, ink): (Vec<Color32>, _) = (
        chart.curves.iter().map(|curve| color(ui, curve)).collect(),
        ui.visuals().text_color(),
    );
    let shown = plot.show(ui, |plot| {
        if inspection.is_zoomed() {
            let whole = [([left, right], margins[0]), ([low, high], margins[1])];
            plot.set_plot_bounds(inspection.bounds(whole.map(|([from, to], margin)| {
                let margin = f64::from(margin) * (to - from);
                [from - margin, to + margin]
            })));
        } else {
            plot.set_auto_bounds(true);
        }
        chart.rules.iter().for_each(|&x| {
            plot.vline(
                VLine::new("", x)
                    .color(ink.gamma_multiply(0.3))
                    .style(LineStyle::dotted_dense()),
            )
        });
        let mut curves: Vec<_> = chart.curves.iter().zip(&placed).zip(&colors).collect();
        curves.sort_by_key(|((curve, _), _)| curve.style != Style::Earlier);
        for ((curve, points), &color) in curves {
            add_curve(plot, curve, points, color);
        }
    });
    let marked = chart.labels.iter().map(|own| (place(own.0), &*own.1));
    paint_labels(ui, marked, &shown.transform);
    let name = || {
        format!("Plot of {}, {}", chart.y, chart.x)
            .trim_end_matches([',', ' '])
            .to_owned()
    };
    let response = shown.response;
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, name()));
    let read = match has_bars {
        true => response.hover_pos(),
        false => inspection.respond(ui, &response, wheel_zooms),
    };
    if let Some(place) = read {
        show_readout(ui, chart, &placed, &shown.transform, place);
    }
}
