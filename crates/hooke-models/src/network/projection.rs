//! PBD and XPBD on any network: move every particle freely, then correct the links one after
//! another.
//!
//! With C a link's excess length, w its ends' inverse masses summed, K = stiffness·h² and
//! D = damping·h, XPBD changes the link's impulse λ by −(K·C + λ + D·(its stretching in this
//! step))/((K + D)·w + 1) (Macklin, Müller and Chentanez, 2016). PBD (Müller and others, 2007) is
//! the same with λ forgotten, so that more passes make a link stiffer.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::engine::{Settings, StepperState};
use hooke_ode::{ErrorKind, Method};
use hooke_simd::{Level, Scalar, Simd, dispatch};

use super::contacts::Contacts;
use super::obstacle::limit_to_tether;
use super::scheme::{External, Scheme};
use super::tethers::tethers;
use super::{Link, Network, StateView, Triple};
use crate::passes::Pass;

const WIDTH: usize = 8;
type PerLink = [f64; WIDTH];

/// Links that share no particle, and so can be corrected at once. A spare lane has factors of zero.
#[derive(Clone, Default)]
struct Group {
    links: [Option<u32>; WIDTH],
    ends: [[u32; WIDTH]; 2],
    inverse_masses: [PerLink; 2],
    rest: PerLink,
    /// Of C, of λ and of the stretching.
    factors: [PerLink; 3],
    impulse: PerLink,
}

pub struct Projection {
    level: Level,
    network: Arc<Network>,
    groups: Vec<Group>,
    iterations: u32,
    keeps_impulses: bool,
    is_damped: bool,
    /// The step that the factors are for.
    step: f64,
    tethers: Vec<[[f64; 4]; 2]>,
    contacts: Contacts,
}

/// The factors of C, of λ and of the stretching in the change of a link's impulse.
///
/// `drag` weakens a link as it does gravity, so that it does not shift the state of rest.
pub fn factors(stiffness: f64, damping: f64, drag: f64, inverse_mass: f64, h: f64) -> [f64; 3] {
    let (spring, damper) = (
        stiffness * h * h / (1.0 + drag * h.abs()),
        damping * h.abs() / (1.0 + drag * h.abs()),
    );
    match (inverse_mass > 0.0, stiffness.is_finite()) {
        (false, _) => [0.0; 3],
        (true, false) => [1.0 / inverse_mass, 0.0, 0.0],
        (true, true) => {
            [spring, 1.0, damper].map(|factor| factor / ((spring + damper) * inverse_mass + 1.0))
        }
    }
}

/// Greedy colouring: no two links of a colour share a particle. Structural links come last, and so
/// end truest.
fn colors(network: &Network) -> Vec<Vec<u32>> {
    let mut colors: Vec<Vec<u32>> = Vec::new();
    for family in [
        super::LinkFamily::Bend,
        super::LinkFamily::Shear,
        super::LinkFamily::Structural,
    ] {
        let (first, mut taken, mut crowded) =
            (colors.len(), vec![0_u64; network.count()], Vec::new());
        for (index, link) in (0..)
            .zip(&network.links)
            .filter(|(_, link)| link.family == family)
        {
            let [a, b] = link.ends.map(|end| end as usize);
            let color = (taken[a] | taken[b]).trailing_ones() as usize;
            if color == 64 {
                crowded.push(vec![index]);
                continue;
            }
            (taken[a], taken[b]) = (taken[a] | 1 << color, taken[b] | 1 << color);
            colors.resize(colors.len().max(first + color + 1), Vec::new());
            colors[first + color].push(index);
        }
        colors.append(&mut crowded);
    }
    colors
}

impl Projection {
    pub fn new(level: Level, network: Arc<Network>, settings: &Settings) -> Self {
        let colors = colors(&network);
        Self::in_order(level, network, settings, &colors)
    }

    pub fn in_order(
        level: Level,
        network: Arc<Network>,
        settings: &Settings,
        colors: &[Vec<u32>],
    ) -> Self {
        let group = |links: &[u32]| {
            let mut group = Group::default();
            for (lane, &index) in links.iter().enumerate() {
                let Link { ends, rest, .. } = network.links[index as usize];
                (group.links[lane], group.rest[lane]) = (Some(index), rest);
                for side in 0..2 {
                    (group.ends[side][lane], group.inverse_masses[side][lane]) =
                        (ends[side], network.inverse_mass(ends[side] as usize));
                }
            }
            group
        };
        Self {
            level,
            groups: colors
                .iter()
                .flat_map(|color| color.chunks(WIDTH))
                .map(group)
                .collect(),
            iterations: settings.iterations,
            keeps_impulses: settings.method == Method::Xpbd,
            is_damped: network.has_damped_links(),
            step: f64::NAN,
            tethers: Vec::new(),
            contacts: Contacts::new(&network),
            network,
        }
    }

