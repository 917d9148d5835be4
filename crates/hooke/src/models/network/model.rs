//! A network as a model.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_schema::format::exact;

use super::implicit::ImplicitEuler;
use super::obstacle::Solid;
use super::projection::Projection;
use super::scheme::Scheme;
use super::smooth::{Interrupted, Smooth};
use super::stepping::Stepping;
use super::{Family, Network, sheet};
use crate::columns::{self, Names};
use crate::models::stepper::ModelStepper;
use crate::models::{DAMPED, Energy, Model, Timescales};
use crate::picture::{Bounds, Look, Picture, Point, Shape};

impl Model for Network {
    fn names(&self) -> Names {
        Names(vec![
            columns::Family::spatial("", "m", self.count()),
            columns::Family::spatial("v", "m/s", self.count()),
        ])
    }

    fn dimension(&self) -> usize {
        6 * self.count()
    }

    fn start(&self) -> Vec<f64> {
        let mut state = vec![0.0; self.dimension() + if self.tear.is_some() { self.links.len() } else { 0 }];
        let (x, v, _) = self.parts_mut(&mut state);
        x.iter_mut()
            .zip(&self.rest)
            .chain(v.iter_mut().zip(&self.velocities))
            .for_each(|(out, given)| *out = given.to_array());
        self.tidy(&mut state);
        state
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        let (state, mut energy) = (self.parts(y), Energy::default());
        for ((mass, x), &v) in self.masses.iter().zip(state.x).zip(state.v) {
            energy.kinetic += mass * DVec3::from(v).length_squared() / 2.0;
            energy.potential += mass * self.gravity * x[1];
        }
        for link in self.whole_links(state).filter(|link| link.stiffness.is_finite()) {
            energy.potential += link.stiffness * (link.span(state.x).length() - link.rest).powi(2) / 2.0;
        }
        energy
    }

    fn measure_names(&self) -> &'static [&'static str] {
        &["mean_stretch", "max_stretch", "broken_links"]
    }

    fn measures(&self, y: &[f64]) -> Vec<f64> {
        let state = self.parts(y);
        let structural =
            self.whole_links(state).filter(|link| link.family == Family::Structural && link.rest > 0.0);
        let stretches = structural.map(|link| (link.span(state.x).length() / link.rest - 1.0).abs());
        let (count, sum, most) =
            stretches.fold((0.0, 0.0, 0.0), |(count, sum, most), x| (count + 1.0, sum + x, x.max(most)));
        vec![
            sum / f64::max(count, 1.0),
            most,
            state.broken.iter().filter(|&&mark| mark >= 1.0).count() as f64,
        ]
    }

    fn is_driven(&self) -> bool {
        self.wind.is_some()
    }

    fn roughness(&self) -> Option<&'static str> {
        self.has_contact().then_some("bodies collide").or(self.tear.map(|_| "links break"))
    }

    /// The height of the last particle that is free.
    fn main_position(&self) -> usize {
        3 * self.pinned.iter().rposition(|is_pinned| !is_pinned).unwrap_or(0) + 1
    }

    fn components(&self, part: usize) -> Vec<usize> {
        let all =
            [0, self.count()].into_iter().flat_map(|first| [1, 0, 2].map(|axis| 3 * (first + part) + axis));
        all.filter(|_| part < self.count()).collect()
    }

    fn mass(&self, part: usize) -> Option<f64> {
        self.masses.get(part).copied()
    }

    fn is_conservative(&self) -> bool {
        self.symplectic_caveat().is_none()
    }

    fn symplectic_caveat(&self) -> Option<&'static str> {
        let has_damped_links = || self.links.iter().any(|link| link.damping > 0.0);
        let is_damped = self.damping > 0.0
            || self.wind.is_some()
            || *self.derived.has_damped_links.get_or_init(has_damped_links);
        (self.has_contact() || self.tear.is_some())
            .then_some("contact or tearing takes energy")
            .or(is_damped.then_some(DAMPED))
    }

    fn timescales(&self) -> Timescales {
        self.estimate_timescales()
    }

    /// Implicit Euler iterates. The others factorise, which on a sheet grows faster than its particles.
    fn most_for_implicit(&self, method: Method) -> usize {
        if method == Method::ImplicitEuler { usize::MAX } else { 6 * 64 * 64 }
    }

    fn default_method(&self) -> Method {
        let is_springy = self.triangles.is_empty() && !self.has_rigid_links() && !self.has_contact();
        if is_springy { Method::Rk4 } else { Method::Xpbd }
    }

    fn objection(&self, method: Method) -> Option<&'static str> {
        if self.has_rigid_links() && !method.needs_links() {
            Some("it has rigid links (stiffness = inf), which exert no force that a method could integrate")
        } else if method.is_adaptive() && (self.has_contact() || self.tear.is_some()) {
            Some("contact and tearing need a fixed step")
        } else {
            None
        }
    }

    fn longest_default_step(&self, method: Method) -> f64 {
        if method.needs_links() || self.has_contact() { self.projection_step() } else { f64::INFINITY }
    }

    fn stepper(self: Arc<Self>, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        let level = hooke_simd::level();
        let scheme: Box<dyn Scheme> = match settings.method {
            Method::Pbd | Method::Xpbd => sheet::kernel(level, &self, settings)
                .unwrap_or_else(|| Box::new(Projection::new(level, self.clone(), settings))),
            Method::ImplicitEuler => Box::new(ImplicitEuler::new(self.clone())),
            _ if self.has_contact() || self.tear.is_some() => {
                Box::new(Interrupted::new(Smooth::new(self.clone(), settings, t, y)))
            }
            _ => return Box::new(Smooth::new(self, settings, t, y)),
        };
        Box::new(Stepping::new(self, scheme, settings, t, y))
    }

    fn source(&self) -> Option<&Path> {
        self.source.as_deref()
    }

    fn looks(&self) -> &'static [Look] {
        if self.triangles.is_empty() {
            &[Look::Usual, Look::Strain]
        } else {
            &[Look::Usual, Look::Families, Look::Strain]
        }
    }

    fn draw(&self, _t: f64, y: &[f64], picture: &mut Picture) {
        self.draw_parts(self.parts(y), picture);
    }

    fn shape(&self, y: &[f64]) -> Option<Shape> {
        let state = self.parts(y);
        let lines =
            self.whole_links(state).filter(|_| self.triangles.is_empty()).map(|link| link.ends).collect();
        Some(Shape { points: state.x.to_vec(), triangles: self.whole_triangles(state).collect(), lines })
    }

    fn bounds(&self) -> Bounds {
        *self.derived.bounds.get_or_init(|| self.expected_bounds())
    }

    fn is_pulled(&self) -> bool {
        true
    }

    fn toggle(&self, part: usize) -> Option<(String, String)> {
        let is_pinned = *self.pinned.get(part)?;
        if self.triangles.is_empty() {
            return Some((format!("model.particle.{part}.pinned"), (!is_pinned).to_string()));
        }
        let pins: Vec<usize> =
            (0..self.count()).filter(|&particle| self.pinned[particle] != (particle == part)).collect();
        Some(("model.pins".to_owned(), format!("{pins:?}")))
    }

    fn relocation(&self, part: usize, target: Point) -> Option<(String, String)> {
        let index = part.checked_sub(self.count())?;
        let is_sphere = matches!(self.obstacles.get(index)?.solid, Solid::Sphere { .. });
        is_sphere.then(|| {
            (format!("model.obstacle.{index}.center"), format!("[{}]", target.map(exact).join(", ")))
        })
    }
}
