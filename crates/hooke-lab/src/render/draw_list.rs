//! Turning pictures and trails into what the graphics card draws.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Mat3, Mat4, Vec3};
use hooke::internal::round_step;
use hooke::picture::{Picture, Point, Role, Surface};

use crate::camera::{Camera, Eye};
use crate::session::{Experiment, Member, Trail};
use crate::theme::{Color, Palette};

/// A shape this many distances away is on its way to infinity, and is drawn no farther.
const FARTHEST: f64 = 30.0;
/// Surfaces shadow each other within so many distances of what is looked at, in a map of so many
/// texels across.
const SHADOWED: f32 = 0.7;
pub const SHADOW_MAP: u32 = 1024;
/// Above this many members, they are drawn slimmer and cast no shadows.
const MANY_MEMBERS: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Capsule {
    start: [f32; 4],
    end: [f32; 4],
    color: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    at: [f32; 3],
    normal: [f32; 3],
    pattern: [f32; 2],
    color: [u8; 4],
}

/// One frame of one scene. See `View` in the shader for `view`.
#[derive(Default)]
pub struct DrawList {
    pub(super) view: [[f32; 4]; 7],
    /// The rest of `View`.
    pub(super) light: [[f32; 4]; 5],
    pub(super) shadows: Vec<Capsule>,
    pub(super) solids: Vec<Capsule>,
    pub(super) ribbons: Vec<Capsule>,
    pub(super) corners: Vec<Corner>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// The strain that the fullest colour stands for, if strains are shown.
    pub full_strain: f32,
    /// Between the lines on the ground, in metres.
    pub grid_spacing: f64,
}

pub struct DrawListBuilder<'a> {
    pub camera: &'a Camera,
    pub eye: Eye,
    pub palette: Palette,
    pub body: Color,
    pub experiment: &'a Experiment,
}

pub struct DrawnMember<'a> {
    pub picture: &'a Picture,
    /// Whose trail it has.
    pub member: Option<&'a Member>,
    /// In place of the usual colours of its bodies and links.
    pub tint: Option<Color>,
    pub opacity: f64,
}

/// A round number near three times the root mean square of the strains.
fn full_strain(drawn: &[DrawnMember]) -> f32 {
    let rods = drawn
        .iter()
        .flat_map(|drawn_member| &drawn_member.picture.rods);
    let squares = rods.filter_map(|rod| {
        if let Role::Strain(strain) = rod.role {
            Some(f64::from(strain).powi(2))
        } else {
            None
        }
    });
    let (count, sum) = squares.fold((0.0, 0.0), |(count, sum), square| {
        (count + 1.0, sum + square)
    });
    round_step((3.0 * (sum / f64::max(count, 1.0)).sqrt()).clamp(0.01, 1.0)) as f32
}

