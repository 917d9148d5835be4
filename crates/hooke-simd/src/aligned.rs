//! Numbers that start on a cache line, so that no vector of them straddles two.

use std::ops::{Deref, DerefMut, Range};

const LINE: usize = 64;

pub struct Aligned {
    buffer: Vec<f64>,
    used: Range<usize>,
}

impl Aligned {
    pub fn zeros(count: usize) -> Self {
        let buffer = vec![0.0; count + LINE / size_of::<f64>()];
        let first = buffer.as_ptr().addr().wrapping_neg() % LINE / size_of::<f64>();
        Self {
            buffer,
            used: first..first + count,
        }
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Aligned {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.buffer[self.used.clone()]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.buffer[self.used.clone()]
    }
}