    fn set_factors(&mut self, h: f64, broken: &[f64]) {
        self.step = h;
        for group in &mut self.groups {
            for (lane, index) in group.links.into_iter().flatten().enumerate() {
                let Link {
                    stiffness, damping, ..
                } = self.network.links[index as usize];
                let is_whole = StateView {
                    x: &[],
                    v: &[],
                    broken,
                }
                .is_whole(index as usize);
                let inverse_mass = if is_whole {
                    group.inverse_masses[0][lane] + group.inverse_masses[1][lane]
                } else {
                    0.0
                };
                [
                    group.factors[0][lane],
                    group.factors[1][lane],
                    group.factors[2][lane],
                ] = factors(stiffness, damping, self.network.damping, inverse_mass, h);
            }
        }
    }

    /// `v` holds the places from before the step, until its end.
    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        h: f64,
        external: External,
        x: &mut [Triple],
        v: &mut [Triple],
    ) {
        let (network, decay) = (&*self.network, 1.0 / (1.0 + self.network.damping * h));
        for (particle, (x, v)) in x.iter_mut().zip(&mut *v).enumerate() {
            let inverse_mass = self.contacts.inverse_masses[particle];
            let pull = external.air.get(particle).copied().unwrap_or_default()
                + DVec3::NEG_Y * network.gravity;
            let mut step =
                (DVec3::from(*v) + h * pull) * if inverse_mass > 0.0 { decay * h } else { 0.0 };
            if let Some(grab) = external.grab.filter(|grab| grab.particle == particle) {
                step = grab.steer((*x).into(), step, h, inverse_mass);
            }
            (*v, *x) = (*x, (DVec3::from(*x) + step).into());
        }
        for iteration in 0..self.iterations {
            for group in &mut self.groups {
                group.correct(
                    x,
                    self.is_damped.then_some(v),
                    self.keeps_impulses && iteration > 0,
                );
            }
        }
        for (x, [first, second]) in x.iter_mut().zip(&self.tethers) {
            *x = limit_to_tether(
                Scalar(simd),
                limit_to_tether(Scalar(simd), *x, *second),
                *first,
            );
        }
        for (x, before) in x.as_flattened().iter().zip(v.as_flattened_mut()) {
            *before = x - *before;
        }
        self.contacts.settle(network, h, x, v);
    }
}

impl Group {
    #[inline(always)]
    fn spans(&self, points: &[Triple]) -> [PerLink; 3] {
        let mut spans = [[0.0; WIDTH]; 3];
        for lane in 0..WIDTH {
            let (a, b) = (
                points[self.ends[0][lane] as usize],
                points[self.ends[1][lane] as usize],
            );
            for axis in 0..3 {
                spans[axis][lane] = a[axis] - b[axis];
            }
        }
        spans
    }

    #[inline(always)]
    fn correct(&mut self, x: &mut [Triple], before: Option<&[Triple]>, has_impulse: bool) {
        let mut span = self.spans(x);
        let old = if let Some(before) = before {
            self.spans(before)
        } else {
            span
        };
        let mut amount = [0.0; WIDTH];
        for lane in 0..WIDTH {
            // Particles in one spot are pushed apart along y.
            span[1][lane] += 1e-100;
            let [dx, dy, dz] = [span[0][lane], span[1][lane], span[2][lane]];
            let length = (dx * dx + dy * dy + dz * dz).sqrt();
            let inverse = 1.0 / length.max(1e-120);
            let stretching =
                (dx * (dx - old[0][lane]) + dy * (dy - old[1][lane]) + dz * (dz - old[2][lane]))
                    * inverse;
            let impulse = if has_impulse { self.impulse[lane] } else { 0.0 };
            let change = -(self.factors[0][lane] * (length - self.rest[lane])
                + self.factors[1][lane] * impulse
                + self.factors[2][lane] * stretching);
            (self.impulse[lane], amount[lane]) = (impulse + change, change * inverse);
        }
        for lane in 0..WIDTH {
            let push = DVec3::new(span[0][lane], span[1][lane], span[2][lane]) * amount[lane];
            super::add_to(
                &mut x[self.ends[0][lane] as usize],
                push * self.inverse_masses[0][lane],
            );
            super::add_to(
                &mut x[self.ends[1][lane] as usize],
                push * -self.inverse_masses[1][lane],
            );
        }
    }
}

impl Scheme for Projection {
    fn reset(&mut self, _t: f64, state: &[f64]) {
        (self.step, self.tethers) = (
            f64::NAN,
            tethers(&self.network, self.network.parts(state).x),
        );
        self.contacts.forget();
    }

    fn save(&self) -> StepperState {
        StepperState::new(self.contacts.save())
    }

    fn restore(&mut self, saved: &StepperState) {
        self.contacts.restore(saved.get());
    }

    fn run(
        &mut self,
        pass: &Pass,
        external: External,
        state: &mut [f64],
    ) -> Result<u64, ErrorKind> {
        let (h, (x, v, broken)) = (pass.batch.dt, self.network.parts_mut(state));
        for _ in 0..pass.steps {
            if self.step != h {
                self.set_factors(h, broken);
            }
            dispatch!(self.level, |simd| self.step(simd, h, external, x, v));
            if self.network.break_links(x, broken) {
                self.step = f64::NAN;
            }
        }
        Ok(pass.steps as u64 * u64::from(self.iterations))
    }
}
