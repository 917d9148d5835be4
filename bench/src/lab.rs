//! The lab's frames without a graphics adapter: how soon a key is answered, and whether a scene
//! keeps up with its clock.

use std::time::{Duration, Instant};

use hooke::{BuiltIn, Draft};
use hooke_lab::internal::eframe::egui::{Context, Event, Key, Modifiers, RawInput, Rect, pos2};
use hooke_lab::internal::{Desktop, Lab};

use crate::Outcome;

const REFRESH: Duration = Duration::from_micros(16_667);
const SECONDS_PLAYED: f64 = 5.0;

struct Window {
    lab: Lab,
    context: Context,
    opened: Instant,
}

impl Window {
    fn open(draft: Draft) -> Outcome<Self> {
        let mut window = Self {
            lab: Lab::new(vec![draft], Box::new(Desktop))?,
            context: Context::default(),
            opened: Instant::now(),
        };
        window.frame(None);
        Ok(window)
    }

    /// Returns how long it took.
    fn frame(&mut self, key: Option<Key>) -> Duration {
        let press = |key| Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        let input = RawInput {
            screen_rect: Some(Rect::from_min_max(pos2(0.0, 0.0), pos2(1280.0, 800.0))),
            time: Some(self.opened.elapsed().as_secs_f64()),
            events: Vec::from_iter(key.map(press)),
            ..RawInput::default()
        };
        let started = Instant::now();
        let mut output = self.context.run_ui(input, |ui| self.lab.show(ui));
        output.textures_delta.clear();
        self.context.tessellate(output.shapes, 1.0);
        started.elapsed()
    }
}

/// At worst a key comes as the longest frame begins, and waits for that and for its own.
pub fn pause_or_reset(scene: &str) -> Outcome<[f64; 2]> {
    let mut window = Window::open(Draft::parse(scene)?)?;
    let wait = |key| {
        let longest = (0..20).map(|_| window.frame(None)).max();
        (longest.unwrap_or_default() + window.frame(Some(key))).as_secs_f64()
    };
    let waits = [Key::R, Key::R, Key::Space].map(wait);
    Ok([0.1, waits.into_iter().fold(0.0, f64::max)])
}

/// Plays each built-in scene with the word in its name, for a screen of 60 frames a second.
pub fn print_paces(word: &str) -> Outcome<()> {
    println!("| scene | pace | frames a second | busy |\n| --- | --- | --- | --- |");
    for scene in BuiltIn::ALL.iter().filter(|own| own.name().contains(word)) {
        let mut window = Window::open(scene.draft())?;
        let (started, mut frames, mut busy) = (Instant::now(), 0.0, Duration::ZERO);
        while started.elapsed().as_secs_f64() < SECONDS_PLAYED {
            let work = window.frame(None);
            std::thread::sleep(REFRESH.saturating_sub(work));
            (frames, busy) = (frames + 1.0, busy + work);
        }
        let seconds = started.elapsed().as_secs_f64();
        println!(
            "| `{}` | {:.2} | {:.0} | {:.0}% |",
            scene.name(),
            window.lab.status().clock / seconds,
            frames / seconds,
            100.0 * busy.as_secs_f64() / seconds
        );
    }
    Ok(())
}
