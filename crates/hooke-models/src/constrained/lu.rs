//! Sparse LU factors of the matrix of masses and rows, which can leave rows out.
//!
//! It needs no pivoting, since each row comes after all its coordinates. A row's pivot is then what
//! the rows before it leave of its inverse mass, and is zero just where it is redundant.

use std::collections::BTreeSet;

/// The entries that are not zero, with those that elimination fills, in the order of elimination.
pub struct Pattern {
    /// The unknown in each place, and each unknown's place.
    order: Vec<usize>,
    places: Vec<usize>,
    /// For each place: where its entries start, and where its diagonal one is.
    starts: Vec<[usize; 2]>,
    columns: Vec<u32>,
}

/// A matrix, and then its factors.
#[derive(Clone)]
pub struct Factors {
    pub values: Vec<f64>,
    /// Of each unknown.
    pub is_left_out: Vec<bool>,
    /// Each unknown's pivot, as a share of the terms that made it.
    pub shares: Vec<f64>,
    inverse_pivots: Vec<f64>,
    work: Vec<f64>,
}

impl Pattern {
    /// By rank, and then by least degree. The unknowns from `first_row` on are rows. None if a
    /// factorisation would take more than `most_work` steps.
    pub fn new(
        (ranks, first_row): (&[u8], usize),
        most_work: usize,
        entries: impl Iterator<Item = [usize; 2]>,
    ) -> Option<Self> {
        let size = ranks.len();
        let mut neighbours = vec![BTreeSet::new(); size];
        for [i, j] in entries.filter(|[i, j]| i != j) {
            neighbours[i].insert(j);
            neighbours[j].insert(i);
        }
        let rows_of: Vec<Vec<usize>> = neighbours[..first_row]
            .iter()
            .map(|all| all.range(first_row..).copied().collect())
            .collect();
        let mut awaited: Vec<usize> = (0..size)
            .map(|k| {
                if k < first_row {
                    0
                } else {
                    neighbours[k].len()
                }
            })
            .collect();
        let mut ready: BTreeSet<_> = (0..size)
            .filter(|&k| awaited[k] == 0)
            .map(|k| (ranks[k], neighbours[k].len(), k))
            .collect();
        let (mut order, mut work) = (Vec::new(), 0);
        while let Some((_, degree, next)) = ready.pop_first() {
            work = Some(work + degree * degree).filter(|&work| work <= most_work)?;
            order.push(next);
            rows_of
                .get(next)
                .into_iter()
                .flatten()
                .for_each(|&row| awaited[row] -= 1);
            let joined = neighbours[next].clone();
            for &other in &joined {
                ready.remove(&(ranks[other], neighbours[other].len(), other));
                neighbours[other].remove(&next);
                neighbours[other].extend(joined.iter().filter(|&&k| k != other));
                ready.extend(
                    (awaited[other] == 0).then(|| (ranks[other], neighbours[other].len(), other)),
                );
            }
        }
        let mut places = vec![0; size];
        order
            .iter()
            .enumerate()
            .for_each(|(place, &unknown)| places[unknown] = place);
        let (mut earlier, mut starts, mut columns) =
            (vec![Vec::new(); size], Vec::new(), Vec::new());
        for (place, &unknown) in order.iter().enumerate() {
            let later: BTreeSet<usize> = neighbours[unknown]
                .iter()
                .map(|&other| places[other])
                .collect();
            later.iter().for_each(|&other| earlier[other].push(place));
            starts.push([columns.len(), columns.len() + earlier[place].len()]);
            columns.extend(
                earlier[place]
                    .iter()
                    .chain([&place])
                    .chain(&later)
                    .map(|&column| column as u32),
            );
        }
        starts.push([columns.len(); 2]);
        Some(Self {
            order,
            places,
            starts,
            columns,
        })
    }

    /// Where an entry stands among the values.
    pub fn slot(&self, row: usize, column: usize) -> usize {
        let (place, column) = (self.places[row], self.places[column] as u32);
        let [start, end] = [place, place + 1].map(|place| self.starts[place][0]);
        start + self.columns[start..end].partition_point(|&other| other < column)
    }

    pub fn factors(&self) -> Factors {
        let zeros = vec![0.0; self.order.len()];
        Factors {
            values: vec![0.0; self.columns.len()],
            is_left_out: vec![false; zeros.len()],
            shares: zeros.clone(),
            inverse_pivots: zeros.clone(),
            work: zeros,
        }
    }

    /// It leaves out, too, each unknown whose share is under `least_share`.
    pub fn factorise(&self, factors: &mut Factors, least_share: f64) {
        let Factors {
            values,
            is_left_out,
            shares,
            inverse_pivots,
            work,
        } = factors;
        for (place, &unknown) in self.order.iter().enumerate() {
            inverse_pivots[place] = 0.0;
            if is_left_out[unknown] {
                continue;
            }
            let ([start, diagonal], [end, _]) = (self.starts[place], self.starts[place + 1]);
            let mut size = values[diagonal].abs();
            if start < diagonal {
                (start..end).for_each(|slot| work[self.columns[slot] as usize] = values[slot]);
                for slot in start..diagonal {
                    let other = self.columns[slot] as usize;
                    let (factor, before) = (work[other] * inverse_pivots[other], work[place]);
                    work[other] = factor;
                    if factor != 0.0 {
                        for above in self.starts[other][1] + 1..self.starts[other + 1][0] {
                            work[self.columns[above] as usize] -= factor * values[above];
                        }
                        size += (work[place] - before).abs();
                    }
                }
                (start..end).for_each(|slot| values[slot] = work[self.columns[slot] as usize]);
            }
            shares[unknown] = values[diagonal] / size.max(f64::MIN_POSITIVE);
            is_left_out[unknown] = shares[unknown].abs() < least_share;
            if !is_left_out[unknown] {
                inverse_pivots[place] = 1.0 / values[diagonal];
            }
        }
    }

    /// Infinite if the unknown is left out.
    pub fn pivot(&self, factors: &Factors, unknown: usize) -> f64 {
        1.0 / factors.inverse_pivots[self.places[unknown]]
    }

    /// Turns a right side into the solution, in which what is left out is zero.
    pub fn solve(&self, factors: &mut Factors, x: &mut [f64]) {
        let Factors {
            values,
            inverse_pivots,
            work,
            ..
        } = factors;
        let less = |from: f64, slots: std::ops::Range<usize>, work: &[f64]| {
            slots.fold(from, |rest, slot| {
                rest - values[slot] * work[self.columns[slot] as usize]
            })
        };
        for (place, &unknown) in self.order.iter().enumerate() {
            let [start, diagonal] = self.starts[place];
            work[place] = if inverse_pivots[place] == 0.0 {
                0.0
            } else {
                less(x[unknown], start..diagonal, work)
            };
        }
        for (place, &unknown) in self.order.iter().enumerate().rev() {
            if inverse_pivots[place] != 0.0 {
                let later = self.starts[place][1] + 1..self.starts[place + 1][0];
                work[place] = less(work[place], later, work) * inverse_pivots[place];
            }
            x[unknown] = work[place];
        }
    }
}
