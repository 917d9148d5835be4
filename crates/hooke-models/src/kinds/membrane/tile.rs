//! Many steps in one sweep down the rows of a tile. Each step follows a row or two behind the one
//! before, so only a few rows for each are in hand, and they are kept in rings.
//!
//! The vector loops treat every bead alike. Afterwards the rim's beads are put back to 0, and the
//! few beside a round rim get what their shorter links add.

use std::ops::Range;

use hooke_simd::prelude::*;

use super::skin::{Row, Skin};
use crate::lattice::finish;
use crate::lattice::formula::{Formula, Stencil};
use crate::passes::Pass;

/// The rows that a kick and drift takes at once, to load less.
const PAIR: isize = 2;

pub struct Step {
    pub skin: Skin,
    pub formula: Formula,
    h: f64,
    /// In the difference D, which is the acceleration over Kx.
    stencil: [Stencil; 2],
}

impl Step {
    pub fn new(skin: Skin, formula: Formula, h: f64) -> Self {
        Self {
            stencil: formula.stencil([skin.stiffness, skin.damping, 0.0], h),
            skin,
            formula,
            h,
        }
    }
}

/// The part of the rows that a tile holds. A line has a vector of zeros before and after it.
struct Window<'a> {
    skin: &'a Skin,
    columns: Range<usize>,
    /// The numbers in a vector.
    lanes: usize,
}

impl Window<'_> {
    #[inline(always)]
    fn row(&self, row: isize) -> Option<&Row> {
        self.skin.rows.get(row as usize)
    }

    /// The places in a line of the beads that move.
    #[inline(always)]
    fn free(&self, row: isize) -> Range<usize> {
        let free = self.row(row).map_or(0..0, |own| own.free.clone());
        let place = |column: usize| {
            column.clamp(self.columns.start, self.columns.end) - self.columns.start + self.lanes
        };
        place(free.start)..place(free.end)
    }

    /// The vectors that hold any bead of these rows that moves.
    #[inline(always)]
    fn vectors(&self, rows: Range<isize>) -> Range<usize> {
        let (mut first, mut end) = (usize::MAX, 0);
        for free in rows
            .map(|row| self.free(row))
            .filter(|free| !free.is_empty())
        {
            (first, end) = (
                first.min(free.start / self.lanes),
                end.max(free.end.div_ceil(self.lanes)),
            );
        }
        first.min(end)..end
    }

    /// The place in a line of each bead beside a round rim, with its further stiffness.
    #[inline(always)]
    fn beside_the_rim(&self, row: isize) -> impl Iterator<Item = (usize, f64)> {
        let beads = self
            .row(row)
            .map_or(&[][..], |own| &own.beside_the_rim)
            .iter();
        let held = beads.filter(|bead| self.columns.contains(&bead.0));
        held.map(|&(column, extra)| (column - self.columns.start + self.lanes, extra))
    }
}

type Line<S> = Vec<<S as Simd>::f64s>;

#[inline(always)]
fn number<S: Simd>(line: &mut Line<S>, place: usize) -> &mut f64 {
    &mut line[place / S::f64s::LEN][place % S::f64s::LEN]
}

/// Sets to 0 what these vectors hold beside the beads that move.
#[inline(always)]
fn clear_rim<S: Simd>(line: &mut Line<S>, vectors: &Range<usize>, free: &Range<usize>) {
    let (first, end) = (vectors.start * S::f64s::LEN, vectors.end * S::f64s::LEN);
    for place in first..free.start.min(end) {
        *number::<S>(line, place) = 0.0;
    }
    for place in free.end.max(first)..end {
        *number::<S>(line, place) = 0.0;
    }
}

/// A line on its way past, a vector at a time.
#[derive(Clone, Copy)]
struct Reader<S: Simd> {
    here: S::f64s,
    /// The vector before or, with four lanes, the one that starts two places back. AVX2 moves
    /// numbers cheaply only within a half.
    behind: S::f64s,
}

impl<S: Simd> Reader<S> {
    #[inline(always)]
    fn new(line: &[S::f64s]) -> Self {
        let behind = if S::f64s::LEN == 4 {
            line[0].slide::<2>(line[1])
        } else {
            line[0]
        };
        Self {
            here: line[1],
            behind,
        }
    }

