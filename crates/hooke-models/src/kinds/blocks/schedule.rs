//! What both ways of sliding share: the blocks' places, when each stuck one is due to slip, and the
//! catalogue.
//!
//! While blocks slide, time and the driver's travel are counted from the first slip, so that a slip
//! of a microsecond keeps its digits after a billion seconds.

use std::sync::Arc;

use hooke_ode::engine::StepperState;
use serde::{Deserialize, Serialize};

use super::springs::{Springs, Sticking};
use crate::catalog::{EarthquakeLog, Patches};

/// A tournament between the blocks: changing one's value, and finding the least, cost the logarithm
/// of their number.
#[derive(Clone, Serialize, Deserialize)]
struct TournamentTree {
    /// The leaves are the second half; each other node holds the lesser of its two children.
    nodes: Vec<f64>,
}

impl TournamentTree {
    fn set(&mut self, block: usize, mut value: f64) {
        let mut node = self.nodes.len() / 2 + block;
        while node > 0 && self.nodes[node] != value {
            self.nodes[node] = value;
            (value, node) = (value.min(self.nodes[node ^ 1]), node / 2);
        }
    }

    /// The first block that has the least value.
    fn least(&self) -> usize {
        let mut node = 1;
        while node < self.nodes.len() / 2 {
            node = 2 * node + usize::from(self.nodes[2 * node] != self.nodes[node]);
        }
        node - self.nodes.len() / 2
    }
}

#[derive(Clone)]
pub struct SlipSchedule {
    pub springs: Arc<Springs>,
    pub friction: Arc<Sticking>,
    /// The time and the driver's place at which the present sliding, or the last, began.
    pub epoch: f64,
    driver: f64,
    /// For each block that waits on the driver alone, the driver's travel at which it slips.
    queue: TournamentTree,
    pub patches: Patches,
    pub log: EarthquakeLog,
}

impl SlipSchedule {
    pub fn save(&self) -> StepperState {
        StepperState::new((
            self.epoch,
            self.driver,
            &self.queue,
            &self.patches,
            &self.log,
        ))
    }

    pub fn restore(&mut self, saved: &StepperState) {
        (self.epoch, self.driver, self.queue, self.patches, self.log) = saved.get();
    }

    pub fn new(springs: Arc<Springs>, friction: Arc<Sticking>) -> Self {
        let queue = TournamentTree {
            nodes: vec![f64::INFINITY; 2 * springs.count().next_power_of_two()],
        };
        Self {
            patches: Patches::new(springs.count(), springs.is_periodic),
            springs,
            friction,
            epoch: 0.0,
            driver: 0.0,
            queue,
            log: EarthquakeLog::default(),
        }
    }

    pub fn reset(&mut self, t: f64) {
        (self.epoch, self.driver, self.log.waits_until) = (t, self.springs.driver(t), None);
        self.queue.nodes.fill(f64::INFINITY);
        self.patches.abandon();
    }

    /// The driver's place, so long after the epoch.
    #[inline]
    pub fn driver(&self, elapsed: f64) -> f64 {
        self.driver + self.springs.speed * elapsed
    }

    /// The way that the driver pulls a block loose.
    pub fn direction(&self) -> f64 {
        self.springs.speed.signum()
    }

    /// Leaves a stuck block, whose neighbours are stuck too, to wait on the driver.
    pub fn enqueue(&mut self, block: usize, x: impl Fn(usize) -> f64) {
        let (springs, direction) = (&*self.springs, self.direction());
        let can_slip = springs.speed != 0.0
            && springs.stiffness[block] > 0.0
            && (direction > 0.0 || self.friction.slips_back);
        let lacking = self.friction.holding[block] - direction * springs.pull(block, x(block), &x);
        self.queue.set(
            block,
            if can_slip {
                direction * x(block) + lacking / springs.stiffness[block]
            } else {
                f64::INFINITY
            },
        );
    }

    pub fn dequeue(&mut self, block: usize) {
        self.queue.set(block, f64::INFINITY);
    }

    /// How long after the epoch the next waiting block slips.
    #[inline]
    pub fn due(&self) -> f64 {
        (self.queue.nodes[1] - self.direction() * self.driver) / self.springs.speed.abs()
    }

    /// Takes the block that `due` speaks of.
    pub fn take_due(&mut self) -> usize {
        let block = self.queue.least();
        self.dequeue(block);
        block
    }

    /// When the next earthquake starts, given that the last ended so long after the epoch.
    pub fn next_start(&self, elapsed: f64) -> f64 {
        self.epoch + self.due().max(elapsed)
    }

    /// Moves the epoch to the start of the next earthquake, and returns its first block.
    pub fn jump(&mut self, elapsed: f64) -> usize {
        let driver = if self.due() > elapsed {
            self.direction() * self.queue.nodes[1]
        } else {
            self.driver(elapsed)
        };
        (self.epoch, self.driver, self.log.waits_until) = (self.next_start(elapsed), driver, None);
        self.take_due()
    }

    /// Notes that a block starts from `x`, so long after the epoch.
    pub fn start(&mut self, block: usize, elapsed: f64, x: f64) {
        self.dequeue(block);
        self.patches.start(block, elapsed, x);
    }

    /// Notes that a block stops at `x`, so long after the epoch.
    pub fn stop(&mut self, block: usize, elapsed: f64, x: f64) {
        let ended = self.patches.stop(block, [self.epoch, elapsed], x);
        self.log.quakes.extend(ended);
    }

    /// Notes that all the blocks are stuck, so long after the epoch.
    pub fn wait(&mut self, elapsed: f64) {
        self.log.waits_until = Some(self.next_start(elapsed));
    }
}
