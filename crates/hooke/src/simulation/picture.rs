//! A simulation's picture, and what can be told of its parts.

use hooke_models::Extent;
use hooke_models::extensions::Parts;
use hooke_models::picture::{Bounds, Look, Picture, Point, Shape};

use super::Simulation;

/// A part is the number of one of the picture's [`handles`](Picture::handles).
impl Simulation {
    /// Adds its present shapes to the picture.
    pub fn draw(&self, picture: &mut Picture) {
        self.draw_as(&self.state, picture);
    }

    pub(crate) fn draw_as(&self, state: &[f64], picture: &mut Picture) {
        self.scene.model.draw(self.time(), state, picture);
    }

    /// The ways in which it can be drawn.
    pub fn looks(&self) -> &'static [Look] {
        self.parts().map_or(&[Look::Usual], |parts| parts.looks())
    }

    /// The factor by which the heights of a string or a membrane must be drawn larger, to be seen.
    /// [`Frame::magnifying`](crate::picture::Frame::magnifying) has a picture do so.
    pub fn magnification(&self) -> f64 {
        self.parts().map_or(1.0, |parts| parts.magnification())
    }

    /// The box that its motion is expected to fill. Typed equations have none, and need
    /// [`find_frame`](Self::find_frame).
    pub fn bounds(&self) -> Bounds {
        let Extent::Known(mut bounds) = self.scene.model.extent() else {
            return Bounds::new([-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]);
        };
        let blocks = self.scene.model.extensions().earthquakes;
        let travel = blocks
            .filter(|own| own.is_drawn_moving())
            .map_or(0.0, |own| own.driver(self.time()));
        (bounds.low[0], bounds.high[0]) = (bounds.low[0] + travel, bounds.high[0] + travel);
        bounds
    }

    /// The present geometry of cloth or springs.
    pub fn shape(&self) -> Option<Shape> {
        Some(self.scene.model.extensions().particles?.shape(&self.state))
    }

    pub(crate) fn parts(&self) -> Option<&dyn Parts> {
        self.scene.model.extensions().parts
    }

    /// The points that leave trails, unstretched.
    pub fn tracers(&self) -> Vec<Point> {
        self.parts()
            .map_or_else(Vec::new, |parts| parts.tracers(self.time(), &self.state))
    }

    /// The names of the state that belong to a part, its chief position first.
    pub fn names_of_part(&self, part: usize) -> Vec<String> {
        let layout = self.scene.model.layout();
        let components = self
            .parts()
            .map_or_else(Vec::new, |parts| parts.components(layout, part));
        components
            .into_iter()
            .map(|index| layout.name(index))
            .collect()
    }

    pub(crate) fn part_of(&self, quantity: &crate::Quantity) -> Option<usize> {
        let (layout, parts) = (self.scene.model.layout(), self.parts()?);
        let [component] = quantity.expression.over_its_components().1[..] else {
            return None;
        };
        // A particle has three positions. Parts that share a component do not own it.
        let position = component % layout.coordinates;
        let has_it = |part: usize| parts.components(layout, part).contains(&component);
        [position, position / 3]
            .into_iter()
            .find(|&part| has_it(part) && !has_it(part + 1))
    }

    /// The forces on a part by name, in newtons, where the model can tell them apart.
    pub fn forces(&self, part: usize) -> Vec<(&'static str, f64)> {
        self.parts().map_or_else(Vec::new, |parts| {
            parts.forces(part, self.time(), &self.state)
        })
    }

    /// The forces of its constraints and contacts, each with the part that it acts on.
    pub fn reactions(&self) -> Vec<(usize, Point)> {
        self.parts()
            .map_or_else(Vec::new, |parts| parts.reactions(self.time(), &self.state))
    }

    /// Whether a dragged part is moved by [`pull`](Self::pull) while time runs, and not by
    /// [`pose`](Self::pose).
    pub fn is_pulled(&self) -> bool {
        self.scene.model.extensions().particles.is_some()
    }

    /// Pulls a part toward a point from now on, or lets go.
    pub fn pull(&mut self, grab: Option<(usize, Point)>) {
        let is_new = std::mem::replace(&mut self.grab, grab) != grab;
        if let Some(stepper) = self.driver.stepper_mut().as_pullable().filter(|_| is_new) {
            stepper.pull(grab);
            self.audit.note_change();
            // An adaptive step may reach far beyond the present.
            if self.scene.method().is_adaptive() && !self.is_stopped() && self.fired().is_empty() {
                self.restart();
            }
        }
    }

    /// The keys, with their values, that would start its scene as it is, to so many digits.
    pub(crate) fn start_keys(&self, digits: usize) -> Vec<(String, String)> {
        let (t, start) = (self.time(), self.scene.start_time());
        let pose = self.scene.model.extensions().pose.into_iter();
        let keys = pose.flat_map(|model| model.start_keys(t, &self.state, start));
        keys.map(|(key, value)| (format!("model.{key}"), value.spell(digits)))
            .collect()
    }

    /// Whether [`strike`](Self::strike) does anything, as it does to a membrane.
    pub fn can_be_struck(&self) -> bool {
        self.scene.model.extensions().struck.is_some()
    }

    /// Gives a part a blow, of a strength that suits its picture.
    pub fn strike(&mut self, part: usize) {
        let model = self.scene.model.clone();
        if let Some(struck) = model.extensions().struck {
            self.edit(|state| struck.strike(part, state));
        }
    }

    /// Holds the model at rest, with a part as near to `target` as it will go.
    ///
    /// # Panics
    ///
    /// If it has no such part.
    pub fn pose(&mut self, part: usize, target: Point) {
        let (model, t) = (self.scene.model.clone(), self.time());
        self.edit(|state| {
            model
                .extensions()
                .pose
                .into_iter()
                .for_each(|model| model.pose(part, target, t, state))
        });
    }
}
