//! How long the lab takes to answer a key, without a graphics adapter.

use std::time::Instant;

use hooke::Draft;
use hooke_lab::internal::eframe::egui::{Context, Event, Key, Modifiers, RawInput, Rect, pos2};
use hooke_lab::internal::{Desktop, Lab};

use crate::Outcome;

/// At worst a key comes as the longest frame begins, and waits for that and for its own.
pub fn pause_or_reset(scene: &str) -> Outcome<[f64; 2]> {
    let (mut lab, context, start) = (
        Lab::new(vec![Draft::parse(scene)?], Box::new(Desktop))?,
        Context::default(),
        Instant::now(),
    );
    let mut frame = |key: Option<Key>| {
        let press = |key| Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        let (screen_rect, started) = (
            Some(Rect::from_min_max(pos2(0.0, 0.0), pos2(1280.0, 800.0))),
            Instant::now(),
        );
        let input = RawInput {
            screen_rect,
            time: Some(start.elapsed().as_secs_f64()),
            events: Vec::from_iter(key.map(press)),
            ..RawInput::default()
        };
        context
            .run_ui(input, |ui| lab.show(ui))
            .textures_delta
            .clear();
        started.elapsed().as_secs_f64()
    };
    frame(None);
    let mut wait = |key| (0..20).map(|_| frame(None)).fold(0.0, f64::max) + frame(Some(key));
    Ok([
        0.1,
        [Key::R, Key::R, Key::Space]
            .map(&mut wait)
            .into_iter()
            .fold(0.0, f64::max),
    ])
}
