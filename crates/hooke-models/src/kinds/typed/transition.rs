//! What happens at a switch: the surfaces that are crossed, their jumps, and impacts.

use hooke_ode::ErrorKind;

use super::dynamics::{Dynamics, Regime};
use super::jump::Arrival;
use super::surface::{Plane, Surface};
use crate::constrained::ActiveSet;

/// A guard that lies farther past its edge, as a share of its scale, has jumped there.
const CROSSED: f64 = 1e-6;
/// A swing about a switch ends once it is this share of the guard's scale, or of the step.
const LEAST_SWING: f64 = 1e-9;
/// That is looked into only at this share of the fastest crossing.
const SLOW: f64 = 1e-3;

/// A surface that the motion has just crossed.
struct Crossing {
    index: usize,
    speed: f64,
}

impl Dynamics {
    /// From a state that may be anywhere.
    pub fn begin(&mut self, t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        let active = self
            .solver
            .as_ref()
            .map(|solver| ActiveSet::new(&solver.borrow().structure));
        let (sizes, guards) = (
            std::mem::take(&mut self.regime.sizes),
            self.motion().staircases().len(),
        );
        self.regime = Regime {
            active: active.unwrap_or_default(),
            sizes,
            fastest: vec![0.0; guards],
            ..Regime::default()
        };
        self.choose_branches(t, y);
        if let Some(solver) = &self.solver {
            let evaluate = &mut |t, q: &[f64], v: &[f64], out: &mut [f64]| {
                self.interpreter.outputs(t, q, v, out)
            };
            solver
                .borrow_mut()
                .project_from_afar(evaluate, t, y)
                .map_err(|_| ErrorKind::NoConvergence)?;
            self.choose_branches(t, y);
        }
        self.note_sizes(y);
        self.collide(t, y)?;
        self.settle(t, y).map(drop)
    }

    /// Whether a switch may need the sizes that the state has had.
    pub fn follows_sizes(&self) -> bool {
        self.solver.is_some() || self.motion().moves_with_the_state.contains(&true)
    }

    /// Whether the Lagrangian differs between the sides of a surface that the motion lies on.
    pub fn is_at_a_jump(&self, t: f64, y: &[f64]) -> bool {
        let Some(jumps) = &self.motion().extras().jumps else {
            return false;
        };
        let differs = |surface: &Surface| {
            let [lower, upper] = [0, 1].map(|side| {
                let mut values = self.interpreter.values().to_vec();
                surface.members.iter().for_each(|(guard, sides)| {
                    values[self.motion().parameters() + guard] = sides[side]
                });
                jumps
                    .formulas
                    .evaluate(t, y, &values)
                    .pop()
                    .unwrap_or_default()
            });
            (upper - lower).abs() > CROSSED * upper.abs().max(lower.abs())
        };
        self.regime.surfaces.iter().any(differs)
    }

    pub fn note_sizes(&mut self, y: &[f64]) {
        self.regime.sizes.resize(y.len(), 0.0);
        self.regime
            .sizes
            .iter_mut()
            .zip(y)
            .for_each(|(size, y)| *size = size.max(y.abs()));
    }

    /// The staircases whose guards have left their bands, each with its value.
    pub fn fired(&self, t: f64, y: &[f64]) -> Vec<(usize, f64)> {
        let guards = self
            .motion()
            .watched
            .evaluate(t, y, self.interpreter.values());
        let is_outside = |&(guard, value): &(usize, f64)| {
            value < self.regime.bands[guard][0] || value > self.regime.bands[guard][1]
        };
        guards
            .into_iter()
            .enumerate()
            .take(self.motion().staircases().len())
            .filter(is_outside)
            .collect()
    }

