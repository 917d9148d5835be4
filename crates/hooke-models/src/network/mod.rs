//! Particles in three dimensions, joined by links: what cloth and springs are made of.
//!
//! The state is the positions and the velocities, and then, if links can tear, a 1 for each broken
//! link.

// Indexed loops over small fixed arrays are what unrolls into registers.
#![allow(clippy::needless_range_loop)]

mod contact;
mod flight;
mod forces;
mod grab;
mod groups;
mod implicit;
pub mod keys;
mod look;
mod mesh;
mod model;
mod obj;
mod obstacle;
mod order;
mod projection;
mod rigid;
mod rigid_contact;
mod scales;
mod scheme;
mod script;
mod sheet;
mod smooth;
mod stepping;
mod tethers;
mod triple;
mod wind;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use hooke_ode::Method;
pub use mesh::Mesh;
use obstacle::Obstacle;
pub use sheet::{LINK_PATTERNS, Sheet};
pub use wind::Wind;

pub use self::model::{MOST_FOR_IMPLICIT, NetworkModel, SELF_COLLISION_NEEDS};
use crate::extensions::MeshFile;
use crate::picture::Bounds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkFamily {
    Structural,
    Shear,
    Bend,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub ends: [u32; 2],
    pub family: LinkFamily,
    pub rest: f64,
    pub stiffness: f64,
    pub damping: f64,
}

#[derive(Clone, Default)]
pub struct Network {
    /// Where the particles start.
    pub rest: Vec<DVec3>,
    /// Empty if all start at rest.
    pub velocities: Vec<DVec3>,
    pub masses: Vec<f64>,
    pub pinned: Vec<bool>,
    pub links: Vec<Link>,
    pub triangles: Vec<[u32; 3]>,
    /// A mesh's own coordinates at each triangle's corners, if it has them.
    pub texture: Vec<[[f32; 2]; 3]>,
    /// A mesh's repeated vertices, each with its original. A copy has no mass and no links, and
    /// only follows.
    pub twins: Vec<(u32, u32)>,
    /// Set if the particles and links form a regular grid.
    pub sheet: Option<Sheet>,
    pub files: Vec<MeshFile>,
    pub start_time: f64,
    pub moves: Vec<script::Move>,
    pub gravity: f64,
    pub damping: f64,
    pub wind: Option<Wind>,
    pub obstacles: Vec<Obstacle>,
    pub thickness: f64,
    /// None leaves it to the method.
    pub self_collision: Option<bool>,
    pub self_friction: f64,
    pub has_tethers: bool,
    pub tear: Option<f64>,
    pub derived: Derived,
}

/// What takes a pass over a whole network, and is found when first needed, once the network is
/// complete.
#[derive(Clone, Default)]
pub struct Derived {
    /// The links along each triangle's sides.
    sides: OnceLock<Vec<[Option<u32>; 3]>>,
    tethers: OnceLock<tethers::Tethers>,
    order: OnceLock<Arc<order::Order>>,
    geometry: OnceLock<Arc<contact::Geometry>>,
    usual_link: OnceLock<f64>,
    travel_step: OnceLock<f64>,
    timescales: OnceLock<crate::Timescales>,
    has_pins: OnceLock<bool>,
    has_rigid_links: OnceLock<bool>,
    rigid_links: OnceLock<Option<Arc<rigid::RigidLinks>>>,
    has_damped_links: OnceLock<bool>,
    bounds: OnceLock<Bounds>,
}

type Triple = [f64; 3];

/// A state, by its parts.
#[derive(Clone, Copy)]
struct StateView<'a> {
    x: &'a [Triple],
    v: &'a [Triple],
    broken: &'a [f64],
}

impl<'a> StateView<'a> {
    /// Only to tell which links are whole.
    fn of_links(broken: &'a [f64]) -> Self {
        Self {
            x: &[],
            v: &[],
            broken,
        }
    }

    /// While a link breaks, between two steps, it counts as whole.
    #[inline(always)]
    fn is_whole(&self, link: usize) -> bool {
        self.broken.get(link).is_none_or(|&mark| mark < 1.0)
    }
}

impl Link {
    /// From its second end to its first.
    #[inline(always)]
    fn span(&self, points: &[Triple]) -> DVec3 {
        DVec3::from(points[self.ends[0] as usize]) - DVec3::from(points[self.ends[1] as usize])
    }
}

#[inline(always)]
fn add_to(triple: &mut Triple, change: DVec3) {
    *triple = (DVec3::from(*triple) + change).into();
}

/// What is left of a motion after an implicit step of damping, given the damping's rate times the
/// step. A step backward in time undoes one forward.
#[inline(always)]
fn decay(damping: f64) -> f64 {
    if damping >= 0.0 {
        1.0 / (1.0 + damping)
    } else {
        1.0 - damping
    }
}

impl Network {
    fn count(&self) -> usize {
        self.rest.len()
    }

