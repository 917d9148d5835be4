//! Telling a finger that sets a slider from one that scrolls past it.

use eframe::egui::style::ScrollAnimation;
use eframe::egui::{Id, Response, Ui, vec2};

/// A finger has chosen its way once it has moved so many points.
const DECIDING: f32 = 8.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Swipe {
    #[default]
    Undecided,
    Across,
    Upright,
}

/// None for a mouse, and for the end of a tap.
fn swipe(ui: &Ui) -> Option<Swipe> {
    let (id, pointer) = (Id::unique("swipe"), ui.input(|input| input.pointer.clone()));
    let known: Option<Swipe> = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let way = pointer.total_drag_delta().unwrap_or_default();
    let now = match known {
        _ if pointer.any_pressed() => ui
            .input(|input| input.any_touches())
            .then_some(Swipe::Undecided),
        _ if pointer.any_click() || !(pointer.any_down() || pointer.any_released()) => None,
        Some(Swipe::Undecided) if way.length() > DECIDING && way.x.abs() > way.y.abs() => {
            Some(Swipe::Across)
        }
        Some(Swipe::Undecided) if way.length() > DECIDING => Some(Swipe::Upright),
        known => known,
    };
    ui.data_mut(|data| data.insert_temp(id, now));
    now
}

/// Adds a slider or a field that is dragged, from a getter and setter of its value. A swipe up or
/// down that starts on it scrolls the panel, and leaves the value alone.
pub fn add_dragged(
    ui: &mut Ui,
    value: &mut f64,
    add: impl FnOnce(&mut Ui, &mut dyn FnMut(Option<f64>) -> f64) -> Response,
) -> Response {
    let swipe = swipe(ui);
    let response = add(ui, &mut |new| {
        *value = new
            .filter(|_| matches!(swipe, None | Some(Swipe::Across)))
            .unwrap_or(*value);
        *value
    });
    if swipe == Some(Swipe::Upright) && response.dragged() {
        ui.scroll_with_delta_animation(vec2(0.0, response.drag_delta().y), ScrollAnimation::none());
    }
    response
}
