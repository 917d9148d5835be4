//! The groups of blocks that leapfrog steps together, and which of them are awake.
//!
//! Each block has a slot. A row's slots are filled up to whole groups, and an empty group follows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A multiple of every vector's width.
pub const GROUP: usize = 16;

/// Neighbouring groups that are awake.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stretch {
    pub row: usize,
    pub groups: Range<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Groups {
    columns: usize,
    /// With the empty one.
    in_a_row: usize,
    is_awake: Vec<bool>,
    awake: Vec<usize>,
    /// It is empty while it is out of date.
    stretches: Vec<Stretch>,
}

impl Groups {
    pub fn slots_in_a_row(columns: usize) -> usize {
        columns.next_multiple_of(GROUP) + GROUP
    }

    pub fn new(columns: usize, rows: usize) -> Self {
        let in_a_row = Self::slots_in_a_row(columns) / GROUP;
        Self {
            columns,
            in_a_row,
            is_awake: vec![false; rows * in_a_row],
            awake: Vec::new(),
            stretches: Vec::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.is_awake.len()
    }

    /// From a slot to that of the same column in the next row.
    #[inline]
    pub fn stride(&self) -> usize {
        self.in_a_row * GROUP
    }

    #[inline]
    pub fn slot(&self, block: usize) -> usize {
        match block < self.columns {
            true => block,
            false => {
                block
                    + (block as u32 / self.columns as u32) as usize * (self.stride() - self.columns)
            }
        }
    }

    pub fn blocks(&self, group: usize) -> Range<usize> {
        let (start, column) = (
            group / self.in_a_row * self.columns,
            group % self.in_a_row * GROUP,
        );
        start + column.min(self.columns)..start + (column + GROUP).min(self.columns)
    }

    /// Returns whether it was asleep.
    #[inline]
    pub fn wake(&mut self, group: usize) -> bool {
        let was_asleep = !std::mem::replace(&mut self.is_awake[group], true);
        if was_asleep {
            self.awake.push(group);
            self.stretches.clear();
        }
        was_asleep
    }

    /// Puts the others of those that are awake to sleep.
    pub fn retain(&mut self, mut is_busy: impl FnMut(&Self, usize) -> bool) {
        let mut awake = std::mem::take(&mut self.awake);
        awake.retain(|&group| {
            self.is_awake[group] = is_busy(self, group);
            self.is_awake[group]
        });
        self.awake = awake;
        self.stretches.clear();
    }

    #[inline]
    pub fn stretches(&mut self) -> &[Stretch] {
        if self.stretches.is_empty() {
            self.list_stretches();
        }
        &self.stretches
    }

    #[inline(never)]
    fn list_stretches(&mut self) {
        // All but the last few are in order, which the stable sort makes use of.
        self.awake.sort();
        self.stretches
            .extend(self.awake.chunk_by(|a, b| a + 1 == *b).map(|run| Stretch {
                row: run[0] / self.in_a_row,
                groups: run[0]..run[run.len() - 1] + 1,
            }));
    }
}
