//! Colours and sizes, for light and for dark.

use eframe::egui::{self, Color32, Theme};
use hooke::internal::{COLORS, MOST_RACERS};

/// In sRGB.
pub type Color = [u8; 3];

#[derive(Clone, Copy)]
pub struct Palette {
    pub sky: Color,
    pub ground: Color,
    pub grid: Color,
    pub link: Color,
    pub support: Color,
    pub actuator: Color,
    pub velocity: Color,
    pub force: Color,
    /// For the scenes that choose none, the racers, and the curves of a plot, in turn.
    pub bodies: [Color; MOST_RACERS],
}

const fn color(index: usize) -> Color {
    COLORS[index].1
}

impl Palette {
    const LIGHT: Self = Self {
        sky: [0xfb, 0xfc, 0xfe],
        ground: [0xe9, 0xed, 0xf3],
        grid: [0xb4, 0xbe, 0xcd],
        link: [0x55, 0x5e, 0x6e],
        support: [0xa3, 0xab, 0xb8],
        actuator: color(3),
        velocity: color(2),
        force: color(3),
        bodies: [color(0), color(1), color(2), color(4), color(3), color(5)],
    };
    const DARK: Self = Self {
        sky: [0x0f, 0x13, 0x1b],
        ground: [0x1c, 0x23, 0x30],
        grid: [0x41, 0x4d, 0x63],
        link: [0xc3, 0xca, 0xd6],
        support: [0x62, 0x6c, 0x7e],
        actuator: color(1),
        velocity: [0x2f, 0xd6, 0xa4],
        force: [0xff, 0x8a, 0x3d],
        bodies: [color(5), color(1), color(2), color(4), color(3), color(6)],
    };

    /// From blue for the fullest compression, at −1, through grey to red at 1.
    pub fn strain(&self, share: f32) -> Color {
        let (full, weight) = (
            if share < 0.0 {
                self.bodies[0]
            } else {
                [0xf0, 0x48, 0x20]
            },
            share.abs().min(1.0),
        );
        [0, 1, 2].map(|k| {
            (f32::from(self.support[k]) * (1.0 - weight) + f32::from(full[k]) * weight) as u8
        })
    }

    pub fn of(ui: &egui::Ui) -> Self {
        if ui.visuals().dark_mode {
            Self::DARK
        } else {
            Self::LIGHT
        }
    }
}

pub fn paint([r, g, b]: Color) -> Color32 {
    Color32::from_rgb(r, g, b)
}

/// Behind words that stand over a picture.
pub fn backing(ui: &egui::Ui) -> Color32 {
    paint(Palette::of(ui).sky).gamma_multiply(0.75)
}

/// A box for words that lie over the picture.
pub fn card(ui: &egui::Ui) -> egui::Frame {
    egui::Frame::new()
        .fill(ui.visuals().panel_fill.gamma_multiply(0.9))
        .corner_radius(5)
        .inner_margin(8)
}

pub fn install(context: &egui::Context) {
    let light = (
        Theme::Light,
        [0xf3, 0xf5, 0xf8],
        [0xde, 0xe3, 0xeb],
        0x22,
        [0xb4, 0x1e, 0x1e],
    );
    let dark = (
        Theme::Dark,
        [0x17, 0x1c, 0x26],
        [0x2c, 0x35, 0x45],
        0xdc,
        [0xff, 0x8c, 0x82],
    );
    for (theme, panel, widget, text, error) in [light, dark] {
        context.style_mut_of(theme, |style| {
            let widgets = &mut style.visuals.widgets;
            (widgets.inactive.bg_fill, widgets.inactive.weak_bg_fill) =
                (paint(widget), paint(widget));
            widgets.noninteractive.fg_stroke.color = Color32::from_gray(text);
            widgets.inactive.fg_stroke.color = Color32::from_gray(text);
            (style.visuals.panel_fill, style.visuals.window_fill) = (paint(panel), paint(panel));
            style.visuals.error_fg_color = paint(error);
            style.visuals.slider_trailing_fill = true;
            style.spacing.item_spacing = egui::vec2(8.0, 6.0);
            style.spacing.button_padding = egui::vec2(8.0, 3.0);
            style.spacing.combo_height = 560.0;
            style.spacing.default_area_size.y = 760.0;
            for (kind, font) in &mut style.text_styles {
                font.size = match kind {
                    egui::TextStyle::Heading => 19.0,
                    egui::TextStyle::Small => 12.0,
                    _ => 14.0,
                };
            }
        });
    }
}
