//! What both ways of sliding share: the blocks' places, when each stuck one is due to slip, and the catalogue.
//!
//! During an earthquake, time and the driver's travel are counted from its start, so that a slip of a microsecond keeps
//! its digits after a billion seconds.

use std::sync::Arc;

use super::row::{Row, Sticking};
use crate::catalog::{Journal, Ledger};

/// A tournament between the blocks: changing one's value, and finding the least, cost the logarithm of their number.
struct Soonest {
    /// The leaves are the second half; each other node holds the lesser of its two children.
    nodes: Vec<f64>,
}

impl Soonest {
    fn set(&mut self, block: usize, mut value: f64) {
        let mut node = self.nodes.len() / 2 + block;
        while node > 0 && self.nodes[node] != value {
            self.nodes[node] = value;
            (value, node) = (value.min(self.nodes[node ^ 1]), node / 2);
        }
    }

    /// The first block that has the least value.
    fn winner(&self) -> usize {
        let mut node = 1;
        while node < self.nodes.len() / 2 {
            node = 2 * node + usize::from(self.nodes[2 * node] != self.nodes[node]);
        }
        node - self.nodes.len() / 2
    }
}

pub struct Fault {
    pub row: Arc<Row>,
    pub friction: Arc<Sticking>,
    /// The time and the driver's place at which the present earthquake, or the last one, began.
    pub epoch: f64,
    driver: f64,
    /// For each block that waits on the driver alone, the driver's travel at which it slips.
    soonest: Soonest,
    pub ledger: Ledger,
    pub journal: Journal,
}

impl Fault {
    pub fn new(row: Arc<Row>, friction: Arc<Sticking>) -> Self {
        let soonest = Soonest { nodes: vec![f64::INFINITY; 2 * row.count().next_power_of_two()] };
        Self {
            ledger: Ledger::new(row.count()),
            row,
            friction,
            epoch: 0.0,
            driver: 0.0,
            soonest,
            journal: Journal::default(),
        }
    }

    pub fn reset(&mut self, t: f64) {
        (self.epoch, self.driver, self.journal.waits_until) = (t, self.row.speed * t, None);
        self.soonest.nodes.fill(f64::INFINITY);
        self.ledger.abandon();
    }

    /// The driver's place, so long after the epoch.
    #[inline]
    pub fn driver(&self, elapsed: f64) -> f64 {
        self.driver + self.row.speed * elapsed
    }

    /// The way that the driver pulls a block loose.
    pub fn direction(&self) -> f64 {
        self.row.speed.signum()
    }

    /// Leaves a stuck block, whose neighbours are stuck too, to wait on the driver.
    pub fn schedule(&mut self, block: usize, x: &[f64]) {
        let (row, direction) = (&*self.row, self.direction());
        let can_slip =
            row.speed != 0.0 && row.stiffness[block] > 0.0 && (direction > 0.0 || self.friction.slips_back);
        let lacking = self.friction.holding[block] - direction * row.pull(block, x[block], |i| x[i]);
        self.soonest.set(
            block,
            if can_slip { direction * x[block] + lacking / row.stiffness[block] } else { f64::INFINITY },
        );
    }

    pub fn unschedule(&mut self, block: usize) {
        self.soonest.set(block, f64::INFINITY);
    }

    /// How long after the epoch the next waiting block slips.
    #[inline]
    pub fn due(&self) -> f64 {
        (self.soonest.nodes[1] - self.direction() * self.driver) / self.row.speed.abs()
    }

    /// Takes the block that `due` speaks of.
    pub fn take_due(&mut self) -> usize {
        let block = self.soonest.winner();
        self.unschedule(block);
        block
    }

    /// When the next earthquake starts, given that the last ended so long after the epoch.
    pub fn next_start(&self, elapsed: f64) -> f64 {
        self.epoch + self.due().max(elapsed)
    }

    /// Moves the epoch to the start of the next earthquake, and returns its first block.
    pub fn jump(&mut self, elapsed: f64) -> usize {
        let driver = if self.due() > elapsed {
            self.direction() * self.soonest.nodes[1]
        } else {
            self.driver(elapsed)
        };
        (self.epoch, self.driver, self.journal.waits_until) = (self.next_start(elapsed), driver, None);
        self.take_due()
    }

    /// Ends the earthquake, so long after the epoch.
    pub fn close(&mut self, elapsed: f64, x: &[f64]) {
        self.journal.quakes.extend(self.ledger.close(self.epoch, elapsed, x));
        self.journal.waits_until = Some(self.next_start(elapsed));
    }
}