    /// Moves on to `ahead`, and returns the sums of the two neighbours of the beads that it leaves.
    #[inline(always)]
    fn neighbours(&mut self, ahead: S::f64s) -> S::f64s {
        let Self { here, behind } = *self;
        (self.here, self.behind) = (
            ahead,
            if S::f64s::LEN == 4 {
                here.slide::<2>(ahead)
            } else {
                here
            },
        );
        match S::f64s::LEN {
            2 => behind.slide::<1>(here) + here.slide::<1>(ahead),
            4 => behind.slide_within_blocks::<1>(here) + here.slide_within_blocks::<1>(self.behind),
            _ => behind.slide::<7>(here) + here.slide::<1>(ahead),
        }
    }

    /// The same, and returns D of those beads. `across` is the sum of the two in the next rows, and
    /// `weights` are those of that and of their own.
    #[inline(always)]
    fn difference(&mut self, ahead: S::f64s, across: S::f64s, weights: [f64; 2]) -> S::f64s {
        let own = self.here * weights[1];
        across.mul_add(weights[0], own) + self.neighbours(ahead)
    }
}

pub struct Tile<S: Simd> {
    simd: S,
    vectors: usize,
    /// Rings, by the number of a row.
    heights: Vec<Line<S>>,
    velocities: Vec<Line<S>>,
    /// For each step of a stencil: D of the heights and of the velocities, in three rows.
    differences: Vec<[[Line<S>; 2]; 3]>,
    /// Working space: a row of a pair, a place, and a kick.
    kicks: Vec<(usize, usize, f64)>,
}

#[inline(always)]
fn slot(row: isize, ring: usize) -> usize {
    row.rem_euclid(ring as isize) as usize
}

/// The lines of so many rows in a ring, from the first.
#[inline(always)]
fn lines<T, const N: usize>(ring: &mut [T], first: isize) -> [&mut T; N] {
    let (before, after) = ring.split_at_mut(slot(first, ring.len()));
    let mut all = after.iter_mut().chain(before);
    std::array::from_fn(|_| all.next().expect("a ring has more rows than a step reads"))
}

impl<S: Simd> Tile<S> {
    pub fn new(simd: S, most_columns: usize) -> Self {
        Self {
            simd,
            vectors: most_columns.div_ceil(S::f64s::LEN) + 2,
            heights: Vec::new(),
            velocities: Vec::new(),
            differences: Vec::new(),
            kicks: Vec::new(),
        }
    }

    /// Empties as many lines as so many steps need. Returns the lengths of the two rings.
    #[inline(always)]
    fn prepare(&mut self, formula: Formula, steps: usize) -> [usize; 2] {
        let (zero, rings) = (
            S::f64s::splat(self.simd, 0.0),
            [2 * steps + 2, formula.depth() * steps + 2],
        );
        let line = || vec![zero; self.vectors];
        for (ring, length) in [&mut self.heights, &mut self.velocities]
            .into_iter()
            .zip(rings)
        {
            ring.resize_with(ring.len().max(length), line);
            ring[..length].iter_mut().for_each(|line| line.fill(zero));
        }
        if !formula.is_kick_drift() {
            let all = &mut self.differences;
            all.resize_with(all.len().max(steps), || [(); 3].map(|()| [line(), line()]));
            all[..steps]
                .as_flattened_mut()
                .as_flattened_mut()
                .iter_mut()
                .for_each(|line| line.fill(zero));
        }
        rings
    }