impl DrawListBuilder<'_> {
    pub fn compose(&self, drawn: &[DrawnMember], list: &mut DrawList) {
        for list in [&mut list.shadows, &mut list.solids, &mut list.ribbons] {
            list.clear();
        }
        list.corners.clear();
        list.triangles.clear();
        list.full_strain = full_strain(drawn);
        let full_strain = list.full_strain;
        self.set_view(list);
        let count = drawn.len();
        let slimming = if count > MANY_MEMBERS {
            (MANY_MEMBERS as f64 / count as f64).powf(0.2)
        } else {
            1.0
        };
        for (
            index,
            &DrawnMember {
                picture,
                member,
                tint,
                opacity,
            },
        ) in drawn.iter().enumerate()
        {
            let style = |role| match role {
                Role::Body => Some((tint.unwrap_or(self.body), slimming, opacity)),
                Role::Link => Some((tint.unwrap_or(self.palette.link), slimming, opacity)),
                Role::Support => (index == 0).then_some((self.palette.support, 1.0, 1.0)),
                Role::Family(family) => {
                    Some((self.palette.bodies[usize::from(family)], 1.0, opacity))
                }
                Role::Strain(strain) => {
                    Some((self.palette.strain(strain / full_strain), 1.0, opacity))
                }
                Role::Actuator => Some((self.palette.actuator, slimming, opacity)),
            };
            let rods = picture
                .rods
                .iter()
                .map(|rod| (rod.ends, rod.radius, rod.role));
            for (ends, radius, role) in rods.chain(
                picture
                    .spheres
                    .iter()
                    .filter(|ball| ball.radius > 0.0)
                    .map(|ball| ([ball.center; 2], ball.radius, ball.role)),
            ) {
                list.solids
                    .extend(style(role).map(|(color, scale, opacity)| {
                        self.capsule(ends, scale * radius, color, opacity)
                    }));
            }
            for surface in &picture.surfaces {
                style(surface.role)
                    .into_iter()
                    .for_each(|(color, ..)| self.add_surface(surface, color, list));
            }
            if count <= MANY_MEMBERS && member.is_some() {
                list.shadows.extend(
                    picture
                        .spheres
                        .iter()
                        .filter(|ball| ball.role == Role::Body)
                        .map(|ball| self.shadow(ball.center, ball.radius)),
                );
            }
            member.into_iter().for_each(|member| {
                self.add_trail(member, tint.unwrap_or(self.body), slimming, list)
            });
        }
        for earlier in &self.experiment.earlier {
            self.add_earlier_trail(&earlier.trail, list);
        }
        self.set_light(list);
        // Smooth edges blend with what is behind them, so that must be drawn first.
        let nearness =
            |capsule: &Capsule| 2.0 * capsule.start[3] - capsule.start[2] - capsule.end[2];
        if count <= MANY_MEMBERS {
            list.solids
                .sort_by(|a, b| nearness(a).total_cmp(&nearness(b)));
        }
    }

    fn set_view(&self, list: &mut DrawList) {
        let Eye {
            position,
            rotation,
            distance,
            focal_length,
            size,
        } = self.eye;
        let span = self.camera.expected_size();
        list.grid_spacing = round_step(span / 5.0);
        let origin = (self.camera.center() / list.grid_spacing).round() * list.grid_spacing;
        let over = (position - origin.with_y(self.camera.ground())) / distance;
        let color = |color: Color, extra: f64| {
            DVec3::from(color.map(|part| f64::from(part) / 255.0)).extend(extra)
        };
        list.view = [
            size.extend(focal_length).extend(0.0),
            rotation.x_axis.extend(over.x),
            rotation.y_axis.extend(over.y),
            rotation.z_axis.extend(over.z),
            color(self.palette.sky, 0.0),
            color(self.palette.ground, 1.5 * span / distance),
            color(self.palette.grid, list.grid_spacing / distance),
        ]
        .map(|row| row.as_vec4().to_array());
    }

    /// The light comes from over the viewer's left shoulder, however the view is turned. Its map
    /// covers the surfaces, as far as they are near what is looked at.
    fn set_light(&self, list: &mut DrawList) {
        let up = self.eye.rotation.y_axis.as_vec3();
        let sun = (1.3 * up + Vec3::NEG_X * 0.6 + up.cross(Vec3::X) * 0.8).normalize();
        let (across, along) = sun.any_orthonormal_pair();
        let turn = Mat3::from_cols(across, along, -sun).transpose();
        let (middle, reach) = (
            turn * Vec3::Z,
            Vec3::new(SHADOWED, SHADOWED, FARTHEST as f32),
        );
        let [low, high] = (list.corners.iter()).fold([Vec3::MAX, Vec3::MIN], |[low, high], own| {
            let at = (turn * Vec3::from(own.at)).clamp(middle - reach, middle + reach);
            [low.min(at), high.max(at)]
        });
        let size = 1.05 * (high - low).max(Vec3::splat(1e-3));
        let width = size.x.max(size.y);
        let to_light = Mat4::from_translation(Vec3::Z / 2.0)
            * Mat4::from_scale(Vec3::new(
                2.0 / width,
                2.0 / width,
                1.0 / (size.z + width / 10.0),
            ))
            * Mat4::from_translation(-low.midpoint(high))
            * Mat4::from_mat3(turn);
        list.light[..4].copy_from_slice(&to_light.to_cols_array_2d());
        list.light[4] = sun.extend(width / SHADOW_MAP as f32).into();
    }

    fn capsule(&self, ends: [Point; 2], radius: f64, [r, g, b]: Color, opacity: f64) -> Capsule {
        let [start, end] = ends.map(|end| {
            self.in_view(end)
                .extend(radius / self.eye.distance)
                .as_vec4()
                .to_array()
        });
        Capsule {
            start,
            end,
            color: [r, g, b, (255.0 * opacity) as u8],
        }
    }

    /// A corner's normal is the sum of its triangles', each weighted by its area.
    fn add_surface(&self, surface: &Surface, usual: Color, list: &mut DrawList) {
        let first = list.corners.len();
        let contrast = if surface.pattern.is_empty() { 0 } else { 255 };
        list.corners
            .extend(surface.points.iter().enumerate().map(|(index, &point)| {
                let pattern = surface.pattern.get(index).copied().unwrap_or_default();
                let [r, g, b] = surface.colors.get(index).copied().unwrap_or(usual);
                Corner {
                    at: self.in_view(point).as_vec3().into(),
                    normal: [0.0; 3],
                    pattern,
                    color: [r, g, b, contrast],
                }
            }));
        let corners = &mut list.corners[first..];
        for triangle in &surface.triangles {
            let [a, b, c] = triangle.map(|corner| Vec3::from(corners[corner as usize].at));
            for corner in triangle.map(|corner| corner as usize) {
                corners[corner].normal =
                    (Vec3::from(corners[corner].normal) + (b - a).cross(c - a)).into();
            }
        }
        corners.iter_mut().for_each(|corner| {
            corner.normal = Vec3::from(corner.normal).normalize_or_zero().into()
        });
        list.triangles.extend(
            surface
                .triangles
                .iter()
                .map(|triangle| triangle.map(|corner| corner + first as u32)),
        );
    }

    fn in_view(&self, point: Point) -> DVec3 {
        (self.eye.to_own_space(point.into()) / self.eye.distance).clamp_length_max(FARTHEST)
    }

    /// It spreads and pales as its body rises.
    fn shadow(&self, [x, y, z]: Point, radius: f64) -> Capsule {
        let spread = 1.5 * radius + 0.06 * (y - self.camera.ground()).max(0.0);
        self.capsule(
            [[x, self.camera.ground(), z]; 2],
            spread,
            [0; 3],
            0.6 * radius / spread,
        )
    }

    fn add_earlier_trail(&self, trail: &Trail, list: &mut DrawList) {
        let frame = self.experiment.frame.unwrap_or_default();
        for ((_, older), (_, newer)) in trail.points.iter().zip(trail.points.iter().skip(1)) {
            for (&from, &to) in older.iter().zip(newer) {
                let ends = [from, to].map(|end| frame.stretched(end));
                if ends.as_flattened().iter().all(|x| x.is_finite()) {
                    let width = self.eye.distance / 1500.0;
                    list.ribbons
                        .push(self.capsule(ends, width, self.palette.support, 0.8));
                }
            }
        }
    }

    fn add_trail(&self, member: &Member, color: Color, slimming: f64, list: &mut DrawList) {
        let (lifetime, frame) = (
            self.experiment.trail_lifetime(),
            self.experiment.frame.unwrap_or_default(),
        );
        let (now, width) = (
            member.simulation.time(),
            slimming * self.eye.distance / 1500.0,
        );
        let tracers = if lifetime > 0.0 {
            member.simulation.tracers()
        } else {
            Vec::new()
        };
        let fades_after = member.trail.fades_after(now, lifetime);
        for (index, mut newer) in tracers.into_iter().enumerate() {
            for (then, older) in member
                .trail
                .points
                .iter()
                .rev()
                .filter_map(|(then, all)| Some((then, *all.get(index)?)))
            {
                let freshness = (1.0 - (now - then).abs() / fades_after).max(0.0);
                let ends =
                    [older, std::mem::replace(&mut newer, older)].map(|end| frame.stretched(end));
                if ends.as_flattened().iter().all(|x| x.is_finite()) {
                    list.ribbons.push(self.capsule(
                        ends,
                        width * (0.8 + 1.2 * freshness),
                        color,
                        0.9 * freshness,
                    ));
                }
            }
        }
    }
}
