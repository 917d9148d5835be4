//! What the kinds of pendulum have in common: point masses on massless rods.

use std::f64::consts::TAU;

use glam::DVec3;
use hooke_schema::key::Allowed::{Any, Between};
use hooke_schema::key::{Allowed, Key};
use hooke_schema::{Checked, Section};

use crate::keys::{StartKey, with_rates, with_values};
use crate::picture::{Picture, Point, Role};
use crate::{Family, Layout};

const MOST_RODS: usize = 1_000_000;
/// Ratios of lengths and of masses then stay finite.
pub const SIZE: Allowed = Between(1e-30, 1e30);

pub static ANGLES: Key = Key::per_part(
    "angles",
    Any,
    "rad",
    "From straight down, never wrapped. The list's length is the number of rods.",
)
.or(1.0)
.slider(-TAU / 2.0, TAU / 2.0)
.titled("Starting angle of [rod]");
pub static LENGTHS: Key = Key::per_part("lengths", SIZE, "m", "Of each rod.")
    .or(1.0)
    .slider(0.1, 3.0)
    .titled("Length of [rod]");
pub static MASSES: Key = Key::per_part("masses", SIZE, "kg", "Of each bob.")
    .or(1.0)
    .slider(0.1, 10.0)
    .titled("Mass of [bob]");
pub static VELOCITIES: Key = Key::per_part(
    "velocities",
    Any,
    "rad/s",
    "The starting angular velocities.",
)
.or(0.0)
.slider(-10.0, 10.0)
.titled("Starting spin of [rod]");
pub static GRAVITY: Key = Key::number("gravity", Any, "m/s²", "Pulls every bob down.")
    .or(9.81)
    .slider(0.0, 25.0)
    .titled("Gravity");

/// The angles, angular velocities, lengths and masses, one after another.
#[derive(Clone)]
pub struct Rods(Vec<f64>);

impl Rods {
    pub fn read(model: &Section) -> Checked<Self> {
        let keys = [&ANGLES, &VELOCITIES, &LENGTHS, &MASSES];
        // One angle for all leaves the count to the first list that is written out.
        let listed = keys
            .into_iter()
            .find(|key| model.is_list(key))
            .filter(|_| model.has(&ANGLES));
        let counted = listed.unwrap_or(&ANGLES);
        let count = model.parts(counted);
        if !(1..=MOST_RODS).contains(&count) {
            return model.fault(
                counted,
                format!("is a list of {count}, but must have from 1 to {MOST_RODS} values"),
            );
        }
        let mut values = vec![0.0; 4 * count];
        for (key, out) in keys.into_iter().zip(values.chunks_mut(count)) {
            model.per_part(key, Some(counted), out)?;
        }
        Ok(Self(values))
    }

    pub fn count(&self) -> usize {
        self.0.len() / 4
    }

    pub fn start(&self) -> &[f64] {
        &self.0[..2 * self.count()]
    }

    pub fn lengths(&self) -> &[f64] {
        &self.0[2 * self.count()..3 * self.count()]
    }

    pub fn masses(&self) -> &[f64] {
        &self.0[3 * self.count()..]
    }

    pub fn layout(&self) -> Layout {
        Layout::new(vec![
            Family::numbered("theta", "rad", self.count()).started_by(ANGLES.name),
            Family::numbered("omega", "rad/s", self.count()).started_by(VELOCITIES.name),
        ])
    }

    /// For `Pose::start_keys`.
    pub fn start_keys(&self, y: &[f64]) -> Vec<StartKey> {
        let (angles, velocities) = y[..2 * self.count()].split_at(self.count());
        vec![
            with_values(ANGLES.name, angles),
            with_rates(VELOCITIES.name, velocities),
        ]
    }

    pub fn fastest_start(&self) -> f64 {
        self.start()[self.count()..]
            .iter()
            .fold(0.0, |fastest, omega| omega.abs().max(fastest))
    }

    /// Each bob's radius, as if all were of one metal. `usual` is that of a kilogram.
    pub fn bob_radii(&self, usual: f64) -> impl Iterator<Item = f64> {
        // Masses far from a kilogram are drawn by their ratios alone.
        let heaviest = self.masses().iter().copied().fold(0.0, f64::max);
        let unit = heaviest / heaviest.clamp(0.3, 10.0);
        self.masses()
            .iter()
            .map(move |mass| usual * (mass / unit).cbrt().max(0.3))
    }
}

pub fn hang(from: Point, length: f64, angle: f64) -> Point {
    (DVec3::from(from) + length * directions(angle)[0]).into()
}

/// Along a rod, away from its pivot; and that in which its bob moves as the angle grows.
pub fn directions(angle: f64) -> [DVec3; 2] {
    let (sin, cos) = angle.sin_cos();
    [DVec3::new(sin, -cos, 0.0), DVec3::new(cos, sin, 0.0)]
}

/// The angle at which `to` hangs from `from`, in the turn nearest to `near`.
pub fn angle_toward(from: Point, to: Point, near: f64) -> f64 {
    let angle = (to[0] - from[0]).atan2(from[1] - to[1]);
    angle + ((near - angle) / TAU).round() * TAU
}

/// An axle at the origin, on a post that stands behind the plane of the swing.
pub fn draw_stand(reach: f64, floor: f64, picture: &mut Picture) {
    let behind = -0.16 * reach;
    picture.sphere([0.0; 3], 0.022 * reach, Role::Support);
    picture.rod([0.0; 3], [0.0, 0.0, behind], 0.013 * reach, Role::Support);
    picture.rod(
        [0.0, 0.0, behind],
        [0.0, floor, behind],
        0.013 * reach,
        Role::Support,
    );
}
