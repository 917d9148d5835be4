//! A model's formulas together with those of small offsets from its motion: w′ = (∂f/∂y)·w.

use std::sync::Arc;

use hooke_expr::graph::{Graph, Term, ZERO};
use hooke_ode::engine::Settings;

use super::motion::Motion;
use super::stepping::Compiled;
use crate::extensions::Extensions;
use crate::picture::Picture;
use crate::stepper::ModelStepper;
use crate::{Energy, Extent, Facts, Family, Layout, Model, Timescales};

/// The equations, which serve every model of one form.
#[derive(Clone)]
pub struct TangentEquations {
    motion: Arc<Motion>,
    layout: Layout,
}

impl TangentEquations {
    /// For so many offsets. None if the model has no formulas, or they would be too many.
    pub fn new(model: &dyn Model, count: usize) -> Option<Self> {
        let (own, n) = (model.extensions().vectorized?, model.layout().dimension());
        let (expansion, mut graph) = (own.expansion(n)?, Graph::default());
        let (formulas, features) = expansion.formulas();
        let mut outputs = graph.add_formulas(formulas);
        let watched = outputs.split_off(outputs.len() - features.len());
        let velocities = (outputs.len()..n).map(|i| graph.state(i));
        let mut rates: Vec<Term> = velocities.chain(outputs).collect();
        for offset in 1..=count {
            let seeds: Vec<Term> = (0..n).map(|i| graph.state(offset * n + i)).collect();
            let slopes = graph.gradients(&rates[..n], None, |i| Some((0, *seeds.get(i)?)));
            let along = |slopes: Vec<(usize, Term)>| slopes.first().map_or(ZERO, |slope| slope.1);
            rates.extend(slopes.into_iter().map(along));
            if graph.is_overfull() {
                return None;
            }
        }
        let parameters = own.expansion_parameters().len();
        Some(Self {
            motion: Motion::of_rates(&graph, &rates, (features, &watched), parameters)?,
            layout: Layout::new(vec![Family::numbered("y", "", rates.len())]),
        })
    }

    /// With the numbers of a model of that form. Its state is the model's, and then each offset.
    pub fn around(&self, model: &Arc<dyn Model>) -> Option<Arc<dyn Model>> {
        let parameters = model.extensions().vectorized?.expansion_parameters();
        Some(Arc::new(WithOffsets {
            model: model.clone(),
            compiled: Compiled::new(self.motion.clone(), parameters),
            layout: self.layout.clone(),
        }))
    }
}

struct WithOffsets {
    model: Arc<dyn Model>,
    compiled: Compiled,
    layout: Layout,
}

impl WithOffsets {
    fn motion<'a>(&self, y: &'a [f64]) -> &'a [f64] {
        &y[..self.model.layout().dimension()]
    }
}

impl Model for WithOffsets {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        let mut start = self.model.start();
        start.resize(self.layout.dimension(), 0.0);
        start
    }

    fn facts(&self) -> Facts {
        self.model.facts()
    }

    fn timescales(&self) -> Timescales {
        self.model.timescales()
    }

    fn energy(&self, t: f64, y: &[f64]) -> Energy {
        self.model.energy(t, self.motion(y))
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        self.compiled.stepper(&[], settings, t, y)
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        self.model.draw(t, self.motion(y), picture);
    }

    fn extent(&self) -> Extent {
        self.model.extent()
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            vectorized: Some(&self.compiled),
            ..Extensions::default()
        }
    }
}
