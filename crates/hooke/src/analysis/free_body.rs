//! Free-body diagrams, and the work of the drives.

use glam::DVec3;
use hooke_models::Force;
use hooke_models::picture::{Frame, Picture};

use crate::Simulation;

/// The acceleration is a difference, so a remainder under this share of the largest force is its
/// error.
const LEAST_REMAINDER: f64 = 0.01;
const LEAST_FORCE: f64 = 1e-6;

/// Whether a force on a part points straight away from one of its rods, and along none.
fn is_push_of_a_rod(force: DVec3, part: usize, picture: &Picture) -> bool {
    let Some(handle) = picture.handles.iter().find(|own| own.part == part) else {
        return false;
    };
    let rods = picture.rods.iter().filter_map(|rod| {
        let near = rod.ends.iter().position(|&end| end == handle.at)?;
        (DVec3::from(rod.ends[1 - near]) - DVec3::from(handle.at)).try_normalize()
    });
    let cosines: Vec<f64> = rods.map(|rod| rod.dot(force.normalize())).collect();
    let lies_along = |sign: f64| cosines.iter().any(|own| sign * own > 1.0 - 1e-5);
    lies_along(-1.0) && !lies_along(1.0)
}

impl Simulation {
    /// For each of these parts, every force that its model can tell apart. A typed model's masses
    /// and weights are inferred from its Lagrangian and its bodies, where they can be.
    ///
    /// ```
    /// let scene = hooke::Scene::parse("model = { kind = 'pendulum', angles = 0, masses = 2 }")?;
    /// let forces = &hooke::Simulation::new(&scene).free_bodies(&[0])[0];
    /// assert_eq!((forces[0].name, forces[0].vector[1]), ("weight", -2.0 * 9.81));
    /// assert_eq!((forces[1].name, forces[1].vector[1]), ("tension", 2.0 * 9.81));
    /// # Ok::<(), hooke::SceneError>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If it has no such part.
    pub fn free_bodies(&self, parts: &[usize]) -> Vec<Vec<Force>> {
        let (mut arrows, mut picture) = (None, Picture::default());
        self.draw(&mut picture);
        let forces_on = |&part: &usize| {
            let model = self
                .parts()
                .map(|own| own.free_body(part, self.time(), self.whole_state()));
            let mut body = model.unwrap_or_default();
            let size = |force: &Force| DVec3::from(force.vector).length();
            let largest = body.forces.iter().map(size).fold(0.0, f64::max);
            if let Some((name, mass)) = body.remainder {
                let arrows = arrows.get_or_insert_with(|| self.arrows(Frame::default()));
                if let Some(arrow) = arrows.iter().find(|arrow| arrow.part == part) {
                    let net = DVec3::from(arrow.force) * if arrow.has_mass { 1.0 } else { mass };
                    let rest = net - body.sum();
                    body = body.with(
                        name,
                        f64::from(rest.length() > LEAST_REMAINDER * largest) * rest,
                    );
                }
            }
            body.forces
                .retain(|force| size(force) > LEAST_FORCE * largest);
            for force in body.forces.iter_mut().filter(|own| own.name == "tension") {
                if is_push_of_a_rod(force.vector.into(), part, &picture) {
                    force.name = "compression";
                }
            }
            body.forces
        };
        parts.iter().map(forces_on).collect()
    }

    /// The rate at which its drives do work on it, in watts. None where its model cannot tell that
    /// from what it loses.
    pub fn drive_power(&self) -> Option<f64> {
        let model = &self.scene().model;
        match model.facts().is_driven {
            true => model
                .extensions()
                .drives?
                .power(self.time(), self.whole_state()),
            false => Some(0.0),
        }
    }
}
