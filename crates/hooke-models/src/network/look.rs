//! How a network looks.

use glam::{DAffine3, DQuat, DVec3, Vec3Swizzles};

use super::obstacle::{Convex, Obstacle, Solid};
use super::{Network, Sheet, StateView};
use crate::picture::{self, Bounds, Handle, Look, Picture, Role, Shape, Surface};

/// Links beyond this many are thinned out.
const MOST_RODS: usize = 100_000;
const CHECKS_ACROSS: f32 = 8.0;
/// The view holds what lies within so many of its sizes, and where scripts lead in so long.
const FARTHEST_SHOWN: f64 = 6.0;
const SECONDS_SHOWN: f64 = 5.0;

impl Network {
    pub(super) fn draw_parts(&self, t: f64, state: StateView, picture: &mut Picture) {
        let (extent, is_cloth) = (self.extent(), !self.triangles.is_empty());
        let usual = if is_cloth {
            extent / (self.count() as f64).sqrt()
        } else {
            self.usual_link()
        };
        let bead = (0.3 * usual).min(0.04 * extent);
        for (part, &at) in state
            .x
            .iter()
            .enumerate()
            .filter(|(part, _)| self.masses[*part] > 0.0)
        {
            picture.handles.push(Handle {
                part,
                at,
                radius: 0.0,
            });
            if self.pinned[part] {
                picture.sphere(
                    at,
                    if is_cloth { 0.013 * extent } else { 1.2 * bead },
                    Role::Actuator,
                );
            } else if !is_cloth {
                picture.sphere(at, bead, Role::Body);
            }
        }
        if is_cloth && picture.look == Look::Usual {
            picture.surfaces.push(self.surface(state));
        } else {
            let thickness = if is_cloth { 0.05 * usual } else { 0.22 * bead };
            for link in self
                .whole_links(state)
                .step_by(self.links.len() / MOST_RODS + 1)
            {
                let role = match picture.look {
                    Look::Usual | Look::Stress => Role::Link,
                    Look::Families => Role::Family(link.family as u8),
                    Look::Strain => Role::Strain(
                        (link.span(state.x).length() / link.rest.max(1e-30) - 1.0) as f32,
                    ),
                };
                let [from, to] = link.ends.map(|end| state.x[end as usize]);
                // The structural links stand out from the rest.
                picture.rod(
                    from,
                    to,
                    if link.family == super::LinkFamily::Structural {
                        thickness
                    } else {
                        thickness / 2.0
                    },
                    role,
                );
            }
        }
        for (index, obstacle) in self.obstacles.iter().enumerate() {
            draw_obstacle(obstacle, obstacle.pose(t), extent, picture);
            picture.handles.extend(obstacle.can_be_dragged().then(|| {
                let [low, high] = obstacle.solid.mesh().bounds;
                Handle {
                    part: self.count() + index,
                    at: obstacle.center.into(),
                    radius: obstacle.solid.radius() + (high - low).min_element() / 2.0,
                }
            }));
        }
    }

    /// The place of a particle across the two longest sides of the starting box, as a share of the
    /// longer.
    fn flattening(&self) -> impl Fn(&DVec3) -> [f32; 2] {
        let [low, high] = self.starting_box();
        let (thinnest, scale) = ((high - low).min_position(), 1.0 / self.extent());
        move |at| [1, 2].map(|k| ((at - low)[(thinnest + k) % 3] * scale) as f32)
    }

    fn surface(&self, state: StateView) -> Surface {
        let flattened = self.rest.iter().map(self.flattening());
        Surface {
            colors: Vec::new(),
            points: state.x.to_vec(),
            pattern: flattened
                .map(|own| own.map(|x| CHECKS_ACROSS * x))
                .collect(),
            triangles: self.whole_triangles(state).collect(),
            role: Role::Body,
        }
    }

    /// A grid fills its texture, with its first row at the top.
    pub(super) fn shape(&self, state: StateView) -> Shape {
        let flatten = self.flattening();
        let at = |particle: usize| match self.sheet {
            Some(Sheet { columns, rows, .. }) => [
                (particle % columns) as f32 / (columns - 1) as f32,
                1.0 - (particle / columns) as f32 / (rows - 1) as f32,
            ],
            None => flatten(&self.rest[particle]),
        };
        let texture = |index: usize| {
            let made = || self.triangles[index].map(|corner| at(corner as usize));
            self.texture.get(index).copied().unwrap_or_else(made)
        };
        let links = self.whole_links(state).filter(|_| !self.is_cloth());
        Shape {
            points: state.x.to_vec(),
            triangles: self.whole_triangles(state).collect(),
            texture: self.whole_places(state).map(texture).collect(),
            lines: links.map(|link| link.ends).collect(),
        }
    }

