//! Keeping a list of all the pairs that can touch in the present step.
//!
//! A search lists those that can touch while every vertex keeps to its forecast. Only relative
//! motion counts, so speed itself costs nothing. Where a vertex strays, it alone is searched for
//! again.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use hooke_ode::ErrorKind;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::candidates::{Candidates, Workspace};
use super::forecast::{Forecast, Outlook};
use super::geometry::{Body, Geometry};
use super::pair::Pair;
use super::tree::Fan;
use crate::network::Network;

/// A forecast lasts until the usual triangle has turned or stretched by this share of its size.
const CHANGE_IN_A_FORECAST: f64 = 0.12;
const LONGEST_FORECAST: u32 = 128;
/// A long thin triangle soon turns by its height, though mostly in a way that adds no pairs.
const FORECAST_IF_THIN: u32 = 6;
/// For each fan. Only a motion that has blown up has more.
const MOST_PAIRS_OF_FANS: usize = 400;
pub const TOO_CROWDED: ErrorKind = ErrorKind::StepVanished;
const FANS_FOR_A_THREAD: usize = 24;

/// The order of the pairs is that of the pushes, so all this is state.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    pub pairs: Vec<Pair>,
    forecast: Forecast,
    /// The links' marks when the forecast began. A torn triangle takes part until it ends.
    broken: Vec<f64>,
    /// The cloth's, when it is saved.
    cones: Vec<u32>,
}

pub struct Search {
    network: Arc<Network>,
    pub geometry: Arc<Geometry>,
    touches_itself: bool,
    /// Zero for a solid's corners.
    pub inverse_masses: Vec<f64>,
    pub listing: Listing,
    /// As `Geometry::bodies` has them.
    bodies: Vec<Bounds>,
    is_new: Vec<bool>,
    has_new_pairs: bool,
}

impl Search {
    pub fn new(network: Arc<Network>, touches_itself: bool) -> Self {
        let (geometry, mut inverse_masses) = (network.geometry().clone(), network.inverse_masses());
        inverse_masses.resize(geometry.rest.len(), 0.0);
        let mut search = Self {
            is_new: vec![true; geometry.rest.len()],
            network,
            geometry,
            touches_itself,
            inverse_masses,
            listing: Listing::default(),
            bodies: Vec::new(),
            has_new_pairs: false,
        };
        search.make_bodies();
        search
    }

    fn make_bodies(&mut self) {
        let bodies = self.geometry.bodies(&self.network, &self.listing.broken);
        let bounds = |(index, body)| Bounds::new(body, index == 0 && self.touches_itself);
        self.bodies = bodies.into_iter().enumerate().map(bounds).collect();
    }

    pub fn save(&self) -> Listing {
        Listing {
            cones: self.bodies[0].cones.clone(),
            ..self.listing.clone()
        }
    }

    pub fn restore(&mut self, listing: Listing) {
        self.listing = listing;
        self.make_bodies();
        if !self.is_due() {
            self.is_new.fill(true);
            self.refit();
            self.bodies[0].cones = std::mem::take(&mut self.listing.cones);
        }
    }

    /// Whether the next step needs a new forecast.
    pub fn is_due(&self) -> bool {
        self.listing.forecast.age == self.listing.forecast.length
    }

    pub fn forget(&mut self) {
        self.listing.forecast.age = self.listing.forecast.length;
    }

    pub fn end_step(&mut self) {
        self.sort();
        self.listing.forecast.age += 1;
    }

    /// Any change in the order of the pushes would jolt a heap.
    fn sort(&mut self) {
        if std::mem::take(&mut self.has_new_pairs) {
            self.listing.pairs.sort_by_key(Pair::key);
        }
    }

    /// Begins a forecast from the second of these places.
    fn foresee(&mut self, places: [&[DVec3]; 2], broken: &[f64]) {
        if self.listing.broken != broken {
            broken.clone_into(&mut self.listing.broken);
            self.make_bodies();
        }
        let fans = &self.bodies[0].body.tree.fans;
        let change = |fan: &Fan| {
            let [middle, a, b] = [0, 1, 2].map(|k| fan.vertices()[k] as usize);
            let spoke = |end: usize, to: usize| places[end][to] - places[end][middle];
            let moved = |to: usize| spoke(1, to).distance_squared(spoke(0, to));
            let sizes = [self.geometry.margins[middle].size, spoke(0, a).length()];
            moved(a).max(moved(b)).sqrt() / DVec2::from(sizes)
        };
        let usual = fans.iter().map(change).sum::<DVec2>() / fans.len().max(1) as f64;
        let [by_height, by_length] = (CHANGE_IN_A_FORECAST / usual)
            .to_array()
            .map(|own| own as u32);
        let length = (by_height.max(by_length.min(FORECAST_IF_THIN))).clamp(1, LONGEST_FORECAST);
        self.listing.forecast.begin(places, length);
        self.listing.pairs.clear();
        self.is_new.fill(true);
        // The boxes of a solid that stands still serve every forecast.
        for bounds in self.bodies.iter().filter(|own| own.is_fitted()) {
            let obstacle = bounds.body.obstacle.map(usize::from);
            if obstacle.is_some_and(|own| !self.network.obstacles[own].moves()) {
                self.is_new[bounds.body.vertices.clone()].fill(false);
            }
        }
    }

