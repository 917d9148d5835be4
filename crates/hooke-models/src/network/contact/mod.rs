//! All that a network can touch, after a step under any scheme.
//!
//! A scheme keeps its particles out of the convex solids, by `Placed::repel`. Then `triangles`
//! keeps the vertices, edges and triangles apart, along the whole step.

mod bounds;
mod candidates;
mod cone;
mod crossings;
mod forecast;
mod geometry;
mod pair;
mod placed;
mod push;
mod search;
mod tree;
mod triangles;
mod zones;

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::ErrorKind;
use hooke_ode::engine::StepperState;
use hooke_simd::{Scalar, dispatch};

pub use self::geometry::Geometry;
pub use self::placed::Placed;
pub use self::search::TOO_CROWDED;
use self::triangles::TriangleContact;
use super::obstacle::Convex;
use super::{Network, Triple, add_to};

pub struct Contacts {
    network: Arc<Network>,
    /// The obstacles, in the present step.
    pub solids: Vec<Placed>,
    triangles: Option<TriangleContact>,
    /// The present step's start and end, and its length without their rounding.
    times: [f64; 2],
    h: f64,
}

/// How many particles belong to parts that pass through the cloth, and into a solid.
#[derive(Default)]
pub struct Crossings {
    pub of_itself: usize,
    pub of_solids: usize,
}

impl Network {
    pub(super) fn geometry(&self) -> &Arc<Geometry> {
        (self.derived.geometry).get_or_init(|| Arc::new(Geometry::new(self)))
    }

    pub fn crossings(self: &Arc<Self>, t: f64, state: &[f64], touches_itself: bool) -> Crossings {
        let (state, mut contact) = (
            self.parts(state),
            TriangleContact::new(self.clone(), touches_itself),
        );
        contact.reset(t, state.x);
        let marks = contact.crossings(t, state.broken);
        let count = |mark: u8| marks.iter().filter(|&own| own & mark != 0).count();
        Crossings {
            of_itself: count(crossings::ITSELF),
            of_solids: count(crossings::A_SOLID),
        }
    }
}

impl Contacts {
    pub fn new(network: Arc<Network>, touches_itself: bool) -> Self {
        let has_corners = (network.obstacles.iter()).any(|own| own.convex() != Some(Convex::Floor));
        Self {
            triangles: (touches_itself || has_corners)
                .then(|| TriangleContact::new(network.clone(), touches_itself)),
            network,
            solids: Vec::new(),
            times: [0.0; 2],
            h: f64::NAN,
        }
    }

    /// Whether each step needs more than to keep the particles out of solids that stand still.
    pub fn needs_each_step(&self) -> bool {
        self.triangles.is_some() || self.network.has_moving_obstacles()
    }

    pub fn reset(&mut self, t: f64, state: &[f64]) {
        if let Some(triangles) = &mut self.triangles {
            triangles.reset(t, self.network.parts(state).x);
        }
    }

    pub fn save(&self) -> StepperState {
        StepperState::new(self.triangles.as_ref().map(TriangleContact::save))
    }

    /// It has just been reset to the state at which this was saved.
    pub fn restore(&mut self, saved: &StepperState) {
        if let (Some(triangles), Some(saved)) = (&mut self.triangles, saved.get()) {
            triangles.restore(saved);
        }
    }

    /// Places the obstacles for a step.
    pub fn begin(&mut self, times: [f64; 2], h: f64) {
        if self.h != h || self.network.has_moving_obstacles() {
            let place = |obstacle| Placed::new(&self.network, obstacle, times, h);
            self.solids.clear();
            self.solids.extend(self.network.obstacles.iter().map(place));
        }
        (self.times, self.h) = (times, h);
    }

    /// Keeps the triangles apart. `write` gives the particles' places at the step's end.
    pub fn resolve(
        &mut self,
        broken: &[f64],
        write: impl FnOnce(&mut [DVec3]),
    ) -> Result<(), ErrorKind> {
        let Some(triangles) = &mut self.triangles else {
            return Ok(());
        };
        write(triangles.begin(self.times, broken));
        triangles.resolve(
            &self.solids,
            [self.times[1], self.h.abs() / self.network.travel_step()],
            broken,
        )
    }

    /// Each particle that `resolve` has moved, its new place, and its whole move.
    pub fn pushed(&self) -> impl Iterator<Item = (usize, DVec3, DVec3)> {
        let pushed = self.triangles.iter().flat_map(TriangleContact::pushed);
        pushed.map(|(own, place)| (own.particle, place, own.free_move + own.change))
    }

    /// Keeps the particles out of the convex solids, and changes their moves in the step.
    pub fn repel(&self, x: &mut [Triple], moves: &mut [Triple]) {
        dispatch!(hooke_simd::level(), |simd| {
            for solid in &self.solids {
                for (particle, (x, step)) in x.iter_mut().zip(&mut *moves).enumerate() {
                    let freedom = f64::from(self.network.is_free(particle));
                    [*x, *step] = solid.repel(Scalar(simd), freedom, [*x, *step]);
                }
            }
        });
    }

    /// As `resolve`, for a scheme that keeps the state as it is.
    pub fn push_apart(&mut self, x: &mut [Triple], broken: &[f64]) -> Result<(), ErrorKind> {
        self.resolve(broken, |places| {
            places
                .iter_mut()
                .zip(&*x)
                .for_each(|(out, &x)| *out = x.into())
        })?;
        self.pushed()
            .for_each(|(particle, place, _)| x[particle] = place.into());
        Ok(())
    }

    /// Gives velocities, times the step, what `resolve` has added to the moves. Then it takes away
    /// what still leads into the touching triangles.
    pub fn stop(&self, moves: &mut [Triple]) {
        if let Some(triangles) = &self.triangles {
            triangles
                .pushed()
                .for_each(|(own, _)| add_to(&mut moves[own.particle], own.change));
            triangles.stop(&self.solids, moves);
        }
    }
}
