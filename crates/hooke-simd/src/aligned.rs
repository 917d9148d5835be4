//! Numbers that start on a cache line, so that no vector of them straddles two.

use std::ops::{Deref, DerefMut, Range};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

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

impl From<&[f64]> for Aligned {
    fn from(values: &[f64]) -> Self {
        let mut copy = Self::zeros(values.len());
        copy.copy_from_slice(values);
        copy
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl Serialize for Aligned {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'a> Deserialize<'a> for Aligned {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|values| Self::from(&values[..]))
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