    /// Lists all the pairs anew, after a step between these places.
    pub fn begin(&mut self, places: [&[DVec3]; 2], broken: &[f64]) -> Result<(), ErrorKind> {
        let slipping = self.listing.pairs.iter().filter(|own| own.slip.is_some());
        let slips: Vec<_> = slipping.map(|own| (own.key(), own.slip)).collect();
        self.foresee(places, broken);
        self.list()?;
        self.sort();
        for (key, slip) in slips {
            if let Ok(place) = self.listing.pairs.binary_search_by_key(&key, Pair::key) {
                self.listing.pairs[place].slip = slip;
            }
        }
        Ok(())
    }

    /// Makes the list hold for a step between these places. Returns where its new pairs start.
    pub fn follow(&mut self, places: [&[DVec3]; 2]) -> Result<usize, ErrorKind> {
        let Listing {
            pairs, forecast, ..
        } = &mut self.listing;
        if forecast.correct(&self.geometry.margins, places, &mut self.is_new) == 0 {
            return Ok(pairs.len());
        }
        if !places[1].iter().sum::<DVec3>().is_finite() {
            return Err(ErrorKind::Diverged);
        }
        pairs.retain(|pair| !pair.vertices.iter().any(|&own| self.is_new[own as usize]));
        let first = pairs.len();
        self.list().map(|()| first)
    }

    fn refit(&mut self) {
        let outlook = Outlook {
            forecast: &self.listing.forecast,
            margins: &self.geometry.margins,
            is_new: &self.is_new,
        };
        self.bodies.iter_mut().for_each(|own| own.refit(outlook));
    }

    /// Visits each two bodies that can touch, with their pairs of fans that may.
    fn visit(&self, mut visit: impl FnMut(Candidates, &[[u32; 2]])) -> Result<(), ErrorKind> {
        let outlook = Outlook {
            forecast: &self.listing.forecast,
            margins: &self.geometry.margins,
            is_new: &self.is_new,
        };
        let (particles, solids) = self.bodies.split_at(2);
        let itself = self.touches_itself.then_some([&particles[0]; 2]);
        let with_solids =
            (solids.iter()).flat_map(|solid| particles.iter().map(move |own| [own, solid]));
        let mut fans = Vec::new();
        for bodies in with_solids.chain(itself) {
            let count: usize = bodies.iter().map(|own| own.body.tree.fans.len()).sum();
            fans.clear();
            if !bodies[0].find_pairs(bodies[1], outlook, MOST_PAIRS_OF_FANS * count, &mut fans) {
                return Err(TOO_CROWDED);
            }
            let candidates = Candidates {
                bodies,
                outlook,
                rest: &self.geometry.rest,
                inverse_masses: &self.inverse_masses,
            };

            visit(candidates, &fans);
        }
        Ok(())
    }

    fn list(&mut self) -> Result<(), ErrorKind> {
        self.refit();
        let mut pairs = std::mem::take(&mut self.listing.pairs);
        let outcome = self.visit(|candidates, fans| {
            let list = |fans: &[[u32; 2]], pairs: &mut Vec<Pair>| {
                let mut workspace = Workspace::default();
                fans.iter()
                    .for_each(|&own| candidates.list(own, &mut workspace, pairs));
            };
            if fans.len() < 2 * FANS_FOR_A_THREAD || rayon::current_num_threads() == 1 {
                return list(fans, &mut pairs);
            }
            let parts = fans.par_chunks(FANS_FOR_A_THREAD).map(|fans| {
                let mut part = Vec::new();
                list(fans, &mut part);
                part
            });
            parts
                .collect::<Vec<_>>()
                .iter()
                .for_each(|own| pairs.extend(own));
        });
        (self.listing.pairs, self.has_new_pairs) = (pairs, true);
        outcome
    }

    /// Visits the pairs of fans that may overlap at these places, each fan with its body. That ends
    /// the forecast.
    pub fn visit_at_rest(
        &mut self,
        places: &[DVec3],
        broken: &[f64],
        mut visit: impl FnMut([(&Body, &Fan); 2]),
    ) {
        self.foresee([places; 2], broken);
        self.refit();
        // What is too crowded to search is refused by the first step.
        _ = self.visit(|Candidates { bodies, .. }, fans| {
            for pair in fans {
                visit(
                    [0, 1].map(|k| (&bodies[k].body, &bodies[k].body.tree.fans[pair[k] as usize])),
                );
            }
        });
        self.forget();
    }
}