    /// Steps these columns and rows. `to` holds those rows alone. Returns whether the results are
    /// within the pass's bound.
    #[inline(always)]
    pub fn run(
        &mut self,
        step: &Step,
        pass: &Pass,
        [columns, rows]: [Range<usize>; 2],
        from: &[f64],
        mut to: [&mut [f64]; 2],
    ) -> bool {
        let (simd, lanes, skin, depth) = (
            self.simd,
            S::f64s::LEN,
            &step.skin,
            step.formula.depth() as isize,
        );
        let (steps, is_kick_drift) = (pass.steps as isize, step.formula.is_kick_drift());
        let (halo, rings) = (depth * steps, self.prepare(step.formula, pass.steps));
        let held = columns.start.saturating_sub(halo as usize)
            ..skin.columns.min(columns.end + halo as usize);
        let window = Window {
            skin,
            columns: held.clone(),
            lanes,
        };
        let (first, end, mut is_good) = (rows.start as isize, rows.end as isize, true);
        let mut row = (first - halo).max(0);
        while row - halo < end {
            let count = if is_kick_drift { PAIR } else { 1 };
            for row in row..row + count {
                let both = [
                    &mut self.heights[slot(row, rings[0])],
                    &mut self.velocities[slot(row, rings[1])],
                ];
                for (half, line) in both.into_iter().enumerate() {
                    let start = half * skin.beads() + row as usize * skin.columns;
                    let given = window
                        .row(row)
                        .map_or(&[][..], |_| &from[start..][held.clone()]);
                    load(simd, given, line);
                    clear_rim::<S>(
                        line,
                        &(1..1 + given.len().div_ceil(lanes)),
                        &window.free(row),
                    );
                }
            }
            for done in 0..steps {
                // The last steps need less of the halo.
                let (own, spare) = (row - depth * done - 1, halo - depth * done);
                if own + count < first - spare || own - 1 > end + spare {
                    continue;
                } else if !is_kick_drift {
                    self.take_stencil(step, &window, rings[0], own, done as usize);
                } else if skin.damping == 0.0 {
                    self.kick_and_drift::<false>(step, &window, rings, own, done);
                } else {
                    self.kick_and_drift::<true>(step, &window, rings, own, done);
                }
            }
            for row in (row - halo).max(first)..(row + count - halo).min(end) {
                let moved = if is_kick_drift { steps } else { 0 };
                let both = [
                    &self.heights[slot(row - moved, rings[0])],
                    &self.velocities[slot(row, rings[1])],
                ];
                for (line, to) in both.into_iter().zip(&mut to) {
                    let out = &mut to[(row - first) as usize * skin.columns..][columns.clone()];
                    store::<S>(line, columns.start - held.start + lanes, out);
                    is_good &= finish(pass, out);
                }
            }
            row += count;
        }
        is_good
    }

    /// Steps this row and the next. A row's new heights take the line of the row before, which no
    /// other needs. So after some steps, they are that many lines back.
    #[inline(always)]
    fn kick_and_drift<const IS_DAMPED: bool>(
        &mut self,
        step: &Step,
        window: &Window,
        rings: [usize; 2],
        row: isize,
        done: isize,
    ) {
        let vectors = window.vectors(row - 1..row + PAIR);
        if vectors.is_empty() {
            return;
        }
        let [z0, z1, z2, z3] = lines(&mut self.heights[..rings[0]], row - 1 - done);
        let [v1, v2] = lines(&mut self.velocities[..rings[1]], row);
        let (h, spring, drag) = (step.h, step.stencil[1].of_y[0], step.stencil[1].of_v[0]);
        for (k, line) in [&mut *z1, &mut *z2].into_iter().enumerate() {
            for (place, extra) in window.beside_the_rim(row + k as isize) {
                self.kicks
                    .push((k, place, -spring * extra * *number::<S>(line, place)));
            }
        }
        {
            let (across, first, count) = (spring * step.skin.ratio, vectors.start, vectors.len());
            let own = -2.0 * (spring + across);
            let mut readers = [
                Reader::<S>::new(&z1[first - 1..]),
                Reader::new(&z2[first - 1..]),
            ];
            let (z0, z1, z2, z3) = (
                &mut z0[first..][..count],
                &mut z1[first..][..count + 1],
                &z2[first + 1..][..count],
                &z3[first..][..count],
            );
            let (v1, v2) = (&mut v1[first..][..count], &mut v2[first..][..count]);
            for i in 0..count {
                let (upper, lower) = (readers[0].here, readers[1].here);
                let (a, b) = match IS_DAMPED {
                    true => (v1[i].mul_add(drag, v1[i]), v2[i].mul_add(drag, v2[i])),
                    false => (v1[i], v2[i]),
                };
                // The neighbours along the row take longest to reach, and so come last.
                let a = (z0[i] + lower).mul_add(across, upper.mul_add(own, a));
                let b = (upper + z3[i]).mul_add(across, lower.mul_add(own, b));
                let a = readers[0].neighbours(z1[i + 1]).mul_add(spring, a);
                let b = readers[1].neighbours(z2[i]).mul_add(spring, b);
                (v1[i], v2[i], z0[i], z1[i]) = (a, b, a.mul_add(h, upper), b.mul_add(h, lower));
            }
        }
        let mut stepped = [[z0, v1], [z1, v2]];
        for (k, place, kick) in self.kicks.drain(..) {
            *number::<S>(stepped[k][0], place) += h * kick;
            *number::<S>(stepped[k][1], place) += kick;
        }
        for (row, [z, v]) in (row..).zip(stepped.iter_mut()) {
            let free = window.free(row);
            clear_rim::<S>(z, &vectors, &free);
            clear_rim::<S>(v, &vectors, &free);
        }
    }

