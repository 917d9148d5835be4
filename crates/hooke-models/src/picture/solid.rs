//! The surfaces of simple solids.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec3};

use super::{Picture, Point, Role, Surface};

/// Of a round solid: the triangles' columns and the checks around its axis, and a ball's rows.
const COLUMNS: u32 = 48;
const CHECKS: f64 = 8.0;
const ROWS: u32 = 24;

/// Each fills the cube from −1 to 1. A round one has z for its axis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Solid {
    Ball,
    Box,
    Cylinder,
    /// With its tip at z = −1.
    Cone,
}

impl Surface {
    /// Adds a sheet with edges of its own. `corner` gives a point and its place in the pattern, for
    /// shares of the way along its rows and its columns.
    fn add_sheet(
        &mut self,
        [rows, columns]: [u32; 2],
        corner: impl Fn(f64, f64) -> (Point, [f64; 2]),
    ) {
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |own| (row, own))) {
            let own = self.points.len() as u32;
            let (point, pattern) = corner(
                f64::from(row) / f64::from(rows),
                f64::from(column) / f64::from(columns),
            );
            self.points.push(point);
            self.pattern.push(pattern.map(|x| x as f32));
            if row < rows && column < columns {
                let next = own + columns + 1;
                (self.triangles).extend([[own, own + 1, next + 1], [own, next + 1, next]]);
            }
        }
    }

    /// `outline` gives the radius and the z along a line that is turned about z. The pattern passes
    /// through so many checks along it.
    fn add_turned(&mut self, rows: u32, checks: f64, outline: impl Fn(f64) -> [f64; 2]) {
        self.add_sheet([rows, COLUMNS], |along, around| {
            let ([radius, z], (sin, cos)) = (outline(along), (TAU * around).sin_cos());
            let pattern = [CHECKS * around, 0.5 + (checks - 1.0) * along];
            ([radius * cos, radius * sin, z], pattern)
        });
    }
}

impl Picture {
    /// Checks on it show how it turns.
    pub(crate) fn solid(&mut self, solid: Solid, placing: DAffine3, has_checks: bool, role: Role) {
        let mut surface = Surface::new(role);
        match solid {
            Solid::Ball => surface.add_turned(ROWS, 2.0, |along| (PI * along).sin_cos().into()),
            Solid::Box => (0..6).for_each(|face| {
                surface.add_sheet([1, 1], |a, b| {
                    let mut point = [(face % 2) as f64, b, a].map(|x| 2.0 * x - 1.0);
                    point.rotate_right(face / 2);
                    (point, [2.0 * a, 2.0 * b])
                });
            }),
            Solid::Cylinder | Solid::Cone => {
                let low = f64::from(solid == Solid::Cylinder);
                surface.add_turned(1, 1.0, |along| [along, 1.0]);
                surface.add_turned(8, 1.0, |along| {
                    [1.0 + (low - 1.0) * along, 1.0 - 2.0 * along]
                });
                surface.add_turned(1, 1.0, |along| [low * (1.0 - along), -1.0]);
            }
        }
        for point in &mut surface.points {
            *point = placing.transform_point3(DVec3::from(*point)).into();
        }
        if !has_checks {
            surface.pattern.clear();
        }
        self.surfaces.push(surface);
    }

    /// An upright box, given its middle and the halves of its sides.
    pub(crate) fn cuboid(&mut self, middle: Point, half: Point, role: Role) {
        let placing = DAffine3::from_translation(middle.into()) * DAffine3::from_scale(half.into());
        self.solid(Solid::Box, placing, false, role);
    }
}
