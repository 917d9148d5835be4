//! A network as a model.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method, System};
use hooke_schema::Section;
use hooke_schema::format::{exact, round_down};

use super::contact::{Crossings, TOO_CROWDED};
use super::flight::Flight;
use super::forces::NetworkForces;
use super::implicit::ImplicitEuler;
use super::projection::Projection;
use super::scheme::Scheme;
use super::script::Move;
use super::smooth::{Interrupted, Smooth};
use super::stepping::Stepping;
use super::{Link, LinkFamily, Network, sheet};
use crate::extensions::{
    self, Diagnosis, Drives, Extensions, Measures, MeshFile, Particles, Parts,
};
use crate::facts::DAMPED;
use crate::picture::{Look, Picture, Point, Shape};
use crate::stepper::ModelStepper;
use crate::{Energy, Extent, Facts, Family, Layout, Links, Model, Timescales, constrained};

/// On a sheet, factorising grows faster than the particles.
pub const MOST_FOR_IMPLICIT: usize = 6 * 64 * 64;
pub const SELF_COLLISION_NEEDS: &str = "self-collision needs a fixed step";
const PULLED_APART: f64 = 1.5;

pub struct NetworkModel {
    pub(super) network: Arc<Network>,
    layout: Layout,
}

impl NetworkModel {
    pub fn new(network: Network) -> Self {
        let count = network.count();
        // The height of the last particle that is free.
        let main_position = 3
            * (0..count)
                .rfind(|&particle| network.inverse_mass(particle) > 0.0)
                .unwrap_or(0)
            + 1;
        let layout = Layout::new(vec![
            Family::spatial("", "m", count),
            Family::spatial("v", "m/s", count),
        ]);
        Self {
            network: Arc::new(network),
            layout: layout.with_positions(3 * count, main_position),
        }
    }

    /// Warns of a start that is crossed.
    pub fn checked(section: &Section, network: Network) -> Arc<dyn Model> {
        let model = Self::new(network);
        section.warn(|| {
            let found = model.starting_crossings();
            let of_itself = (found.of_itself > 0).then(|| {
                format!(
                    "the cloth starts crossed: it passes through itself at {} particles, which touch \
                     no other part of it. Part it there, or set model.self_collision = false.",
                    found.of_itself
                )
            });
            of_itself.or_else(|| {
                (found.of_solids > 0).then(|| {
                    format!(
                        "{} particles start inside an obstacle, or on triangles that pass through \
                         one. It may not hold them. Move the two apart.",
                        found.of_solids
                    )
                })
            })
        });
        Arc::new(model)
    }

    fn starting_crossings(&self) -> Crossings {
        let network = &self.network;
        // A grid starts flat.
        let may_cross = network.touches_itself(Method::Xpbd) && network.sheet.is_none();
        if !may_cross && network.obstacles.is_empty() {
            return Crossings::default();
        }
        network.crossings(network.start_time, &self.start(), may_cross)
    }
}

