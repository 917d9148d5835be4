//! The springs of a row or a sheet of blocks, and friction that sticks.

use std::ops::Deref;

use hooke_ode::Jacobian;
use hooke_ode::engine::Shifted;

use super::driver::Driver;

#[derive(Clone)]
pub struct Springs {
    /// A sheet that is one block wide counts as one row.
    pub columns: usize,
    pub rows: usize,
    pub is_periodic: bool,
    pub masses: Vec<f64>,
    /// Of the springs to the driver.
    pub stiffness: Vec<f64>,
    pub coupling: f64,
    pub driver: Driver,
}

/// The blocks before and after one along its row and, in a sheet, along its column.
#[derive(Clone, Copy)]
pub struct Neighbours([usize; 4], usize);

impl Deref for Neighbours {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0[..self.1]
    }
}

impl Springs {
    pub fn driver(&self, t: f64) -> f64 {
        self.driver.place(t)
    }

    pub fn count(&self) -> usize {
        self.masses.len()
    }

    #[inline]
    pub fn is_sheet(&self) -> bool {
        self.rows > 1
    }

    /// The places before and after one among so many. At a free edge it is its own neighbour, which
    /// pulls with nothing.
    #[inline]
    pub fn beside(&self, place: usize, count: usize) -> [usize; 2] {
        let last = count - 1;
        let [before_first, after_last] = if self.is_periodic {
            [last, 0]
        } else {
            [0, last]
        };
        [
            if place == 0 { before_first } else { place - 1 },
            if place == last { after_last } else { place + 1 },
        ]
    }

    #[inline]
    pub fn neighbours(&self, block: usize) -> Neighbours {
        if !self.is_sheet() {
            let [left, right] = self.beside(block, self.columns);
            return Neighbours([left, right, block, block], 2);
        }
        let row = (block as u32 / self.columns as u32) as usize;
        let column = block - row * self.columns;
        let [left, right] = self
            .beside(column, self.columns)
            .map(|own| block - column + own);
        let [above, below] = self
            .beside(row, self.rows)
            .map(|own| own * self.columns + column);
        Neighbours([left, right, above, below], 4)
    }

    /// The springs' force, with the driver at `driver` and block i at `x(i)`.
    #[inline]
    pub fn pull(&self, block: usize, driver: f64, x: impl Fn(usize) -> f64) -> f64 {
        let (here, Neighbours([left, right, above, below], count)) =
            (x(block), self.neighbours(block));
        let mut bend = (x(left) - here) + (x(right) - here);
        if count == 4 {
            bend += (x(above) - here) + (x(below) - here);
        }
        self.stiffness[block] * (driver - here) + self.coupling * bend
    }

    /// Gives the slope of a block's pull by each position.
    pub fn visit_slopes(&self, block: usize, mut visit: impl FnMut(usize, f64)) {
        let neighbours = self.neighbours(block);
        visit(
            block,
            -(self.stiffness[block] + neighbours.len() as f64 * self.coupling),
        );
        neighbours
            .iter()
            .for_each(|&other| visit(other, self.coupling));
    }

    /// Where the blocks stand, with the driver at 0, if they are pulled with these forces. None if
    /// that cannot be solved for.
    pub fn places_under(&self, forces: &[f64]) -> Option<Vec<f64>> {
        if !self.is_sheet() {
            return Some(self.places_in_a_row(forces));
        }
        // Their common lag is taken out first, so that a stiff coupling loses no digits of it.
        let lag = forces.iter().sum::<f64>() / self.stiffness.iter().sum::<f64>();
        let mut x: Vec<f64> = (forces.iter().zip(&self.stiffness))
            .map(|(force, k)| k * lag - force)
            .collect();
        if x.iter().any(|&own| own != x[0]) {
            let (mut slopes, mut solver) =
                (Jacobian::default(), Shifted::<f64>::new(x.len(), false));
            (0..x.len()).for_each(|block| {
                self.visit_slopes(block, |other, slope| slopes.add(block, other, slope))
            });
            solver.factorise(&slopes, 0.0).ok()?;
            solver.solve(&slopes, &mut x);
        } else {
            x.fill(0.0);
        }
        Some(x.iter().map(|x| x - lag).collect())
    }

    /// They are taken out one by one. A block's three springs, to the driver, the next block and
    /// the last, become springs between those three (the star-mesh transformation). Nothing is
    /// subtracted, so no digits are lost, however stiff the coupling.
    fn places_in_a_row(&self, forces: &[f64]) -> Vec<f64> {
        let (last, next) = (self.count() - 1, self.coupling);
        let (mut anchors, mut x) = (
            self.stiffness.clone(),
            Vec::from_iter(forces.iter().map(|own| -own)),
        );
        let (mut across, mut shares) = (if self.is_periodic { next } else { 0.0 }, Vec::new());
        for block in 0..last {
            let whole = anchors[block] + next + across;
            let (anchor, load, pair) = (anchors[block], x[block], [next / whole, across / whole]);
            for (other, share) in [block + 1, last].into_iter().zip(pair) {
                anchors[other] += share * anchor;
                x[other] += share * load;
            }
            (x[block], across) = (load / whole, pair[0] * across);
            shares.push(pair);
        }
        x[last] /= anchors[last];
        for (block, [of_next, of_last]) in shares.into_iter().enumerate().rev() {
            x[block] += of_next * x[block + 1] + of_last * x[last];
        }
        x
    }
}

pub struct Sticking {
    /// Each block's static friction.
    pub holding: Vec<f64>,
    /// Its friction as it starts to slide.
    pub sliding: Vec<f64>,
    /// One over the speed at which that has halved; 0 for Coulomb's law.
    pub weakening: f64,
    pub slips_back: bool,
}

impl Sticking {
    /// How much more pull a stuck block would withstand. Below zero, it slides.
    #[inline]
    pub fn margin(&self, block: usize, pull: f64) -> f64 {
        self.holding[block] - if self.slips_back { pull.abs() } else { pull }
    }

    /// The way that a block slides when it is pulled loose.
    pub fn direction(&self, pull: f64) -> f64 {
        if self.slips_back { pull.signum() } else { 1.0 }
    }

    /// The share of `sliding` left at a speed along the slide. A trial stage can reach a negative
    /// one, where the law has a pole; there it goes on along its tangent.
    #[inline]
    pub fn share(&self, speed: f64) -> f64 {
        let scaled = speed * self.weakening;
        if scaled > 0.0 {
            1.0 / (1.0 + scaled)
        } else {
            1.0 - scaled
        }
    }
}
