//! The scenes that come with Hooke.

use super::Draft;

/// A scene that comes with Hooke. [`Scene::open`](crate::Scene::open) takes its name.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    name: &'static str,
    subject: &'static str,
    text: &'static str,
}

macro_rules! scenes {
    ($($subject:literal: $($name:literal)*;)*) => {
        &[$($(BuiltIn {
            name: $name,
            subject: $subject,
            text: include_str!(concat!("../../scenes/", $name, ".toml")),
        },)*)*]
    };
}

impl BuiltIn {
    /// All of them, by subject.
    pub const ALL: &[Self] = scenes![
        "Strings":
            "pluck" "standing-wave" "pulse" "nine-beads" "guitar" "piano" "joined-strings"
            "band-gap" "nonlinear-string";
        "Drums": "drum" "square-drum";
        "Pendulums":
            "simple-pendulum" "large-swing" "elastic-pendulum" "coupled-pendulums" "pendulum-wave"
            "soliton";
        "Chaos":
            "driven-pendulum" "double-pendulum" "triple-pendulum" "butterfly" "flip-map" "lorenz"
            "henon-heiles";
        "Cloth and springs":
            "cloth" "flag" "drape" "heap" "tablecloth" "towel" "curtain" "tearing"
            "springy-cloth" "rope" "jelly";
        "Earthquakes":
            "one-block" "two-blocks" "ten-blocks" "carlson-langer" "rate-state-stable"
            "rate-state-unstable" "fault-sheet" "velocity-steps" "creeping-fault";
        "Typed equations":
            "van-der-pol" "arenstorf" "bouncing-ball" "cart-pendulum" "swinging-atwood" "kapitza"
            "spherical-pendulum" "fput" "building";
        "Mechanisms":
            "belt" "bead-on-a-sphere" "ladder" "rolling-ball" "four-bar" "cradle" "heavy-top"
            "tumbling-book";
        "Races of methods":
            "pendulum-race" "midpoint-race" "cloth-race" "passes-race";
    ];

    /// The one with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|scene| scene.name.eq_ignore_ascii_case(name))
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The heading that it stands under in the gallery.
    pub fn subject(self) -> &'static str {
        self.subject
    }

    /// A draft of it, whatever files there are of its name.
    pub fn draft(self) -> Draft {
        Draft::new(self.name, None, self.text, false).expect("a test reads every built-in scene")
    }

    /// Its TOML, with comments.
    pub fn text(self) -> &'static str {
        self.text
    }
}