impl Model for NetworkModel {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        let mut state = vec![
            0.0;
            self.layout.dimension()
                + if self.network.tear.is_some() {
                    self.network.links.len()
                } else {
                    0
                }
        ];
        let (x, v, _) = self.network.parts_mut(&mut state);
        x.iter_mut()
            .zip(&self.network.rest)
            .chain(v.iter_mut().zip(&self.network.velocities))
            .for_each(|(out, given)| *out = given.to_array());
        if let Some(rigid) = self.network.rigid_links() {
            state[..rigid.start.len()].copy_from_slice(&rigid.start);
        }
        self.network.tidy(self.network.start_time, &mut state);
        state
    }

    fn facts(&self) -> Facts {
        let network = &*self.network;
        let discontinuity = network
            .has_contact()
            .then_some("bodies collide")
            .or(network.tear.map(|_| "links break"));
        let is_damped =
            network.damping > 0.0 || network.wind.is_some() || network.has_damped_links();
        let symplectic_caveat = discontinuity
            .map(|_| "contact or tearing takes energy")
            .or(is_damped.then_some(DAMPED));
        let is_scripted = !network.moves.is_empty() || network.has_moving_obstacles();
        let links = match network.rigid_links() {
            Some(_) => Links::Constrained,
            None if network.has_rigid_links() => Links::Rigid,
            None => Links::Elastic,
        };
        let is_springy = network.triangles.is_empty() && links != Links::Rigid;
        Facts {
            default_method: if is_springy {
                Method::Dop853
            } else {
                Method::Xpbd
            },
            measure_names: &["mean_stretch", "max_stretch", "broken_links"],
            is_conservative: symplectic_caveat.is_none() && !is_scripted,
            is_driven: network.wind.is_some() || is_scripted,
            symplectic_caveat,
            discontinuity,
            fixed_step_reason: (network.self_collision == Some(true))
                .then_some(SELF_COLLISION_NEEDS),
            links,
            has_contact: network.has_contact(),
            most_for_implicit: if links == Links::Constrained {
                constrained::MOST_FOR_IMPLICIT
            } else {
                MOST_FOR_IMPLICIT
            },
            ..Facts::default()
        }
    }

    fn timescales(&self) -> Timescales {
        self.network.timescales().clone()
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        let (state, mut energy) = (self.network.parts(y), Energy::default());
        for ((mass, x), &v) in self.network.masses.iter().zip(state.x).zip(state.v) {
            energy.kinetic += mass * DVec3::from(v).length_squared() / 2.0;
            energy.potential += mass * self.network.gravity * x[1];
        }
        for link in self
            .network
            .whole_links(state)
            .filter(|link| link.stiffness.is_finite())
        {
            energy.potential +=
                link.stiffness * (link.span(state.x).length() - link.rest).powi(2) / 2.0;
        }
        energy
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        let level = hooke_simd::level();
        let scheme: Box<dyn Scheme> = match settings.method {
            Method::Pbd | Method::Xpbd => sheet::kernel(level, &self.network, settings)
                .unwrap_or_else(|| {
                    Box::new(Projection::new(level, self.network.clone(), settings))
                }),
            Method::ImplicitEuler if !self.network.has_rigid_links() => {
                Box::new(ImplicitEuler::new(level, self.network.clone()))
            }
            _ if !self.network.has_contact() && self.network.tear.is_none() => {
                return Box::new(Smooth::new(self.network.clone(), settings, t, y));
            }
            method if method.is_adaptive() => {
                return Box::new(Flight::new(self.network.clone(), settings, t, y));
            }
            _ => Box::new(Interrupted::new(Smooth::new(
                self.network.clone(),
                settings,
                t,
                y,
            ))),
        };
        Box::new(Stepping::new(self.network.clone(), scheme, settings, t, y))
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        self.network.draw_parts(t, self.network.parts(y), picture);
    }

    fn extent(&self) -> Extent {
        Extent::Known(
            *self
                .network
                .derived
                .bounds
                .get_or_init(|| self.network.expected_bounds()),
        )
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            measures: Some(self),
            smooth: (self.facts().links != Links::Rigid).then_some(self),
            particles: Some(self),
            drives: Some(self),
            diagnosis: Some(self),
            ..Extensions::default()
        }
    }
}

impl Parts for NetworkModel {
    fn looks(&self) -> &'static [Look] {
        if self.network.triangles.is_empty() {
            &[Look::Usual, Look::Strain]
        } else {
            &[Look::Usual, Look::Families, Look::Strain]
        }
    }

    fn mass(&self, part: usize) -> Option<f64> {
        self.network.masses.get(part).copied()
    }

    fn free_body(&self, part: usize, t: f64, y: &[f64]) -> crate::FreeBody {
        let rigid = self.reactions(t, y).into_iter().filter(|own| own.0 == part);
        let body = self.network.forces_on(part, self.network.parts(y));
        rigid.fold(body, |body, (_, force)| body.with("tension", force.into()))
    }

    fn reactions(&self, t: f64, y: &[f64]) -> Vec<(usize, Point)> {
        let Some(links) = self.network.rigid_links() else {
            return Vec::new();
        };
        let (mut forces, n) = (
            NetworkForces::new(self.network.clone(), Method::Rk4),
            self.layout.coordinates,
        );
        let (mut motion, mut response) =
            (y[..2 * n].to_vec(), vec![0.0; n + links.structure.rows()]);
        y[2 * n..].clone_into(&mut forces.broken);
        _ = forces.project(&mut motion, false);
        forces.respond(t, &motion[..n], &motion[n..], &mut response);
        links.forces(&self.network, self.network.parts(y).x, &response[n..])
    }

    fn components(&self, _layout: &Layout, part: usize) -> Vec<usize> {
        let all = [0, self.network.count()]
            .into_iter()
            .flat_map(|first| [1, 0, 2].map(|axis| 3 * (first + part) + axis));
        all.filter(|_| part < self.network.count()).collect()
    }
}

impl extensions::Smooth for NetworkModel {
    fn system(&self, _t: f64, y: &[f64]) -> Box<dyn System> {
        let (motion, broken) = y.split_at(self.layout.dimension());
        let mut forces = NetworkForces::new(self.network.clone(), Method::Rk4);
        broken.clone_into(&mut forces.broken);
        // That finds the redundant links.
        _ = forces.project(&mut motion.to_vec(), false);
        Box::new(forces)
    }

    fn is_pinned(&self, component: usize) -> bool {
        self.network.pinned[component / 3 % self.network.count()]
    }
}

impl Measures for NetworkModel {
    fn measures(&self, y: &[f64]) -> Vec<f64> {
        let state = self.network.parts(y);
        let structural = self
            .network
            .whole_links(state)
            .filter(|link| link.family == LinkFamily::Structural && link.rest > 0.0);
        let stretches =
            structural.map(|link| (link.span(state.x).length() / link.rest - 1.0).abs());
        let (count, sum, most) = stretches.fold((0.0, 0.0, 0.0), |(count, sum, most), x| {
            (count + 1.0, sum + x, x.max(most))
        });
        vec![
            sum / f64::max(count, 1.0),
            most,
            state.broken.iter().filter(|&&mark| mark >= 1.0).count() as f64,
        ]
    }
}

