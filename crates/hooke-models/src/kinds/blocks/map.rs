//! How a sheet of blocks looks: a map of its slip or its stress, seen from above.

use super::Blocks;
use crate::picture::{Bounds, ColorScale, Handle, Look, Picture, Point, Role, Surface, gradient};

/// Along each side. Beyond that, a cell shows the mean of several blocks.
const MOST_CELLS: usize = 128;
const MOST_HANDLES: usize = 64;
const SLIDING: [u8; 3] = [150, 245, 255];

impl Blocks {
    pub(super) fn map_bounds(&self) -> Bounds {
        let [right, far] = [0, 1].map(|axis| self.grid.coordinate(axis, self.grid.counts[axis]));
        let edge = -self.grid.spacing[0] / 2.0;
        Bounds::new([edge, 0.0, edge], [right + edge, 0.0, far + edge])
    }

    /// A block that is dragged across a tenth of the map goes one lag beyond its neighbours.
    pub(super) fn position_on_the_map(&self, block: usize, drawn: Point, y: &[f64]) -> f64 {
        let (neighbours, width) = (
            self.springs.neighbours(block),
            self.grid.coordinate(0, self.grid.counts[0]),
        );
        let others = neighbours.iter().filter(|&&other| other != block);
        let mean = others.clone().map(|&other| y[other]).sum::<f64>() / others.count() as f64;
        mean + self.lag() * 10.0 * (drawn[0] - self.grid.place(block)[0]) / width
    }

    pub(super) fn draw_map(&self, t: f64, y: &[f64], picture: &mut Picture) {
        let (grid, driver, threshold) = (&self.grid, self.springs.driver(t), self.sliding_speed(t));
        let (name, unit, is_stress) = match picture.look {
            Look::Stress => ("pull", "N", true),
            _ => ("slip", "m", false),
        };
        let value = |block: usize| match is_stress {
            true => self.springs.pull(block, driver, |i| y[i]),
            false => y[block],
        };
        let [columns, rows] = grid.counts.map(|count| {
            let stride = count.div_ceil(MOST_CELLS);
            Vec::from_iter(
                (0..count)
                    .step_by(stride)
                    .map(|first| first..count.min(first + stride)),
            )
        });
        let (mut surface, mut cells) = (Surface::new(Role::Body), Vec::new());
        for (rows, columns) in rows
            .iter()
            .flat_map(|rows| columns.iter().map(move |own| (rows, own)))
        {
            let (mut sum, mut slides) = (0.0, false);
            for block in rows
                .clone()
                .flat_map(|row| columns.clone().map(move |own| row * grid.counts[0] + own))
            {
                (sum, slides) = (
                    sum + value(block),
                    slides | (y[grid.count() + block].abs() > threshold),
                );
            }
            cells.push((sum / (rows.len() * columns.len()) as f64, slides));
            let edge =
                |axis: usize, index: usize| grid.coordinate(axis, index) - grid.spacing[axis] / 2.0;
            let ([left, right], [near, far]) = (
                [columns.start, columns.end].map(|own| edge(0, own)),
                [rows.start, rows.end].map(|own| edge(1, own)),
            );
            let first = surface.points.len() as u32;
            surface.points.extend([
                [left, 0.0, near],
                [right, 0.0, near],
                [right, 0.0, far],
                [left, 0.0, far],
            ]);
            surface
                .triangles
                .extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|own| first + own)));
        }
        let [low, high] = cells
            .iter()
            .fold([f64::MAX, f64::MIN], |[low, high], cell| {
                [cell.0.min(low), cell.0.max(high)]
            });
        // Where all are alike, rounding is not to be shown.
        let high = high.max(low + 1e-9 * low.abs()).max(low.next_up());
        let color = |&(value, slides): &(f64, bool)| {
            if slides {
                SLIDING
            } else {
                gradient((value - low) / (high - low))
            }
        };
        surface.colors = cells.iter().flat_map(|cell| [color(cell); 4]).collect();
        picture.surfaces.push(surface);
        picture.color_scale = Some(ColorScale {
            name,
            unit,
            range: [low, high],
            marked: Some(("sliding", SLIDING)),
        });
        picture
            .handles
            .extend(grid.spread(MOST_HANDLES).map(|(part, radius)| {
                let [x, z] = grid.place(part);
                Handle {
                    part,
                    at: [x, 0.0, z],
                    radius,
                }
            }));
    }
}