    /// At a switch within a step of this length. Returns false if the surfaces have no motion that
    /// fits them all.
    pub fn pass_switch(
        &mut self,
        (t, y): (f64, &mut [f64]),
        fired: &[(usize, f64)],
        step: f64,
    ) -> Result<bool, ErrorKind> {
        self.note_sizes(y);
        let crossed = self.crossed_surfaces(t, y, fired, step);
        self.project(t, y)?;
        let is_near = |surface: &Surface| {
            let plane = surface.plane(&self.interpreter, t, y);
            surface.derivative == 0 && plane.offset.abs() <= plane.rounding(t, y)
        };
        let has_fired = |surface: &Surface| {
            surface
                .members
                .iter()
                .any(|member| fired.iter().any(|own| own.0 == member.0))
        };
        let kept = self
            .regime
            .surfaces
            .iter()
            .filter(|surface| surface.side == 0 || (!has_fired(surface) && is_near(surface)));
        self.regime.surfaces = kept.cloned().collect();
        let crossings = self.add_surfaces(t, y, crossed);
        let offsets: Vec<_> = self
            .regime
            .surfaces
            .iter()
            .map(|surface| self.offsets(surface, t, y))
            .collect();
        self.cross_jumps((t, y), &crossings, fired);
        self.choose_branches(t, y);
        self.collide(t, y)?;
        crossings
            .iter()
            .for_each(|crossing| self.try_to_rest(crossing, (t, y), step));
        // An impulse, or another switch, may have carried the motion off a surface.
        let has_stayed = |(surface, before): &(&Surface, Vec<[f64; 2]>)| {
            self.offsets(surface, t, y)
                .iter()
                .zip(before)
                .all(|(now, before)| now[0] <= 2.0 * before[0] + now[1])
        };
        let count = offsets.len();
        self.regime.surfaces = self
            .regime
            .surfaces
            .iter()
            .zip(offsets)
            .filter(has_stayed)
            .map(|own| own.0.clone())
            .collect();
        if self.regime.surfaces.len() < count
            || self.solver.is_some()
            || self.motion().extras().jumps.is_some()
        {
            self.choose_branches(t, y);
        }
        self.settle(t, y)
    }

    /// The distance of each quantity that a surface keeps at zero, with its rounding.
    fn offsets(&self, surface: &Surface, t: f64, y: &[f64]) -> Vec<[f64; 2]> {
        let planes = (0..=surface.derivative).map(|k| surface.plane_of(k, &self.interpreter, t, y));
        planes
            .map(|plane| [plane.offset.abs(), plane.rounding(t, y)])
            .collect()
    }

