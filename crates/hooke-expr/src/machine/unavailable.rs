//! A target without machine code, such as the browser.

use hooke_simd::{Lanes, Level, Simd};

use crate::Trace;

pub enum MachineCode {}

impl MachineCode {
    pub const IS_AVAILABLE: bool = false;

    pub fn compile(_trace: Trace, _level: Level) -> Option<Self> {
        None
    }

    pub fn run(&self, _argument: f64, _read: [&[f64]; 2], _written: [&mut [f64]; 2]) {
        match *self {}
    }
}

pub enum VectorCode {}

impl VectorCode {
    pub fn compile(_trace: &Trace, _level: Level, _vectors: usize) -> Option<Self> {
        None
    }

    pub fn run<S: Simd, const K: usize>(
        &mut self,
        _simd: S,
        _argument: &Lanes<S, K>,
        _read: [&[Lanes<S, K>]; 2],
        _written: [&mut [Lanes<S, K>]; 2],
    ) {
        match *self {}
    }
}