impl Particles for NetworkModel {
    fn longest_step(&self, corrects_links: bool) -> f64 {
        match corrects_links {
            true => self.network.projection_step(),
            false => self.network.travel_step(),
        }
    }

    fn shape(&self, y: &[f64]) -> Shape {
        self.network.shape(self.network.parts(y))
    }

    fn can_tear(&self) -> bool {
        self.network.tear.is_some()
    }

    fn obstacle_shapes(&self) -> Vec<Shape> {
        self.network.obstacle_shapes()
    }

    fn obstacle_poses(&self, t: f64) -> Vec<DAffine3> {
        self.network
            .obstacles
            .iter()
            .map(|own| own.pose(t))
            .collect()
    }

    fn files(&self) -> &[MeshFile] {
        &self.network.files
    }

    fn script_warning(&self, method: Method, t: f64, y: &[f64]) -> Option<String> {
        let network = &self.network;
        if network.moves.is_empty() && !network.has_moving_obstacles() {
            return None;
        }
        let is_pulled_apart = |link: &&Link| {
            let span = link.span(network.parts(y).x).length();
            link.stiffness.is_infinite() && span > PULLED_APART * link.rest && link.rest > 0.0
        };
        if let count @ 1.. = network.links.iter().filter(is_pulled_apart).count() {
            return Some(format!(
                "the scripted motions leave no room, and have stretched {count} rigid links by over \
                 half. Move its particles no farther apart than it reaches."
            ));
        }
        let now = network.crossings(t, y, network.touches_itself(method));
        let start = self.starting_crossings();
        let (what, count) = match now.of_solids > 0 && start.of_solids == 0 {
            true => ("into an obstacle", now.of_solids),
            false => (
                "through the cloth",
                now.of_itself * usize::from(start.of_itself == 0),
            ),
        };
        (count > 0).then(|| {
            format!(
                "the scripted motions leave no room, and have forced {count} particles {what}. \
                 Keep moved particles and obstacles clear of each other."
            )
        })
    }

    fn toggle_pin(&self, part: usize) -> Option<(String, String)> {
        let is_pinned = *self.network.pinned.get(part)?;
        if self.network.triangles.is_empty() {
            return Some((
                format!("model.particle.{part}.pinned"),
                (!is_pinned).to_string(),
            ));
        }
        let pins: Vec<usize> = (0..self.network.count())
            .filter(|&particle| self.network.pinned[particle] != (particle == part))
            .collect();
        Some(("model.pins".to_owned(), format!("{pins:?}")))
    }

    fn move_obstacle(&self, part: usize, target: Point) -> Option<(String, String)> {
        let index = part.checked_sub(self.network.count())?;
        let obstacle = self.network.obstacles.get(index)?;
        obstacle.can_be_dragged().then(|| {
            (
                format!("model.obstacle.{index}.center"),
                format!("[{}]", target.map(exact).join(", ")),
            )
        })
    }
}

impl Diagnosis for NetworkModel {
    fn diagnose(
        &self,
        cause: ErrorKind,
        settings: &Settings,
        t: f64,
        _y: &[f64],
    ) -> Option<String> {
        let (network, next) = (&self.network, t + settings.direction() * settings.dt);
        let fails = |t: f64| {
            let has_value = |own: &Move| {
                let mut starts = own.particles.iter().map(|&own| network.rest[own as usize]);
                starts.all(|start| own.to.at(t, start, &mut Vec::new()).is_finite())
            };
            let of_move = network.moves.iter().position(|own| !has_value(own));
            let of_solid = network
                .obstacles
                .iter()
                .position(|own| !own.pose(t).is_finite());
            (of_move.map(|index| format!("model.move.{index}.to")))
                .or(of_solid.map(|index| format!("the motion of model.obstacle.{index}")))
        };
        if let Some(script) =
            fails(next).or_else(|| fails(t + settings.direction() * network.travel_step()))
        {
            return Some(format!(
                "{script} is about to have no value. Give it one for all of the run"
            ));
        }
        (cause == TOO_CROWDED && network.has_contact() | network.touches_itself(settings.method)).then(|| {
            format!(
                "the particles move so far in a step that their contacts cannot be followed. Try \
                 solver.dt = {}",
                exact(round_down(network.projection_step().min(settings.dt / 4.0)))
            )
        })
    }
}

impl Drives for NetworkModel {
    fn going_on_from(&self, old: &dyn Model, t: f64, _y: &[f64]) -> Option<Arc<dyn Model>> {
        let (mut wind, former) = self.network.wind.zip(old.as_a::<Self>()?.network.wind)?;
        wind.origin = former.eddies(t) - wind.eddies(t);
        (wind.origin != DVec3::ZERO).then(|| {
            let mut network = Network::clone(&self.network);
            network.wind = Some(wind);
            Arc::new(Self::new(network)) as _
        })
    }
}
