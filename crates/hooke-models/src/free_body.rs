//! The forces on one part of a picture, each by itself.

use glam::DVec3;

use crate::picture::Point;

/// One arrow of a free-body diagram.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Force {
    /// Such as "weight", "tension", "spring", "friction" or "normal".
    pub name: &'static str,
    /// In newtons.
    pub vector: Point,
}

/// What a model knows of the forces on a part.
#[derive(Default)]
pub struct FreeBody {
    pub forces: Vec<Force>,
    /// The name of what else the part's acceleration calls for, and its mass.
    pub remainder: Option<(&'static str, f64)>,
}

impl FreeBody {
    /// A force of zero is left out.
    pub fn with(mut self, name: &'static str, vector: DVec3) -> Self {
        let force = Force {
            name,
            vector: vector.into(),
        };
        self.forces.extend((vector != DVec3::ZERO).then_some(force));
        self
    }

    /// With its weight, and the drag of a damping rate.
    pub(crate) fn of_mass(mass: f64, gravity: f64, damping: f64, velocity: DVec3) -> Self {
        Self::default()
            .with("weight", mass * gravity * DVec3::NEG_Y)
            .with("drag", -mass * damping * velocity)
    }

    pub fn sum(&self) -> DVec3 {
        self.forces.iter().map(|own| DVec3::from(own.vector)).sum()
    }
}
