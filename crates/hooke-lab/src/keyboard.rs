//! The keys of a picture that has the focus: the view, a plot, a map, the end of a ruler.

use eframe::egui::{EventFilter, Key, Response, StrokeKind, Ui, Vec2, vec2};

/// What was pressed in this frame.
#[derive(Clone, Copy)]
pub struct Steering {
    /// The arrows, with y downward.
    pub way: Vec2,
    pub is_shifted: bool,
    /// A factor, from + and −.
    pub zoom: f32,
    /// Page Down less Page Up.
    pub pages: isize,
    pub is_home: bool,
    pub is_entered: bool,
}

/// None unless it has the focus, which is then outlined.
pub fn steering(ui: &Ui, response: &Response) -> Option<Steering> {
    if !response.has_focus() {
        return None;
    }
    let arrows = EventFilter {
        horizontal_arrows: true,
        vertical_arrows: true,
        ..EventFilter::default()
    };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
    let outline = (2.0, ui.visuals().selection.stroke.color);
    ui.painter()
        .rect_stroke(response.rect, 3.0, outline, StrokeKind::Inside);
    ui.input(|input| {
        let net = |more, less| input.num_presses(more) as f32 - input.num_presses(less) as f32;
        let closer = net(Key::Plus, Key::Minus) + input.num_presses(Key::Equals) as f32;
        Some(Steering {
            way: vec2(
                net(Key::ArrowRight, Key::ArrowLeft),
                net(Key::ArrowDown, Key::ArrowUp),
            ),
            is_shifted: input.modifiers.shift,
            zoom: 1.25_f32.powf(closer),
            pages: net(Key::PageDown, Key::PageUp) as isize,
            is_home: input.key_pressed(Key::Home),
            is_entered: input.key_pressed(Key::Enter),
        })
    })
}
