//! PBD and XPBD on any network: move every particle freely, then correct the links one after
//! another.
//!
//! With C a link's excess length, w its ends' inverse masses summed and K = stiffness·h², XPBD
//! changes the link's impulse λ by −(K·C + λ)/(K·w + 1) (Macklin, Müller and Chentanez, 2016). PBD
//! (Müller and others, 2007) is the same with λ forgotten, so that more passes make a link stiffer.
//!
//! The dampers act afterwards, in the same way, with damping·h for K and the link's stretching in
//! the step for C. Until all the other corrections are made, a network at rest seems to stretch,
//! and a damper among them would carry a share of the load.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::engine::{Settings, StepperState};
use hooke_ode::{ErrorKind, Method};
use hooke_simd::{Level, Scalar, Simd, dispatch};

use super::contacts::Contacts;
use super::obstacle::limit_to_tether;
use super::scheme::{External, Scheme};
use super::tethers::tethers;
use super::{Link, Network, StateView, Triple, add_to, decay};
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
    /// Of C and of λ: for the springs, and for the dampers.
    factors: [[PerLink; 2]; 2],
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

/// The factors of C and of λ in the change of a spring's impulse.
///
/// `drag` weakens it as it does gravity, so that it does not shift the state of rest.
pub fn factors(stiffness: f64, drag: f64, inverse_mass: f64, h: f64) -> [f64; 2] {
    let spring = stiffness * h * h * decay(drag * h);
    match (inverse_mass > 0.0, stiffness.is_finite()) {
        (false, _) => [0.0; 2],
        (true, false) => [1.0 / inverse_mass, 0.0],
        (true, true) => [spring, 1.0].map(|factor| factor / (spring * inverse_mass + 1.0)),
    }
}

/// The same for a damper. A rigid link has none.
fn damper_factors(link: &Link, inverse_mass: f64, h: f64) -> [f64; 2] {
    if inverse_mass == 0.0 || link.stiffness.is_infinite() {
        return [0.0; 2];
    }
    let kept = decay(link.damping * h * inverse_mass);
    [(1.0 - kept) / inverse_mass, kept]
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
                let link = &self.network.links[index as usize];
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
                let spring = factors(link.stiffness, self.network.damping, inverse_mass, h);
                let both = [spring, damper_factors(link, inverse_mass, h)];
                for (factors, values) in group.factors.iter_mut().zip(both) {
                    [factors[0][lane], factors[1][lane]] = values;
                }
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
        let (network, decay) = (&*self.network, decay(self.network.damping * h));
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
                group.correct(x, self.keeps_impulses && iteration > 0);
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
        if self.is_damped {
            self.contacts.push_apart(network, x, v);
            for iteration in 0..self.iterations {
                for group in &mut self.groups {
                    group.damp(x, v, iteration > 0);
                }
            }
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

    /// The links' spans, their lengths, and one over those.
    #[inline(always)]
    fn directions(&self, x: &[Triple]) -> ([PerLink; 3], PerLink, PerLink) {
        let (mut span, mut length, mut inverse) = (self.spans(x), [0.0; WIDTH], [0.0; WIDTH]);
        for lane in 0..WIDTH {
            // Particles in one spot are pushed apart along y.
            span[1][lane] += 1e-100;
            let [dx, dy, dz] = [span[0][lane], span[1][lane], span[2][lane]];
            length[lane] = (dx * dx + dy * dy + dz * dz).sqrt();
            inverse[lane] = 1.0 / length[lane].max(1e-120);
        }
        (span, length, inverse)
    }

    /// Changes the impulses of the springs, or of the dampers, given their C. Returns the changes
    /// over the links' lengths.
    #[inline(always)]
    fn change_impulses(
        &mut self,
        kind: usize,
        excess: PerLink,
        inverse: PerLink,
        has_impulse: bool,
    ) -> PerLink {
        let ([of_excess, of_impulse], mut amount) = (&self.factors[kind], [0.0; WIDTH]);
        for lane in 0..WIDTH {
            let impulse = if has_impulse { self.impulse[lane] } else { 0.0 };
            let change = -(of_excess[lane] * excess[lane] + of_impulse[lane] * impulse);
            (self.impulse[lane], amount[lane]) = (impulse + change, change * inverse[lane]);
        }
        amount
    }

    #[inline(always)]
    fn push(&self, points: &mut [Triple], span: &[PerLink; 3], amount: PerLink) {
        for lane in 0..WIDTH {
            let push = DVec3::new(span[0][lane], span[1][lane], span[2][lane]) * amount[lane];
            add_to(
                &mut points[self.ends[0][lane] as usize],
                push * self.inverse_masses[0][lane],
            );
            add_to(
                &mut points[self.ends[1][lane] as usize],
                push * -self.inverse_masses[1][lane],
            );
        }
    }

    #[inline(always)]
    fn correct(&mut self, x: &mut [Triple], has_impulse: bool) {
        let (span, mut excess, inverse) = self.directions(x);
        for lane in 0..WIDTH {
            excess[lane] -= self.rest[lane];
        }
        let amount = self.change_impulses(0, excess, inverse, has_impulse);
        self.push(x, &span, amount);
    }

    #[inline(always)]
    fn damp(&mut self, x: &mut [Triple], moves: &mut [Triple], has_impulse: bool) {
        let ((span, _, inverse), apart) = (self.directions(x), self.spans(moves));
        let mut stretching = [0.0; WIDTH];
        for lane in 0..WIDTH {
            for axis in 0..3 {
                stretching[lane] += span[axis][lane] * apart[axis][lane] * inverse[lane];
            }
        }
        let amount = self.change_impulses(1, stretching, inverse, has_impulse);
        self.push(x, &span, amount);
        self.push(moves, &span, amount);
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
        self.contacts.restore(&saved.get());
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
