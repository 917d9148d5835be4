//! One block's motion through a step in which it has been stepped again.

use std::sync::Arc;

use hooke_ode::engine::Interpolant;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The motion from some time on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Leg {
    pub from: f64,
    /// The way that it slides, or 0 while it is stuck.
    pub direction: f64,
    /// When it broke away.
    pub started: f64,
    /// The position that its moves count from, and its velocity if it has no curve.
    pub x: f64,
    pub v: f64,
    /// With the components of its move and its velocity.
    #[serde(serialize_with = "save_curve", deserialize_with = "restore_curve")]
    pub curve: Curve,
}

type Curve = Option<(Arc<Interpolant>, [usize; 2])>;

/// Many legs share one polynomial, so each saves only its own part.
fn save_curve<S: Serializer>(curve: &Curve, serializer: S) -> Result<S::Ok, S::Error> {
    let own = curve.as_ref().map(|(all, at)| all.of_components(at));
    own.serialize(serializer)
}

fn restore_curve<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Curve, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(|own| (Arc::new(own), [0, 1])))
}

impl Leg {
    pub fn stuck(from: f64, x: f64) -> Self {
        Self {
            from,
            direction: 0.0,
            started: from,
            x,
            v: 0.0,
            curve: None,
        }
    }

    pub fn position(&self, t: f64) -> f64 {
        let moved = self
            .curve
            .as_ref()
            .map(|(curve, at)| curve.component(t, at[0]));
        self.x + moved.unwrap_or(0.0)
    }

    pub fn velocity(&self, t: f64) -> f64 {
        let curve = self.curve.as_ref();
        curve.map_or(self.v, |(curve, at)| curve.component(t, at[1]))
    }
}

/// Legs in the order of their times.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Track(pub Vec<Leg>);

impl Track {
    /// It must have a leg.
    pub fn at(&self, t: f64) -> &Leg {
        &self.0[self
            .0
            .partition_point(|leg| leg.from <= t)
            .saturating_sub(1)]
    }

    /// The new leg takes the place of all that was expected from its time on.
    pub fn push(&mut self, leg: Leg) {
        self.0
            .truncate(self.0.partition_point(|old| old.from < leg.from));
        self.0.push(leg);
    }
}
