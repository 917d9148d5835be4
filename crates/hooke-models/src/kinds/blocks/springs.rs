//! The springs of a row of blocks, and friction that sticks.

#[derive(Clone)]
pub struct Springs {
    pub is_periodic: bool,
    pub masses: Vec<f64>,
    /// Of the springs to the driver.
    pub stiffness: Vec<f64>,
    pub coupling: f64,
    pub speed: f64,
    /// The driver's place at t = 0. It is 0 until its speed is changed in mid-run.
    pub origin: f64,
}

impl Springs {
    pub fn driver(&self, t: f64) -> f64 {
        self.origin + self.speed * t
    }

    pub fn count(&self) -> usize {
        self.masses.len()
    }

    /// At a free end a block is its own neighbour, which pulls with nothing.
    #[inline]
    pub fn neighbours(&self, block: usize) -> [usize; 2] {
        let last = self.count() - 1;
        let [before_first, after_last] = if self.is_periodic {
            [last, 0]
        } else {
            [0, last]
        };
        [
            if block == 0 { before_first } else { block - 1 },
            if block == last { after_last } else { block + 1 },
        ]
    }

    /// The springs' force, with the driver at `driver` and block i at `x(i)`.
    #[inline]
    pub fn pull(&self, block: usize, driver: f64, x: impl Fn(usize) -> f64) -> f64 {
        let (here, [left, right]) = (x(block), self.neighbours(block));
        self.stiffness[block] * (driver - here)
            + self.coupling * ((x(left) - here) + (x(right) - here))
    }

    /// Where the blocks stand, with the driver at 0, if each is pulled with this force.
    ///
    /// They are taken out one by one. A block's three springs, to the driver, the next block and
    /// the last, become springs between those three (the star-mesh transformation). Nothing is
    /// subtracted, so no digits are lost, however stiff the coupling.
    pub fn places_under(&self, force: f64) -> Vec<f64> {
        let (last, next) = (self.count() - 1, self.coupling);
        let (mut anchors, mut x) = (self.stiffness.clone(), vec![-force; last + 1]);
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