    fn parts<'a>(&self, state: &'a [f64]) -> StateView<'a> {
        let (motion, broken) = state.split_at(6 * self.count());
        let (x, v) = motion.as_chunks().0.split_at(self.count());
        StateView { x, v, broken }
    }

    fn parts_mut<'a>(
        &self,
        state: &'a mut [f64],
    ) -> (&'a mut [Triple], &'a mut [Triple], &'a mut [f64]) {
        let (motion, broken) = state.split_at_mut(6 * self.count());
        let (x, v) = motion.as_chunks_mut().0.split_at_mut(self.count());
        (x, v, broken)
    }

    fn is_cloth(&self) -> bool {
        !self.triangles.is_empty()
    }

    /// Whether forces move a particle.
    #[inline(always)]
    fn is_free(&self, particle: usize) -> bool {
        !self.pinned[particle] && self.masses[particle] > 0.0
    }

    /// Zero for one that is not free.
    #[inline(always)]
    fn inverse_mass(&self, particle: usize) -> f64 {
        if self.is_free(particle) {
            1.0 / self.masses[particle]
        } else {
            0.0
        }
    }

    fn order(&self) -> &Arc<order::Order> {
        self.derived
            .order
            .get_or_init(|| Arc::new(order::Order::new(self, order::PARTICLES_FOR_THREADS)))
    }

    fn inverse_masses(&self) -> Vec<f64> {
        (0..self.count())
            .map(|particle| self.inverse_mass(particle))
            .collect()
    }

    fn whole_links(&self, state: StateView) -> impl Iterator<Item = &Link> {
        self.links
            .iter()
            .enumerate()
            .filter(move |(index, _)| state.is_whole(*index))
            .map(|(_, link)| link)
    }

    /// The places of the triangles none of whose sides is torn.
    fn whole_places(&self, state: StateView) -> impl Iterator<Item = usize> {
        let sides = (!state.broken.is_empty())
            .then(|| self.derived.sides.get_or_init(|| self.find_sides()));
        (0..self.triangles.len()).filter(move |&index| {
            let mut links = sides.iter().flat_map(|sides| sides[index].iter().flatten());
            links.all(|&link| state.is_whole(link as usize))
        })
    }

    fn whole_triangles(&self, state: StateView) -> impl Iterator<Item = [u32; 3]> {
        self.whole_places(state).map(|index| self.triangles[index])
    }

    fn find_sides(&self) -> Vec<[Option<u32>; 3]> {
        let unordered = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
        let links: HashMap<_, _> = self
            .links
            .iter()
            .map(|link| unordered(link.ends))
            .zip(0..)
            .collect();
        self.triangles
            .iter()
            .map(|&[a, b, c]| {
                [[a, b], [b, c], [c, a]].map(|side| links.get(&unordered(side)).copied())
            })
            .collect()
    }

    /// By how much a link can lengthen before it breaks.
    fn breaking_stretch(&self, link: &Link) -> f64 {
        let strain = self
            .tear
            .filter(|_| link.rest > 0.0 && link.stiffness.is_finite());
        strain.map_or(f64::INFINITY, |strain| strain * link.rest)
    }

    /// Breaks the links that are stretched too far, and returns whether there were any.
    fn break_links(&self, x: &[Triple], broken: &mut [f64]) -> bool {
        let mut has_torn = false;
        for (link, mark) in self.links.iter().zip(broken) {
            let longest = link.rest + self.breaking_stretch(link);
            if link.span(x).length_squared() > longest * longest && *mark < 1.0 {
                (*mark, has_torn) = (1.0, true);
            }
        }
        has_torn
    }

    /// Stills the pinned particles or puts them on their scripts, and brings each twin to its
    /// original.
    fn tidy(&self, t: f64, state: &mut [f64]) {
        let (x, v, _) = self.parts_mut(state);
        v.iter_mut()
            .zip(&self.pinned)
            .filter(|(_, is_pinned)| **is_pinned)
            .for_each(|(v, _)| *v = [0.0; 3]);
        self.follow_scripts(t, x, v);
        for &(copy, original) in &self.twins {
            (x[copy as usize], v[copy as usize]) = (x[original as usize], v[original as usize]);
        }
    }

    fn touches_itself(&self, method: Method) -> bool {
        self.self_collision.unwrap_or(method == Method::Xpbd)
    }

    /// Under every method.
    fn has_contact(&self) -> bool {
        !self.obstacles.is_empty() || self.self_collision == Some(true)
    }

    fn has_moving_obstacles(&self) -> bool {
        self.obstacles.iter().any(Obstacle::moves)
    }

    fn has_pins(&self) -> bool {
        *self
            .derived
            .has_pins
            .get_or_init(|| self.pinned.contains(&true))
    }

    fn has_rigid_links(&self) -> bool {
        *self
            .derived
            .has_rigid_links
            .get_or_init(|| self.links.iter().any(|link| link.stiffness.is_infinite()))
    }

    fn has_damped_links(&self) -> bool {
        *self
            .derived
            .has_damped_links
            .get_or_init(|| self.links.iter().any(|link| link.damping > 0.0))
    }

    /// The corners of the box that it starts in, without a mesh's loose vertices.
    fn starting_box(&self) -> [DVec3; 2] {
        let particles = self
            .rest
            .iter()
            .zip(&self.masses)
            .filter(|(_, mass)| **mass > 0.0);
        particles.fold([DVec3::MAX, DVec3::MIN], |[low, high], (&at, _)| {
            [low.min(at), high.max(at)]
        })
    }

    /// Its size at the start, or a metre if it has none.
    fn extent(&self) -> f64 {
        let [low, high] = self.starting_box();
        Some((high - low).max_element())
            .filter(|&extent| extent > 1e-30)
            .unwrap_or(1.0)
    }

    /// The median length of its structural links.
    fn usual_link(&self) -> f64 {
        *self.derived.usual_link.get_or_init(|| self.median_link())
    }

    fn median_link(&self) -> f64 {
        let structural = self
            .links
            .iter()
            .filter(|link| link.family == LinkFamily::Structural && link.rest > 0.0);
        let mut lengths: Vec<f64> = structural.map(|link| link.rest).collect();
        match lengths.len() {
            0 => self.extent() / (self.count() as f64).sqrt(),
            count => *lengths.select_nth_unstable_by(count / 2, f64::total_cmp).1,
        }
    }
}