    pub(super) fn obstacle_shapes(&self) -> Vec<Shape> {
        let shape = |obstacle: &Obstacle| {
            let (mut picture, mut shape) = (Picture::default(), Shape::default());
            draw_obstacle(obstacle, DAffine3::IDENTITY, self.extent(), &mut picture);
            for surface in picture.surfaces {
                let first = shape.points.len() as u32;
                (shape.triangles)
                    .extend(surface.triangles.iter().map(|own| own.map(|k| first + k)));
                shape.points.extend(surface.points);
            }
            shape
        };
        self.obstacles.iter().map(shape).collect()
    }

    pub(super) fn expected_bounds(&self) -> Bounds {
        let ([mut low, mut high], extent) = (self.starting_box(), self.extent());
        let pins = || {
            self.rest
                .iter()
                .zip(&self.pinned)
                .filter_map(|(&at, &is_pinned)| is_pinned.then_some(at))
        };
        match pins().reduce(DVec3::min).zip(pins().reduce(DVec3::max)) {
            Some((first, last)) if self.gravity > 0.0 => {
                // It can hang as far below its highest pins as it reaches from them.
                let first = first.with_y(last.y);
                let reach = self
                    .rest
                    .iter()
                    .map(|&at| at.distance(at.clamp(first, last)))
                    .fold(0.0, f64::max);
                low.y = low
                    .y
                    .min(first.y - if self.wind.is_some() { 0.7 } else { 1.2 } * reach);
            }
            _ if self.obstacles.is_empty() => low.y -= extent,
            _ => {}
        }
        let mut floor = f64::NEG_INFINITY;
        let mut include = |at: DVec3, radius: f64| {
            // A script may run away, or have no value.
            if at.distance(self.rest[0]) < FARTHEST_SHOWN * extent {
                (low, high) = (low.min(at - radius), high.max(at + radius));
            }
        };
        for t in (0..=32).map(|k| self.start_time + f64::from(k) / 32.0 * SECONDS_SHOWN) {
            self.scripted(t).for_each(|(_, at)| include(at, 0.0));
        }
        for obstacle in &self.obstacles {
            let (pose, corners) = (obstacle.pose(self.start_time), obstacle.solid.mesh().bounds);
            match obstacle.convex() {
                Some(Convex::Floor) if obstacle.moves() => {
                    include(pose.translation.with_xz(self.rest[0].xz()), 0.0)
                }
                Some(Convex::Floor) => floor = floor.max(obstacle.center.y),
                _ => (0..8).for_each(|bits: usize| {
                    let corner = [0, 1, 2].map(|axis| corners[bits >> axis & 1][axis]);
                    include(
                        pose.transform_point3(corner.into()),
                        obstacle.solid.radius(),
                    );
                }),
            }
        }
        let margin = DVec3::splat(0.06 * extent);
        let (low, high) = (low - margin, high + margin);
        let ground = if floor.is_finite() { floor } else { low.y };
        Bounds {
            low: low.with_y(ground).into(),
            high: high.with_y(high.y.max(ground + 0.3 * extent)).into(),
            is_solid_below: floor.is_finite(),
        }
    }
}

/// One that turns has checks. A floor that stands still is the viewer's own ground.
fn draw_obstacle(obstacle: &Obstacle, pose: DAffine3, extent: f64, picture: &mut Picture) {
    let has_checks = obstacle.spin.is_some();
    let mut add = |solid, middle: DVec3, half: DVec3, turn: DQuat| {
        let placing = pose * DAffine3::from_scale_rotation_translation(half, turn, middle);
        picture.solid(
            solid,
            placing,
            has_checks || obstacle.convex() == Some(Convex::Floor),
            Role::Support,
        );
    };
    match obstacle.solid {
        Solid::Convex(Convex::Floor) if obstacle.moves() => {
            let half = extent * DVec3::new(2.0, 0.01, 2.0);
            add(
                picture::Solid::Box,
                DVec3::NEG_Y * half,
                half,
                DQuat::IDENTITY,
            );
        }
        Solid::Convex(Convex::Floor) => {}
        Solid::Convex(Convex::Box { half }) => {
            add(picture::Solid::Box, DVec3::ZERO, half, DQuat::IDENTITY)
        }
        Solid::Convex(Convex::Round { half, radius }) => {
            let axis = obstacle.spin.as_ref().map_or(DVec3::Y, |own| own.1);
            let turn = DQuat::from_rotation_arc(DVec3::Z, half.normalize_or(axis));
            add(picture::Solid::Ball, half, DVec3::splat(radius), turn);
            if half != DVec3::ZERO {
                add(picture::Solid::Ball, -half, DVec3::splat(radius), turn);
                add(
                    picture::Solid::Cylinder,
                    DVec3::ZERO,
                    DVec3::new(radius, radius, half.length()),
                    turn,
                );
            }
        }
        Solid::Mesh(ref mesh) => {
            let (points, triangles) = mesh.creased();
            let place = |&own: &u32| pose.transform_point3(mesh.points[own as usize]).into();
            picture.surfaces.push(Surface {
                colors: Vec::new(),
                points: points.iter().map(place).collect(),
                pattern: Vec::new(),
                triangles: triangles.clone(),
                role: Role::Support,
            });
        }
    }
}