    pub(super) fn velocities<'a>(&self, y: &'a [f64]) -> &'a [f64] {
        &y[self.motion().coordinates()..]
    }

    /// One for each guard that the state has carried over an edge, with its speed.
    fn crossed_surfaces(
        &self,
        t: f64,
        y: &[f64],
        fired: &[(usize, f64)],
        step: f64,
    ) -> Vec<(Surface, f64)> {
        let (motion, blend) = (
            self.motion(),
            std::cell::LazyCell::new(|| self.respond(t, y)),
        );
        let surface = |&(guard, value): &(usize, f64)| {
            let (edge, sides) = motion.staircases()[guard].nearest_edge(value);
            let surface = Surface {
                members: vec![(guard, sides)],
                edge,
                side: (value - edge).signum() as i8,
                derivative: 0,
            };
            let plane = surface.plane(&self.interpreter, t, y);
            let speed = blend.rate_of(&plane, self.velocities(y)).abs();
            let reach = CROSSED * (plane.scale(&self.regime.sizes) + speed * step)
                + 8.0 * f64::EPSILON * speed * t.abs();
            let [low, high] = self.regime.bands[guard];
            let overshoot = (low - value).max(value - high);
            (!plane.slopes.is_empty() && overshoot <= reach).then_some((surface, speed))
        };
        fired
            .iter()
            .filter(|own| motion.moves_with_the_state[own.0])
            .filter_map(surface)
            .collect()
    }

    /// A guard joins a surface that it is parallel to.
    fn add_surfaces(&mut self, t: f64, y: &[f64], crossed: Vec<(Surface, f64)>) -> Vec<Crossing> {
        let (own, surfaces, mut crossings) =
            (&self.interpreter, &mut self.regime.surfaces, Vec::new());
        let known = surfaces.iter().filter(|_| !crossed.is_empty());
        let mut planes: Vec<Plane> = known
            .map(|surface| surface.plane_of(0, own, t, y))
            .collect();
        for (mut surface, speed) in crossed {
            let plane = surface.plane(own, t, y);
            match planes
                .iter()
                .enumerate()
                .find_map(|(index, other)| Some((index, other.orientation(&plane)?)))
            {
                Some((index, orientation)) => {
                    surface.members[0]
                        .1
                        .rotate_left(usize::from(orientation < 0.0));
                    surfaces[index].members.extend(surface.members);
                }
                None => {
                    crossings.push(Crossing {
                        index: surfaces.len(),
                        speed,
                    });
                    planes.push(plane);
                    surfaces.push(surface);
                }
            }
        }
        crossings
    }

    /// The switches in time come first, and then each surface in turn.
    fn cross_jumps(
        &mut self,
        (t, y): (f64, &mut [f64]),
        crossings: &[Crossing],
        fired: &[(usize, f64)],
    ) {
        let motion = self.motion().clone();
        let Some(jumps) = &motion.extras().jumps else {
            return;
        };
        let is_of_position = |crossing: &&Crossing| {
            motion
                .normal(self.regime.surfaces[crossing.index].members[0].0, 1)
                .is_some()
        };
        let indices: Vec<usize> = crossings
            .iter()
            .filter(is_of_position)
            .map(|crossing| crossing.index)
            .collect();
        indices
            .iter()
            .for_each(|&index| self.regime.surfaces[index].side *= -1);
        let (mut values, active) = (
            self.interpreter.values().to_vec(),
            self.regime.active.clone(),
        );
        if fired.iter().any(|own| !motion.moves_with_the_state[own.0]) {
            let after = self.values_at(t, y, None);
            let departure = Arrival::new(jumps, &active, (t, y), &values).depart(&after, None, 1.0);
            departure.iter().for_each(|state| y.copy_from_slice(state));
            values = after;
        }
        for index in indices {
            let (arrival, plane) = (
                Arrival::new(jumps, &active, (t, y), &values),
                self.regime.surfaces[index].plane(&self.interpreter, t, y),
            );
            let departure = [1.0, -1.0].into_iter().find_map(|sense| {
                self.regime.surfaces[index].side *= -1;
                values = self.values_at(t, y, None);
                arrival.depart(&values, Some(&plane), sense)
            });
            departure.iter().for_each(|state| y.copy_from_slice(state));
            // One that is turned back must lie on its own side, for whoever reads its state.
            let side = f64::from(self.regime.surfaces[index].side);
            if side * plane.offset < 0.0 {
                plane.shift(side * plane.rounding(t, y) / 4.0 - plane.offset, y);
            }
        }
    }

    pub(super) fn collide(&mut self, t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        let Self {
            interpreter,
            regime,
            solver: Some(solver),
            ..
        } = self
        else {
            return Ok(());
        };
        let evaluate =
            &mut |t, q: &[f64], v: &[f64], out: &mut [f64]| interpreter.outputs(t, q, v, out);
        let magnitudes = interpreter
            .motion
            .watched
            .magnitudes(t, y, interpreter.values());
        let of_contacts = &magnitudes[interpreter.motion.staircases().len()..];
        solver.get_mut().collide(
            evaluate,
            &mut regime.active,
            (t, y),
            (&mut regime.sizes, of_contacts),
        )
    }

    /// A switch in the force on a position is crossed back and forth ever faster, as the swing
    /// dies. Once that is small enough the motion rests on it.
    fn try_to_rest(
        &mut self,
        &Crossing { index, speed }: &Crossing,
        (t, y): (f64, &[f64]),
        step: f64,
    ) {
        let moving = self.regime.surfaces[index].clone();
        let fastest = &mut self.regime.fastest[moving.members[0].0];
        let is_slow = *fastest == 0.0 || speed <= SLOW * *fastest;
        *fastest = fastest.max(speed);
        if !is_slow || self.motion().normal(moving.members[0].0, 1).is_none() {
            return;
        }
        let place = self.regime.surfaces[..index]
            .iter()
            .filter(|surface| surface.side == 0)
            .count();
        let [[_, direct], [share, effect]] = [0, 1].map(|derivative| {
            self.regime.surfaces[index] = Surface {
                side: 0,
                derivative,
                ..moving.clone()
            };
            self.choose_branches(t, y);
            self.respond(t, y).shares[place]
        });
        let (pull, scale) = (
            -effect * share.min(1.0 - share),
            moving
                .plane(&self.interpreter, t, y)
                .scale(&self.regime.sizes),
        );
        let is_small =
            speed * speed <= 2.0 * pull * LEAST_SWING * scale || speed <= pull * LEAST_SWING * step;
        if !(direct == 0.0 && effect < 0.0 && pull > 0.0 && is_small) {
            self.regime.surfaces[index] = moving;
            self.choose_branches(t, y);
        }
    }
}
