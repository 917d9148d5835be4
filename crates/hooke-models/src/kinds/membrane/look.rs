//! How the membrane looks. Its x runs to the right, its y toward the viewer, and its z up.

use std::f64::consts::TAU;

use super::Membrane;
use crate::picture::{Bounds, Handle, Picture, Point, Role, Surface};

/// Along each side: the cells that are drawn, and the beads that can be taken hold of.
const MOST_CELLS: usize = 128;
const MOST_HANDLES: usize = 32;
const RIM_SEGMENTS: u32 = 96;
/// Below, at rest and above.
const COLORS: [[f64; 3]; 3] = [
    [20.0, 110.0, 200.0],
    [226.0, 220.0, 206.0],
    [236.0, 110.0, 20.0],
];

/// For a height from −1 to 1.
fn color(height: f64) -> [u8; 3] {
    let (full, share) = (
        COLORS[if height < 0.0 { 0 } else { 2 }],
        height.abs().min(1.0),
    );
    [0, 1, 2].map(|k| (COLORS[1][k] + share * (full[k] - COLORS[1][k])) as u8)
}

impl Membrane {
    pub(super) fn expected_bounds(&self) -> Bounds {
        let ([width, depth], swing) = (self.outline.size, 0.12 * self.smaller_side());
        Bounds::new([0.0, -swing, 0.0], [width, swing, depth])
    }

    pub(super) fn draw_skin(&self, z: &[f64], picture: &mut Picture) {
        let (grid, stretch, radius) = (
            &self.grid,
            picture.frame.stretch[1],
            self.outline.size[0] / 2.0,
        );
        // These count the rim's lines too, from 0.
        let [columns, rows] = grid.counts.map(|count| {
            let cells = (count + 1).min(MOST_CELLS);
            Vec::from_iter((0..=cells).map(|k| (k * (count + 1) + cells / 2) / cells))
        });
        let (mut surface, mut is_free) = (Surface::new(Role::Body), Vec::new());
        for (&row, &column) in rows
            .iter()
            .flat_map(|row| columns.iter().map(move |own| (row, own)))
        {
            let free = self.skin.rows.get(row.wrapping_sub(1));
            let moves = free.is_some_and(|own| own.free.contains(&column.wrapping_sub(1)));
            let [x, y] = [
                grid.spacing[0] * column as f64,
                grid.spacing[1] * row as f64,
            ];
            surface.points.push(match moves {
                true => [x, stretch * z[(row - 1) * grid.counts[0] + column - 1], y],
                false if self.outline.is_round => self.on_the_rim((y - radius).atan2(x - radius)),
                false => [x, 0.0, y],
            });
            is_free.push(moves);
        }
        let heights = || surface.points.iter().map(|point| point[1]);
        let full = heights().fold(0.4 * stretch * self.swing, |most, z| z.abs().max(most));
        surface.colors = heights()
            .map(|z| color(z / full.max(f64::MIN_POSITIVE)))
            .collect();
        let across = columns.len() as u32;
        for corner in
            (0..rows.len() as u32 - 1).flat_map(|row| row * across..(row + 1) * across - 1)
        {
            let [a, b, c, d] = [corner, corner + 1, corner + across + 1, corner + across];
            if !self.outline.is_round || [a, b, c, d].iter().any(|&own| is_free[own as usize]) {
                surface.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
        picture.surfaces.push(surface);
        self.draw_rim(picture);
        let free = grid
            .spread(MOST_HANDLES)
            .filter(|bead| self.skin.is_free(bead.0));
        picture.handles.extend(free.map(|(part, radius)| {
            let [x, y] = grid.place(part);
            Handle {
                part,
                at: [x, stretch * z[part], y],
                radius,
            }
        }));
    }

    fn on_the_rim(&self, angle: f64) -> Point {
        let radius = self.outline.size[0] / 2.0;
        [
            radius * (1.0 + angle.cos()),
            0.0,
            radius * (1.0 + angle.sin()),
        ]
    }

    fn draw_rim(&self, picture: &mut Picture) {
        let [width, depth] = self.outline.size;
        let corners: Vec<Point> = match self.outline.is_round {
            true => (0..RIM_SEGMENTS)
                .map(|k| self.on_the_rim(TAU * f64::from(k) / f64::from(RIM_SEGMENTS)))
                .collect(),
            false => [[0.0, 0.0], [width, 0.0], [width, depth], [0.0, depth]]
                .map(|[x, y]| [x, 0.0, y])
                .into(),
        };
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            picture.rod(from, to, 0.012 * self.smaller_side(), Role::Support);
        }
    }
}
