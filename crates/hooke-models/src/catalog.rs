//! Recording earthquakes.

/// One earthquake: from a first slip until all the blocks are stuck.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Earthquake {
    /// When its first block slipped.
    pub start: f64,
    /// How long it lasted.
    pub duration: f64,
    /// The block that slipped first.
    pub first_block: usize,
    /// How many blocks moved.
    pub blocks: usize,
    /// The lowest and the highest block that moved.
    pub extent: [usize; 2],
    /// The sum of their net slips.
    pub moment: f64,
}

impl Earthquake {
    /// The natural logarithm of the moment's size.
    pub fn magnitude(&self) -> f64 {
        self.moment.abs().ln()
    }
}

/// What a stepper has to tell of earthquakes.
#[derive(Clone, Default)]
pub struct EarthquakeLog {
    pub quakes: Vec<Earthquake>,
    /// While all the blocks are stuck, when the next will slip.
    pub waits_until: Option<f64>,
}

/// Where each block that may have moved in the present earthquake was before it.
#[derive(Clone)]
pub struct MovedBlocks {
    is_touched: Vec<bool>,
    touched: Vec<(usize, f64)>,
}

impl MovedBlocks {
    pub fn new(blocks: usize) -> Self {
        Self {
            is_touched: vec![false; blocks],
            touched: Vec::new(),
        }
    }

    /// The first block touched is the earthquake's first.
    pub fn touch(&mut self, block: usize, x: f64) {
        if !std::mem::replace(&mut self.is_touched[block], true) {
            self.touched.push((block, x));
        }
    }

    pub fn abandon(&mut self) {
        self.touched
            .drain(..)
            .for_each(|(block, _)| self.is_touched[block] = false);
    }

    /// None if nothing moved after all.
    pub fn close(&mut self, start: f64, duration: f64, x: &[f64]) -> Option<Earthquake> {
        let first_block = self.touched.first()?.0;
        let mut quake = Earthquake {
            start,
            duration,
            first_block,
            blocks: 0,
            extent: [first_block; 2],
            moment: 0.0,
        };
        for &(block, before) in self
            .touched
            .iter()
            .filter(|&&(block, before)| x[block] != before)
        {
            (quake.blocks, quake.moment) = (quake.blocks + 1, quake.moment + (x[block] - before));
            quake.extent = [quake.extent[0].min(block), quake.extent[1].max(block)];
        }
        self.abandon();
        (quake.blocks > 0).then_some(quake)
    }
}

/// Which earthquakes count.
#[derive(Clone, Copy, Debug)]
pub struct Catalog {
    pub after: f64,
    /// The range of moments that the exponent is fitted to.
    pub fit: Option<[f64; 2]>,
}

impl Catalog {
    pub fn measure_names(&self) -> &'static [&'static str] {
        &["earthquakes", "exponent", "exponent_error"][..if self.fit.is_some() { 3 } else { 1 }]
    }
}
