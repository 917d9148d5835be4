//! How a network looks.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use super::obstacle::Solid;
use super::{Network, StateView};
use crate::picture::{Bounds, Handle, Look, Picture, Role, Surface};

/// Links beyond this many are thinned out.
const MOST_RODS: usize = 100_000;
const CHECKS_ACROSS: f64 = 8.0;

impl Network {
    pub(super) fn draw_parts(&self, state: StateView, picture: &mut Picture) {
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
                    Look::Usual => Role::Link,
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
            if let Solid::Sphere { center, radius } = obstacle.solid {
                // A little small, since the flat triangles between particles dip toward it.
                picture.surfaces.push(ball(
                    center,
                    radius - (usual * usual / radius / 3.0).min(0.1 * radius),
                ));
                picture.handles.push(Handle {
                    part: self.count() + index,
                    at: center.into(),
                    radius,
                });
            }
        }
    }

    /// The checks lie across the two longest sides of the starting box.
    fn surface(&self, state: StateView) -> Surface {
        let [low, high] = self.starting_box();
        let (thinnest, scale) = ((high - low).min_position(), CHECKS_ACROSS / self.extent());
        let pattern = |at: &DVec3| [1, 2].map(|k| ((at - low)[(thinnest + k) % 3] * scale) as f32);
        let triangles = self.whole_triangles(state).collect();
        Surface {
            points: state.x.to_vec(),
            pattern: self.rest.iter().map(pattern).collect(),
            triangles,
            role: Role::Body,
        }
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
                // It can hang as far below its pins as it reaches from them.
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
        for obstacle in &self.obstacles {
            match obstacle.solid {
                Solid::Floor { height } => floor = floor.max(height),
                Solid::Sphere { center, radius } => {
                    (low, high) = (low.min(center - radius), high.max(center + radius))
                }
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

fn ball(center: DVec3, radius: f64) -> Surface {
    const AROUND: u32 = 48;
    const DOWN: u32 = 24;
    let point = |k: u32| {
        let ((sin, cos), (girth, height)) = (
            (TAU * f64::from(k % AROUND) / f64::from(AROUND)).sin_cos(),
            (PI * f64::from(k / AROUND) / f64::from(DOWN)).sin_cos(),
        );
        (center + radius * DVec3::new(girth * cos, height, girth * sin)).into()
    };
    let triangles = (0..AROUND * DOWN).flat_map(|k| {
        let next = k - k % AROUND + (k + 1) % AROUND;
        [[k, next, k + AROUND], [next, next + AROUND, k + AROUND]]
    });
    Surface {
        points: (0..AROUND * (DOWN + 1)).map(point).collect(),
        pattern: Vec::new(),
        triangles: triangles.collect(),
        role: Role::Support,
    }
}
