//! What the lab works out about a scene beside its motion: its equations, fits and maps.

pub mod derivation;
pub mod fit;
pub mod map;
mod map_picture;

use eframe::egui::{Context, Rect, Ui, Window, vec2};
use hooke::Scene;
use hooke::internal::{self, Control, Setting};

const MOST_NUMBERS: usize = 60;

/// The controls that have sliders, with their values.
pub fn numbers(scene: &Scene) -> impl Iterator<Item = (&Control, f64)> {
    let all = internal::controls(scene).iter();
    let numbers = all.filter_map(|control| match control.setting {
        Setting::Number(value) => Some((control, value)),
        _ => None,
    });
    numbers.take(MOST_NUMBERS)
}

/// Those that can take any value between two.
fn smooth_numbers(scene: &Scene) -> impl Iterator<Item = (&Control, f64)> {
    numbers(scene).filter(|own| !matches!(own.0.key.allowed(), internal::Allowed::Whole(..)))
}

/// At the top right of the view. Returns whether it stays open.
fn show_window(
    context: &Context,
    title: &str,
    (view, width): (Rect, f32),
    show: impl FnOnce(&mut Ui),
) -> bool {
    let (screen, mut is_open) = (context.content_rect(), true);
    let width = width.min(screen.width() - 24.0);
    Window::new(title)
        .open(&mut is_open)
        .default_pos(view.right_top() + vec2(-width - 22.0, 8.0))
        .default_size([width, 0.6 * screen.height()])
        .constrain_to(screen.with_min_y(view.top()))
        .max_height(screen.height() - 110.0)
        .resizable([true, false])
        .show(context, show);
    is_open
}
