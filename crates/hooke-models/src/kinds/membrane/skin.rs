//! The membrane's equations: z̈ = Kx·(the second difference along a row) + Ky·(that along a column)
//! − damping·ż, with K = tension/(density·spacing²).
//!
//! On a circle, a link that meets the rim ends there. If it is a share θ of the spacing long, it is
//! 1/θ times as stiff, which keeps the error of second order (Gibou, Fedkiw, Cheng and Kang, 2002).

use std::ops::Range;
use std::sync::Arc;

use hooke_ode::{Drag, Jacobian, SecondOrder};

use crate::lattice::Lattice;

/// A bead that is nearer to the rim, in spacings along its row or its column, is a part of it. No
/// frequency is then above those of a rectangle.
const SHORTEST_LINK: f64 = 0.5;

#[derive(Default)]
pub struct Row {
    /// The columns of the beads that move. The others stay at 0.
    pub free: Range<usize>,
    /// Those with a link to a round rim, and what that adds to their stiffness, in units of Kx.
    pub beside_the_rim: Vec<(usize, f64)>,
}

#[derive(Clone)]
pub struct Skin {
    pub columns: usize,
    pub rows: Arc<[Row]>,
    /// Kx, and Ky over that.
    pub stiffness: f64,
    pub ratio: f64,
    pub damping: f64,
}

pub fn rectangle([columns, rows]: [usize; 2]) -> Vec<Row> {
    let row = |_| Row {
        free: 0..columns,
        ..Row::default()
    };
    (0..rows).map(row).collect()
}

/// `ratio` is Ky/Kx.
pub fn circle(counts: [usize; 2], ratio: f64) -> Vec<Row> {
    // In radii, from the middle.
    let spacing = counts.map(|count| 2.0 / (count + 1) as f64);
    let place = |cell: [usize; 2]| {
        [0, 1].map(|k| (cell[k] as f64 - (counts[k] - 1) as f64 / 2.0) * spacing[k])
    };
    // In spacings, along an axis, backward or forward.
    let to_rim = |at: [f64; 2], axis: usize, way: f64| {
        ((1.0 - at[1 - axis].powi(2)).max(0.0).sqrt() - way * at[axis]) / spacing[axis]
    };
    let ways = [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)];
    let is_free = |at| {
        ways.iter()
            .all(|&(axis, way)| to_rim(at, axis, way) >= SHORTEST_LINK)
    };
    let free = (0..counts[1]).map(|row| {
        let first = (0..counts[0].div_ceil(2)).find(|&column| is_free(place([column, row])));
        first.map_or(0..0, |first| first..counts[0] - first)
    });
    let free: Vec<Range<usize>> = free.collect();
    let extra = |cell: [usize; 2]| {
        let of_link = |&(axis, way): &(usize, f64)| {
            let mut next = cell;
            next[axis] = cell[axis].wrapping_add_signed(way as isize);
            match free.get(next[1]).is_some_and(|row| row.contains(&next[0])) {
                true => 0.0,
                false => [1.0, ratio][axis] * (1.0 / to_rim(place(cell), axis, way) - 1.0),
            }
        };
        ways.iter().map(of_link).sum::<f64>()
    };
    let row = |(row, free): (usize, &Range<usize>)| Row {
        beside_the_rim: (free.clone().map(|column| (column, extra([column, row]))))
            .filter(|bead| bead.1 != 0.0)
            .collect(),
        free: free.clone(),
    };
    free.iter().enumerate().map(row).collect()
}

impl Skin {
    pub fn beads(&self) -> usize {
        self.columns * self.rows.len()
    }

    pub fn is_free(&self, bead: usize) -> bool {
        self.rows[bead / self.columns]
            .free
            .contains(&(bead % self.columns))
    }

    /// One row's accelerations without drag.
    pub fn pull_row(&self, row: usize, z: &[f64], out: &mut [f64]) {
        let (
            Row {
                free,
                beside_the_rim,
            },
            n,
        ) = (&self.rows[row], self.columns);
        let (here, along, ratio) = (&z[row * n..][..n], self.stiffness, self.ratio);
        out[..free.start].fill(0.0);
        out[free.end..].fill(0.0);
        if free.is_empty() {
            return;
        }
        // A row beyond the rim is read as this one, times 0.
        let [(above, a), (below, b)] =
            [row.wrapping_sub(1), row + 1].map(|other| match other < self.rows.len() {
                true => (&z[other * n..][..n], 1.0),
                false => (here, 0.0),
            });
        let pull = |[left, own, right]: [f64; 3], above: f64, below: f64| {
            along
                * (((left - own) + (right - own)) + ratio * ((a * above - own) + (b * below - own)))
        };
        let across = above[free.start + 1..].iter().zip(&below[free.start + 1..]);
        for ((out, &near), (&above, &below)) in out[free.start + 1..]
            .iter_mut()
            .zip(here[free.clone()].array_windows())
            .zip(across)
        {
            *out = pull(near, above, below);
        }
        for column in [free.start, free.end - 1] {
            let height = |other: usize| {
                if free.contains(&other) {
                    here[other]
                } else {
                    0.0
                }
            };
            out[column] = pull(
                [column.wrapping_sub(1), column, column + 1].map(height),
                above[column],
                below[column],
            );
        }
        for &(column, extra) in beside_the_rim {
            out[column] -= along * extra * here[column];
        }
    }

    /// The accelerations without drag.
    pub fn pull(&self, z: &[f64], out: &mut [f64]) {
        for (row, out) in out.chunks_exact_mut(self.columns).enumerate() {
            self.pull_row(row, z, out);
        }
    }
}

impl Lattice for Skin {
    #[inline(always)]
    fn visit_pulls(&self, _t: f64, heights: &[f64], mut visit: impl FnMut(usize, [f64; 2])) {
        let mut pulls = vec![0.0; self.columns];
        for row in 0..self.rows.len() {
            self.pull_row(row, heights, &mut pulls);
            for (column, &pull) in pulls.iter().enumerate() {
                visit(row * self.columns + column, [pull, self.damping]);
            }
        }
    }
}

impl SecondOrder for Skin {
    fn acceleration(&self, _t: f64, z: &[f64], v: &[f64], out: &mut [f64]) {
        self.pull(z, out);
        out.iter_mut()
            .zip(v)
            .for_each(|(out, v)| *out -= self.damping * v);
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates.fill(self.damping);
        Drag::Linear
    }

    fn acceleration_jacobian(&self, _t: f64, _z: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        let (n, along, across) = (self.columns, self.stiffness, self.stiffness * self.ratio);
        for (
            row,
            Row {
                free,
                beside_the_rim,
            },
        ) in self.rows.iter().enumerate()
        {
            for column in free.clone() {
                let bead = row * n + column;
                out.add(bead, bead, -2.0 * (along + across));
                for other in [column.wrapping_sub(1), column + 1] {
                    if free.contains(&other) {
                        out.add(bead, row * n + other, along);
                    }
                }
                for other in [row.wrapping_sub(1), row + 1] {
                    if self
                        .rows
                        .get(other)
                        .is_some_and(|own| own.free.contains(&column))
                    {
                        out.add(bead, other * n + column, across);
                    }
                }
            }
            for &(column, extra) in beside_the_rim {
                out.add(row * n + column, row * n + column, -along * extra);
            }
        }
        (0..self.beads()).for_each(|bead| out.add(bead, self.beads() + bead, -self.damping));
        true
    }
}
