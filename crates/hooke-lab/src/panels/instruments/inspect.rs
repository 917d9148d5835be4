//! Looking closely at a plot: freezing it, zooming, panning, and reading a point.

use std::sync::Arc;

use eframe::egui::{
    Align, Id, Layout, Pos2, Rect, Response, RichText, Ui, UiBuilder, Vec2, pos2, vec2,
};
use egui_plot::{PlotBounds, PlotTransform};
use hooke::internal::{Plot, figure};

use super::chart::{Chart, Style};
use crate::keyboard::steering;
use crate::theme::card;

const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
const LEAST_SHARE: f32 = 1e-4;
/// In points, for an arrow key.
const PAN: f32 = 20.0;

/// How one plot is being looked at.
#[derive(Clone)]
pub struct Inspection {
    /// It is forgotten when the plot becomes another.
    subject: (Plot, u64),
    pub frozen: Option<Arc<Chart>>,
    /// The share of each axis that is shown, so that a running plot stays in view.
    window: Rect,
}

impl Inspection {
    /// `scene` tells one open scene from the next.
    pub fn load(ui: &Ui, id: Id, plot: &Plot, scene: u64) -> Self {
        let kept = ui.data(|data| data.get_temp::<Self>(id));
        kept.filter(|own| own.subject.0 == *plot && own.subject.1 == scene)
            .unwrap_or_else(|| Self {
                subject: (plot.clone(), scene),
                frozen: None,
                window: WHOLE,
            })
    }

    pub fn store(self, ui: &Ui, id: Id) {
        ui.data_mut(|data| data.insert_temp(id, self));
    }

    pub fn is_zoomed(&self) -> bool {
        self.window != WHOLE
    }

    pub fn show_all(&mut self) {
        self.window = WHOLE;
    }

    /// The part that is shown of the whole range of both axes.
    pub fn bounds(&self, whole: [[f64; 2]; 2]) -> PlotBounds {
        let corner = |share: Pos2| {
            [0, 1].map(|k| whole[k][0] + f64::from(share[k]) * (whole[k][1] - whole[k][0]))
        };
        PlotBounds::from_min_max(corner(self.window.min), corner(self.window.max))
    }

    /// Returns the place that is to be read. Without `wheel_zooms`, the wheel scrolls what is around it.
    pub fn respond(&mut self, ui: &Ui, response: &Response, wheel_zooms: bool) -> Option<Pos2> {
        let (frame, keys) = (response.rect, steering(ui, response));
        let (mut shift, mut zoom) = (response.drag_delta(), Vec2::splat(1.0));
        if response.hovered() {
            let wheel = ui.input(|input| input.smooth_scroll_delta.y) * f32::from(wheel_zooms);
            zoom = ui.input(|input| input.zoom_delta_2d()) * (wheel / 200.0).exp();
        }
        if let Some(keys) = keys {
            (shift, zoom) = (shift - PAN * keys.way, zoom * keys.zoom);
        }
        let place = response.hover_pos().or(keys.map(|_| frame.center()));
        if response.double_clicked() || keys.is_some_and(|keys| keys.is_home) {
            self.show_all();
        } else if shift != Vec2::ZERO || zoom != Vec2::splat(1.0) {
            let share = |way: Vec2| way * vec2(1.0, -1.0) / frame.size();
            let pivot = share(place.unwrap_or(frame.center()) - frame.left_bottom());
            let before = self.window.size();
            let size = (before / zoom).clamp(Vec2::splat(LEAST_SHARE), Vec2::splat(4.0));
            let min = self.window.min + pivot * (before - size) - share(shift) * before;
            self.window = Rect::from_min_size(min, size);
        }
        place
    }
}

/// Marks the point nearest to a place, and gives its values. `placed` are the curves as drawn.
pub fn show_readout(
    ui: &mut Ui,
    chart: &Chart,
    placed: &[Vec<[f64; 2]>],
    transform: &PlotTransform,
    place: Pos2,
) {
    let frame = *transform.frame();
    let curves = chart.curves.iter().zip(placed).enumerate();
    let on_scale = curves.filter(|(index, _)| !chart.off_scale.contains(index));
    let points = on_scale.flat_map(|(_, (curve, placed))| {
        let drawn = placed
            .iter()
            .map(|&own| transform.position_from_point(&own.into()));
        drawn
            .zip(&curve.points)
            .map(move |(at, point)| (at, point, curve))
    });
    // Across counts for more, so that the mark follows the pointer along a steep curve.
    let gap = |at: Pos2| ((at - place) * vec2(3.0, 1.0)).length();
    let nearest = points
        .filter(|own| frame.contains(own.0))
        .min_by(|a, b| gap(a.0).total_cmp(&gap(b.0)));
    let Some((at, &[x, y], curve)) = nearest else {
        return;
    };
    ui.painter()
        .circle_stroke(at, 4.5, (1.5, ui.visuals().strong_text_color()));
    let value = |label: &str, value: f64| {
        let (name, unit) = label.rsplit_once(" (").unwrap_or((label, ""));
        let name = if label == chart.y && chart.curves.len() > 1 {
            &curve.name
        } else {
            name
        };
        format!(
            "{name:.24} = {} {}",
            figure(value, 5),
            unit.trim_end_matches(')')
        )
    };
    let text = match curve.style {
        Style::Bar => value(&chart.y, y),
        _ => format!("{}\n{}", value(&chart.x, x), value(&chart.y, y)),
    };
    let side = if at.x > frame.center().x {
        Align::Min
    } else {
        Align::Max
    };
    let mut ui = ui.new_child(
        UiBuilder::new()
            .max_rect(frame)
            .layout(Layout::top_down(side)),
    );
    ui.style_mut().interaction.selectable_labels = false;
    card(&ui)
        .inner_margin(4)
        .show(&mut ui, |ui| ui.label(RichText::new(text).small()));
}