    /// Takes the differences of this row, and then steps the row before.
    #[inline(always)]
    fn take_stencil(&mut self, step: &Step, window: &Window, ring: usize, row: isize, done: usize) {
        let weights = [step.skin.ratio, -2.0 - 2.0 * step.skin.ratio];
        let [[p0, q0], [p1, q1], [p2, q2]] = lines(&mut self.differences[done], row - 2);
        // The line that is written last held the row three before.
        let vectors = window.vectors(row - 3..row + 1);
        if vectors.is_empty() {
            return;
        }
        let (first, count) = (vectors.start, vectors.len());
        for (ring, out) in [
            (&mut self.heights[..ring], &mut *p2),
            (&mut self.velocities[..ring], &mut *q2),
        ] {
            let [above, own, below] = lines(ring, row - 1);
            let mut reader = Reader::<S>::new(&own[first - 1..]);
            let across = above[first..].iter().zip(&below[first..]);
            for ((out, &ahead), (&above, &below)) in out[first..][..count]
                .iter_mut()
                .zip(&own[first + 1..])
                .zip(across)
            {
                *out = reader.difference(ahead, above + below, weights);
            }
            for (place, extra) in window.beside_the_rim(row) {
                *number::<S>(out, place) -= extra * *number::<S>(own, place);
            }
            clear_rim::<S>(out, &vectors, &window.free(row));
        }
        let ([dz, dv], row) = (step.stencil, row - 1);
        let (z, v) = (
            &mut self.heights[slot(row, ring)],
            &mut self.velocities[slot(row, ring)],
        );
        {
            let mut readers = [
                Reader::<S>::new(&p1[first - 1..]),
                Reader::new(&q1[first - 1..]),
            ];
            let (p0, p1, p2) = (
                &p0[first..][..count],
                &p1[first + 1..][..count],
                &p2[first..][..count],
            );
            let (q0, q1, q2) = (
                &q0[first..][..count],
                &q1[first + 1..][..count],
                &q2[first..][..count],
            );
            let (z, v) = (&mut z[first..][..count], &mut v[first..][..count]);
            for i in 0..count {
                let (p, q, old) = (readers[0].here, readers[1].here, v[i]);
                let twice_z = readers[0].difference(p1[i], p0[i] + p2[i], weights);
                let twice_v = readers[1].difference(q1[i], q0[i] + q2[i], weights);
                // D²v reaches the velocity only: it would take a fifth stage to reach the height.
                let rise = old.mul_add(dz.of_v[0], q * dz.of_v[1]);
                z[i] += twice_z.mul_add(dz.of_y[1], p.mul_add(dz.of_y[0], rise));
                let gain = twice_v.mul_add(dv.of_v[2], old.mul_add(dv.of_v[0], q * dv.of_v[1]));
                v[i] = old + twice_z.mul_add(dv.of_y[1], p.mul_add(dv.of_y[0], gain));
            }
        }
        for (place, extra) in window.beside_the_rim(row) {
            let (p, q) = (
                extra * *number::<S>(p1, place),
                extra * *number::<S>(q1, place),
            );
            *number::<S>(z, place) -= dz.of_y[1] * p;
            *number::<S>(v, place) -= dv.of_y[1] * p + dv.of_v[2] * q;
        }
        clear_rim::<S>(z, &vectors, &window.free(row));
        clear_rim::<S>(v, &vectors, &window.free(row));
    }
}

/// The rest of the line is zeros.
#[inline(always)]
fn load<S: Simd>(simd: S, given: &[f64], line: &mut Line<S>) {
    let whole = given.len() / S::f64s::LEN;
    for (vector, chunk) in line[1..].iter_mut().zip(given.chunks_exact(S::f64s::LEN)) {
        *vector = S::f64s::from_slice(simd, chunk);
    }
    line[1 + whole..].fill(S::f64s::splat(simd, 0.0));
    for (lane, &value) in given[whole * S::f64s::LEN..].iter().enumerate() {
        line[1 + whole][lane] = value;
    }
}

/// From a place in the line on.
#[inline(always)]
fn store<S: Simd>(line: &Line<S>, first: usize, out: &mut [f64]) {
    let lanes = S::f64s::LEN;
    let (head, rest) = out.split_at_mut((first.wrapping_neg() % lanes).min(out.len()));
    for (place, out) in (first..).zip(head) {
        *out = line[place / lanes][place % lanes];
    }
    let (line, whole) = (&line[first.div_ceil(lanes)..], rest.len() / lanes);
    for (out, vector) in rest.chunks_exact_mut(lanes).zip(line) {
        vector.store_slice(out);
    }
    for (lane, out) in rest[whole * lanes..].iter_mut().enumerate() {
        *out = line[whole][lane];
    }
}
