//! Some quantities against another, along a run of any length, in bounded memory.

use serde::{Deserialize, Serialize};

use crate::trace::Trace;
use crate::{Quantity, Readout, Simulation};

/// A curve that may turn back.
#[derive(Clone, Serialize, Deserialize)]
pub enum Curve {
    /// One that only goes on across.
    Trace(Trace),
    /// It keeps one in `stride` of the points that it has seen, and the last.
    Path {
        points: Vec<[f64; 2]>,
        last: Option<[f64; 2]>,
        most: usize,
        stride: u64,
        seen: u64,
    },
}

impl Curve {
    /// Past so many points, it keeps every second one.
    pub fn path(most: usize) -> Self {
        Self::Path {
            points: Vec::new(),
            last: None,
            most,
            stride: 1,
            seen: 0,
        }
    }

    pub fn push(&mut self, point: [f64; 2]) {
        match self {
            Self::Trace(trace) => trace.push(point),
            Self::Path {
                points,
                last,
                most,
                stride,
                seen,
            } => {
                *last = Some(point);
                points.extend(last.take_if(|_| seen.is_multiple_of(*stride)));
                *seen += 1;
                if points.len() == *most {
                    (*points, *stride) = (points.drain(..).step_by(2).collect(), 2 * *stride);
                }
            }
        }
    }

    pub fn points(&self) -> Vec<[f64; 2]> {
        match self {
            Self::Trace(trace) => trace.points(),
            Self::Path { points, last, .. } => points.iter().chain(last).copied().collect(),
        }
    }
}

pub struct Paths {
    /// The one across, and then those upward.
    pub quantities: Vec<Quantity>,
    pub curves: Vec<Curve>,
}

impl Paths {
    /// Each keeps up to so many points, unless it is against the time.
    pub fn new(quantities: Vec<Quantity>, most: usize) -> Self {
        let curve = match &*quantities[0].name {
            "t" => Curve::Trace(Trace::default()),
            _ => Curve::path(most),
        };
        Self {
            curves: vec![curve; quantities.len() - 1],
            quantities,
        }
    }

    /// Adds the simulation's present.
    pub fn record(&mut self, simulation: &Simulation) {
        let readout = Readout::new(simulation);
        let x = readout.value(&self.quantities[0]);
        for (curve, quantity) in self.curves.iter_mut().zip(&self.quantities[1..]) {
            curve.push([x, readout.value(quantity)]);
        }
    }

    pub fn points(&self) -> Vec<Vec<[f64; 2]>> {
        self.curves.iter().map(Curve::points).collect()
    }
}
