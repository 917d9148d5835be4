//! The scenes that come with Hooke.

/// A scene that comes with Hooke. [`Scene::open`](crate::Scene::open) takes its name.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    name: &'static str,
    text: &'static str,
}

macro_rules! scenes {
    ($($name:literal)*) => {
        &[$(BuiltIn { name: $name, text: include_str!(concat!("../../scenes/", $name, ".toml")) }),*]
    };
}

impl BuiltIn {
    /// All of them, by subject.
    pub const ALL: &[Self] = scenes![
        "pluck" "standing-wave" "pulse" "nine-beads"
        "simple-pendulum" "large-swing" "driven-pendulum" "double-pendulum" "triple-pendulum" "elastic-pendulum"
        "coupled-pendulums" "pendulum-wave" "soliton" "butterfly" "flip-map"
        "cloth" "flag" "drape" "heap" "tearing" "springy-cloth" "rope" "jelly"
        "one-block" "two-blocks" "ten-blocks" "carlson-langer" "rate-state-stable" "rate-state-unstable"
        "lorenz" "van-der-pol" "arenstorf" "bouncing-ball" "cart-pendulum" "swinging-atwood" "kapitza" "spherical-pendulum"
    ];

    /// The one with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|scene| scene.name.eq_ignore_ascii_case(name))
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Its TOML, with comments.
    pub fn text(self) -> &'static str {
        self.text
    }
}
