//! Formulas as the Taylor method needs them: a kernel for each order, which takes a whole step.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hooke_expr::{
    Feature, Formulas, Functions, Recorder, Series, Tiered, VectorCode, compile_for_lanes,
};
use hooke_ode::engine::expansion::{Inputs, Kernel, Outputs};
use hooke_ode::engine::taylor::{self, Errors, ORDERS};
use hooke_simd::{Arithmetic, Level, Scalar, Sines, dispatch};

pub struct Expansion {
    /// The rates, or the accelerations, and then the features.
    formulas: Formulas,
    dimension: usize,
    features: Vec<Feature>,
    kernels: Vec<OnceLock<Option<Arc<TaylorKernel>>>>,
}

pub struct TaylorKernel {
    pub series: Series,
    dimension: usize,
    features: Vec<Feature>,
    level: Level,
    tiered: Tiered,
}

impl Expansion {
    pub fn new(formulas: Formulas, dimension: usize, features: Vec<Feature>) -> Self {
        Self {
            formulas,
            dimension,
            features,
            kernels: vec![OnceLock::new(); ORDERS.end() + 1],
        }
    }

    pub fn formulas(&self) -> (&Formulas, &[Feature]) {
        (&self.formulas, &self.features)
    }

    /// None if it is too large.
    pub fn kernel(&self, order: usize) -> Option<Arc<TaylorKernel>> {
        let make = || {
            let count = self.formulas.count() - self.features.len();
            let series = Series::new(&self.formulas, [self.dimension, count], order)?;
            Some(Arc::new(TaylorKernel {
                tiered: Tiered::new(series.operations()),
                series,
                dimension: self.dimension,
                features: self.features.clone(),
                level: hooke_simd::level(),
            }))
        };
        self.kernels[order].get_or_init(make).clone()
    }

    /// As `Expandable::kernel`.
    pub fn loaded_kernel(
        &self,
        order: usize,
        parameters: &[f64],
        memory: &mut Vec<f64>,
    ) -> Option<Arc<dyn Kernel>> {
        let kernel = self.kernel(order)?;
        memory.clear();
        memory.resize(kernel.series.length(), 0.0);
        kernel
            .series
            .steady_values(parameters)
            .for_each(|(place, value)| memory[place] = value);
        Some(kernel)
    }
}

impl TaylorKernel {
    /// It is zero if nothing narrow can lie within this share of the unit.
    #[inline(always)]
    fn screen<M: Arithmetic>(&self, m: M, share: M::N, memory: &[M::N]) -> M::N {
        let (zero, mut excess) = (m.splat(0.0), m.splat(-0.0));
        for (index, feature) in self.features.iter().enumerate() {
            let terms = &memory[self.series.watched_terms(index)];
            // The second term is zero, but passes on a NaN.
            let own = feature.excess(m, terms[0], taylor::reach(m, terms, share));
            excess = excess + m.mul_add(zero, own, m.max(own, zero));
        }
        excess
    }

    /// As `Kernel::step`, in one memory.
    #[inline(always)]
    pub fn step_in_place<M: Arithmetic>(
        &self,
        (m, functions): (M, &mut impl Functions<M::N>),
        share: M::N,
        inputs: &[M::N],
        [memory, outputs]: [&mut [M::N]; 2],
    ) {
        let (&[t, unit, ratio, rtol], atol) =
            inputs.split_first_chunk().expect("they are `Inputs`");
        let (results, weights) = outputs.split_at_mut(Outputs::BEFORE_WEIGHTS);
        let excess = self.screen(m, share, memory);
        // Each weight's place holds a slope until then.
        for (i, slope) in weights.iter_mut().enumerate() {
            let terms = &mut memory[self.series.terms(i)];
            [terms[0], *slope] = taylor::sum(m, terms, share);
        }
        self.series.expand((m, functions), [t, unit], memory);
        let mut errors = Errors {
            last_terms: m.splat(-0.0),
            defect: m.splat(-0.0),
        };
        for (i, weight) in weights.iter_mut().enumerate() {
            let magnitude = self.series.rate_magnitude(m, memory, i) * m.abs(unit);
            let (terms, slope) = (&memory[self.series.terms(i)], *weight);
            *weight = errors.add_terms(m, terms, [rtol, atol[i]], magnitude);
            if !self.series.is_integral(i) {
                errors.add_defect(m, m.mul_add(slope, ratio, -terms[1]) * *weight);
            }
        }
        results.copy_from_slice(&[errors.last_terms, errors.defect, excess]);
    }

    /// The parts of the memory that a step leaves to the next.
    pub fn carried(&self) -> impl Iterator<Item = Range<usize>> {
        let of_features = (0..self.features.len()).map(|index| self.series.watched_terms(index));
        std::iter::once(0..self.series.terms(self.dimension).start).chain(of_features)
    }

    /// The last step's memory is in the slice `from`.
    fn record(&self, recorder: &Recorder, from: usize) {
        let mut memory = recorder.load(from, self.series.length());
        self.series
            .constants()
            .for_each(|(place, value)| memory[place] = recorder.splat(value));
        let inputs = recorder.load(1, Inputs::BEFORE_ATOL + self.dimension);
        let mut outputs = vec![recorder.splat(0.0); Outputs::BEFORE_WEIGHTS + self.dimension];
        self.step_in_place(
            (recorder, &mut &*recorder),
            recorder.argument(),
            &inputs,
            [&mut memory, &mut outputs],
        );
        self.carried()
            .flatten()
            .for_each(|place| recorder.store(2, place, memory[place]));
        memory
            .iter()
            .enumerate()
            .for_each(|(place, &value)| recorder.offer(2, place, value));
        outputs
            .iter()
            .enumerate()
            .for_each(|(place, &value)| recorder.store(3, place, value));
    }

    /// Code for `step_in_place`. Its slices are an empty one, the inputs, the memory and the
    /// outputs.
    pub fn vector_code(&self, level: Level, vectors: usize) -> Option<VectorCode> {
        compile_for_lanes(level, [self.series.operations(), vectors], |recorder| {
            self.record(recorder, 2)
        })
    }

    #[inline(never)]
    fn interpret(&self, share: f64, [from, inputs]: [&[f64]; 2], [to, outputs]: [&mut [f64]; 2]) {
        self.tiered
            .count_run(self.level, |recorder| self.record(recorder, 0));
        self.carried()
            .for_each(|places| to[places.clone()].copy_from_slice(&from[places]));
        dispatch!(self.level, |simd| {
            let m = Scalar(simd);
            self.step_in_place((m, &mut Sines::new(m, true)), share, inputs, [to, outputs]);
        });
    }
}

impl Kernel for TaylorKernel {
    fn step(&self, share: f64, from: [&[f64]; 2], to: [&mut [f64]; 2]) {
        match self.tiered.code() {
            Some(code) => code.run(share, from, to),
            None => self.interpret(share, from, to),
        }
    }
}
