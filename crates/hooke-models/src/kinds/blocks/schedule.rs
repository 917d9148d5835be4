//! What both ways of sliding share: the blocks' places, when each stuck one is due to slip, and the
//! catalogue.
//!
//! While blocks slide, time and the driver's travel are counted from the first slip, so that a slip
//! of a microsecond keeps its digits after a billion seconds.

use std::sync::Arc;

use hooke_ode::ErrorKind;
use hooke_ode::engine::StepperState;
use serde::{Deserialize, Serialize};

use super::springs::{Springs, Sticking};
use crate::Grid;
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

/// For each block that waits on the driver alone, the driver's travel in one direction at which it
/// slips.
#[derive(Clone, Serialize, Deserialize)]
struct Queue {
    direction: f64,
    travels: TournamentTree,
}

impl Queue {
    /// How much farther the driver must go from this place.
    #[inline]
    fn lacking(&self, driver: f64) -> f64 {
        self.travels.nodes[1] - self.direction * driver
    }
}

#[derive(Clone)]
pub struct SlipSchedule {
    pub springs: Arc<Springs>,
    pub friction: Arc<Sticking>,
    /// The time and the driver's place at which the present sliding, or the last, began.
    pub epoch: f64,
    driver: f64,
    /// One for each way in which the driver can pull a block loose.
    queues: Vec<Queue>,
    /// How long after the epoch the wait ends, while all the blocks are stuck.
    wait_end: f64,
    pub patches: Patches,
    pub log: EarthquakeLog,
}

impl SlipSchedule {
    pub fn save(&self) -> StepperState {
        StepperState::new((
            self.epoch,
            self.driver,
            &self.queues,
            self.wait_end,
            &self.patches,
            &self.log,
        ))
    }

    pub fn restore(&mut self, saved: &StepperState) {
        (
            self.epoch,
            self.driver,
            self.queues,
            self.wait_end,
            self.patches,
            self.log,
        ) = saved.get();
    }

    pub fn new(springs: Arc<Springs>, friction: Arc<Sticking>, grid: Grid) -> Self {
        let can_pull = |&direction: &f64| {
            let driver = &springs.driver;
            (direction > 0.0 || friction.slips_back)
                && (!driver.is_steady() || direction * driver.speed > 0.0)
        };
        let queue = |direction| Queue {
            direction,
            travels: TournamentTree {
                nodes: vec![f64::INFINITY; 2 * springs.count().next_power_of_two()],
            },
        };
        Self {
            patches: Patches::new(grid),
            queues: [1.0, -1.0]
                .into_iter()
                .filter(can_pull)
                .map(queue)
                .collect(),
            springs,
            friction,
            epoch: 0.0,
            driver: 0.0,
            wait_end: 0.0,
            log: EarthquakeLog::default(),
        }
    }

    pub fn reset(&mut self, t: f64) {
        (self.epoch, self.driver, self.log.waits_until) = (t, self.springs.driver(t), None);
        self.queues
            .iter_mut()
            .for_each(|queue| queue.travels.nodes.fill(f64::INFINITY));
        self.patches.abandon();
    }

    /// The driver's place, so long after the epoch.
    #[inline]
    pub fn driver(&self, elapsed: f64) -> f64 {
        self.driver + self.springs.driver.travel(self.epoch, elapsed)
    }

    /// Leaves a stuck block, whose neighbours are stuck too, to wait on the driver.
    pub fn enqueue(&mut self, block: usize, x: impl Fn(usize) -> f64) {
        let (stiffness, pull) = (
            self.springs.stiffness[block],
            self.springs.pull(block, x(block), &x),
        );
        for Queue { direction, travels } in self.queues.iter_mut().filter(|_| stiffness > 0.0) {
            let lacking = self.friction.holding[block] - *direction * pull;
            travels.set(block, *direction * x(block) + lacking / stiffness);
        }
    }

    pub fn dequeue(&mut self, block: usize) {
        self.queues
            .iter_mut()
            .for_each(|queue| queue.travels.set(block, f64::INFINITY));
    }

    /// The first time in a range at which a waiting block slips, or else how far it has looked.
    /// Times count from the epoch.
    #[inline]
    fn search(&self, [from, to]: [f64; 2]) -> Result<f64, f64> {
        let driver = &self.springs.driver;
        if !driver.is_steady() {
            let is_due = |travel: f64| {
                self.queues
                    .iter()
                    .any(|own| own.lacking(self.driver + travel) <= 0.0)
            };
            return driver.arrival(self.epoch, [from, to], is_due);
        }
        let due = self
            .queues
            .first()
            .map(|own| own.lacking(self.driver) / driver.speed.abs());
        due.filter(|&due| due <= to)
            .map(|due| due.max(from))
            .ok_or(to)
    }

    #[inline]
    pub fn due_within(&self, from: f64, to: f64) -> Option<f64> {
        self.search([from, to]).ok()
    }

    /// Takes a block that is due by this time, with the way that it slides.
    #[inline]
    pub fn take_due(&mut self, elapsed: f64) -> Option<(usize, f64)> {
        self.due_within(elapsed, elapsed)?;
        let queue = self.nearest_queue(elapsed)?;
        let due = (queue.travels.least(), queue.direction);
        self.dequeue(due.0);
        Some(due)
    }

    fn nearest_queue(&self, elapsed: f64) -> Option<&Queue> {
        let driver = self.driver(elapsed);
        self.queues
            .iter()
            .min_by(|a, b| a.lacking(driver).total_cmp(&b.lacking(driver)))
    }

    /// At the end of a wait that began so long after the epoch, moves the epoch there, and returns
    /// the earthquake's first block. There is none if a driver whose speed changes has not yet
    /// reached one, and the wait then goes on.
    pub fn jump(&mut self, elapsed: f64) -> Result<Option<(usize, f64)>, ErrorKind> {
        let end = self.wait_end;
        let driver = match self.nearest_queue(end).filter(|_| end > elapsed) {
            Some(queue) => queue.direction * queue.travels.nodes[1],
            None => self.driver(end),
        };
        let Some(first) = self.take_due(end) else {
            self.wait(end);
            return if self.wait_end > end {
                Ok(None)
            } else {
                Err(ErrorKind::OutsideDomain)
            };
        };
        (self.epoch, self.driver, self.log.waits_until) = (self.epoch + end, driver, None);
        Ok(Some(first))
    }

    /// Notes that a block starts from `x`, so long after the epoch.
    pub fn start(&mut self, block: usize, elapsed: f64, x: f64) {
        self.dequeue(block);
        self.patches
            .start((block, &self.springs.neighbours(block)), elapsed, x);
    }

    /// Notes that a block stops at `x`, so long after the epoch.
    pub fn stop(&mut self, block: usize, elapsed: f64, x: f64) {
        let ended = self.patches.stop(block, [self.epoch, elapsed], x);
        self.log.quakes.extend(ended);
    }

    /// Notes that all the blocks are stuck, so long after the epoch.
    pub fn wait(&mut self, elapsed: f64) {
        let (Ok(end) | Err(end)) = self.search([elapsed, f64::INFINITY]);
        (self.wait_end, self.log.waits_until) = (end, Some(self.epoch + end));
    }
}
