//! Where the vertices are expected over the next steps: on straight paths, within a tolerance.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::geometry::Margins;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Path {
    pub start: DVec3,
    /// In each step.
    stride: DVec3,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Forecast {
    pub paths: Vec<Path>,
    /// The steps that it covers, and those of them before the present one.
    pub length: u32,
    pub age: u32,
}

/// What a search reads of every vertex.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    pub forecast: &'a Forecast,
    pub margins: &'a [Margins],
    /// Whether its path is new since the last search.
    pub is_new: &'a [bool],
}

impl Path {
    /// Along the move of this step.
    fn through(before: DVec3, after: DVec3, step: u32) -> Self {
        let stride = after - before;
        Self {
            start: before - f64::from(step) * stride,
            stride,
        }
    }

    #[inline(always)]
    pub fn at(&self, steps: u32) -> DVec3 {
        self.start + f64::from(steps) * self.stride
    }

    /// As seen from another.
    #[inline(always)]
    pub fn less(&self, other: &Self) -> Self {
        Self {
            start: self.start - other.start,
            stride: self.stride - other.stride,
        }
    }
}

impl Forecast {
    /// From the end of a move, and along it.
    pub fn begin(&mut self, [before, after]: [&[DVec3]; 2], length: u32) {
        let path = |(&before, &start): (&DVec3, &DVec3)| Path {
            start,
            stride: start - before,
        };
        self.paths.clear();
        self.paths.extend(before.iter().zip(after).map(path));
        (self.length, self.age) = (length, 0);
    }

    /// The start of the present step, and its own end.
    #[inline(always)]
    pub fn rest(&self) -> [u32; 2] {
        [self.age, self.length]
    }

    /// If a vertex has left its path, that one gets a new path, and so does each that soon would.
    /// Returns how many, and marks them.
    pub fn correct(
        &mut self,
        margins: &[Margins],
        [before, after]: [&[DVec3]; 2],
        is_new: &mut [bool],
    ) -> usize {
        let steps = self.age + 1;
        let is_out = |path: &Path, at: &DVec3, most: f64| {
            let squared = path.at(steps).distance_squared(*at);
            squared > most * most || squared.is_nan()
        };
        let all = self.paths.iter().zip(after).zip(margins);
        if !all.fold(false, |is_any, ((path, at), own)| {
            is_any | is_out(path, at, own.tolerance)
        }) {
            return 0;
        }
        for (vertex, (path, is_new)) in self.paths.iter_mut().zip(&mut *is_new).enumerate() {
            *is_new = is_out(path, &after[vertex], margins[vertex].tolerance / 2.0);
            if *is_new {
                *path = Path::through(before[vertex], after[vertex], self.age);
            }
        }
        is_new.iter().filter(|&&own| own).count()
    }
}
