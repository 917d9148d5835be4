//! The `[view]` table: how the lab shows a scene.

use hooke_ode::engine::Settings;
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::node::{Node, Value};
use hooke_schema::{Checked, Section};

use super::plots::{self, PLOTS, Plot};
use super::solver::{RACE, read_race};
use super::timing::Timing;
use crate::quantity::Resolver;

/// Okabe and Ito's colours, which colour-blind eyes tell apart.
pub const COLORS: [(&str, [u8; 3]); 8] = [
    ("blue", [0x00, 0x72, 0xb2]),
    ("orange", [0xe6, 0x9f, 0x00]),
    ("green", [0x00, 0x9e, 0x73]),
    ("red", [0xd5, 0x5e, 0x00]),
    ("purple", [0xcc, 0x79, 0xa7]),
    ("sky", [0x56, 0xb4, 0xe9]),
    ("yellow", [0xf0, 0xe4, 0x42]),
    ("gray", [0x99, 0x99, 0x99]),
];

static SPEED: Key = Key::number(
    "speed",
    Allowed::Positive,
    "",
    "Simulated seconds for each real one.",
)
.or_else("1, unless the motion is too fast or slow to watch");
static DELAY: Key = Key::number(
    "delay",
    Allowed::NotNegative,
    "s",
    "How long it stands frozen at the start.",
)
.or(0.0);
static TRAIL: Key = Key::number(
    "trail",
    Allowed::NotNegative,
    "s",
    "How long a trail lasts, in simulated time.",
)
.or_else("per kind");
static COLOR: Key = Key::new(
    "color",
    Form::Other("\"#rrggbb\", or blue, orange, green, red, purple, sky, yellow or gray"),
    "The colour of the bodies.",
)
.or_else("the lab's choice");
static SKIP_WAITING: Key = Key::new(
    "skip_waiting",
    Form::Flag,
    "Blocks go straight from one earthquake to the next.",
)
.or_else("false");
static SIDE_BY_SIDE: Key = Key::new(
    "side_by_side",
    Form::Flag,
    "Each method of a race has a view of its own.",
)
.or_else("false");
static DEGREES: Key = Key::new(
    "degrees",
    Form::Flag,
    "Plots and probes show angles in degrees.",
)
.or_else("false");
static SLIDERS: Key = Key::new(
    "sliders",
    Form::Other("a list of keys"),
    "Those whose controls show when the lab is embedded in a page, or projected.",
)
.or_else("none");
pub static VIEW: Key = Key::new(
    "view",
    Form::Table(&[
        &SPEED,
        &DELAY,
        &TRAIL,
        &COLOR,
        &SKIP_WAITING,
        &PLOTS,
        &RACE,
        &SIDE_BY_SIDE,
        &DEGREES,
        &SLIDERS,
    ]),
    "How the lab shows the scene.",
);

#[derive(Clone, Debug, Default)]
pub struct View {
    pub speed: Option<f64>,
    pub delay: f64,
    pub trail: Option<f64>,
    pub skips_waiting: bool,
    pub color: Option<[u8; 3]>,
    pub plots: Vec<Plot>,
    pub race: Vec<Settings>,
    pub is_side_by_side: bool,
    pub has_degrees: bool,
    /// A key that the model has no control for is passed over.
    pub sliders: Vec<String>,
}

impl View {
    pub(super) fn read(root: &Section, resolver: &Resolver, timing: &Timing) -> Checked<Self> {
        let (view, model) = (root.table(&VIEW)?, resolver.model);
        let color = match view.text(&COLOR)?.map(parse_color) {
            Some(None) => return view.mismatch(&COLOR),
            color => color.flatten(),
        };
        let race = read_race(&view, model, timing)?;
        if race.is_empty() && view.flag(&SIDE_BY_SIDE)? {
            view.note_unused(&SIDE_BY_SIDE, "there is no view.race");
        }
        if model.extensions().earthquakes.is_none() {
            view.note_unused(&SKIP_WAITING, "only blocks wait");
        }
        let slider = |node: &Node| match &node.value {
            Value::Text(key) => Ok(key.clone()),
            _ => view.mismatch(&SLIDERS),
        };
        Ok(Self {
            sliders: view
                .list(&SLIDERS)?
                .iter()
                .map(slider)
                .collect::<Checked<_>>()?,
            has_degrees: view.flag(&DEGREES)?,
            plots: plots::read(&view, resolver, !race.is_empty())?,
            race,
            is_side_by_side: view.flag(&SIDE_BY_SIDE)?,
            speed: view.optional_number(&SPEED)?,
            delay: view.number(&DELAY)?,
            trail: view.optional_number(&TRAIL)?,
            skips_waiting: view.flag(&SKIP_WAITING)?,
            color,
        })
    }
}

fn parse_color(text: &str) -> Option<[u8; 3]> {
    let text = text.trim().to_lowercase().replace("grey", "gray");
    let Some(digits) = text.strip_prefix('#') else {
        return COLORS
            .iter()
            .find(|(name, _)| *name == text)
            .map(|&(_, color)| color);
    };
    let digits: Vec<u8> = digits
        .chars()
        .map(|c| c.to_digit(16).map(|digit| digit as u8))
        .collect::<Option<_>>()?;
    match digits[..] {
        [r, g, b] => Some([r, g, b].map(|digit| 17 * digit)),
        [r1, r0, g1, g0, b1, b0] => Some([16 * r1 + r0, 16 * g1 + g0, 16 * b1 + b0]),
        _ => None,
    }
}
