//! Keeping each particle within reach of its two nearest pins.
//!
//! A tether is as long as the shortest way along rigid links, so it forbids nothing that they
//! allow. It only passes on at once what their corrections would take many steps to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hooke_schema::key::LARGEST;
use hooke_simd::Math;

use super::Network;
use super::groups::Lists;
use super::triple::{TINY, dot, less, moved};

#[derive(Clone, Copy)]
pub struct Tether {
    /// A place in `Tethers::pins`.
    pub pin: u32,
    pub length: f64,
}

#[derive(Clone, Default)]
pub struct Tethers {
    pub pins: Vec<u32>,
    /// Each particle's, or empty if the network has none.
    pub of: Vec<[Tether; 2]>,
}

/// Too long to matter.
const MISSING: Tether = Tether {
    pin: 0,
    length: 4.0 * LARGEST,
};

/// Brings particles within two tethers, each given as its pin's place and its length. It is the mean
/// of the two orders: between two pins, the one that came last would pull a taut edge apart.
#[inline(always)]
pub fn limit_to_tethers<M: Math>(m: M, x: [M::N; 3], [first, second]: [[M::N; 4]; 2]) -> [M::N; 3] {
    let (a, b) = (limit(m, x, first), limit(m, x, second));
    if a.is_none() && b.is_none() {
        return x;
    }
    let (a, b) = (a.unwrap_or(x), b.unwrap_or(x));
    let (a, b) = (
        limit(m, a, second).unwrap_or(a),
        limit(m, b, first).unwrap_or(b),
    );
    moved(m, a, m.splat(0.5), less::<M>(b, a))
}

/// None if all are within it.
#[inline(always)]
fn limit<M: Math>(m: M, x: [M::N; 3], [px, py, pz, length]: [M::N; 4]) -> Option<[M::N; 3]> {
    let away = less::<M>(x, [px, py, pz]);
    let squared = dot(m, away, away, TINY);
    if !m.any_positive(squared - length * length) {
        return None;
    }
    let kept = length * m.inverse_sqrt(squared);
    Some(moved(m, x, m.min(kept - m.splat(1.0), m.splat(0.0)), away))
}

impl Network {
    pub(super) fn tethers(&self) -> &Tethers {
        let find = || {
            if self.has_tethers {
                nearest_pins(self)
            } else {
                Tethers::default()
            }
        };
        self.derived.tethers.get_or_init(find)
    }
}

/// Dijkstra's search from all the pins at once, in which a particle is settled twice, by two
/// different pins.
fn nearest_pins(network: &Network) -> Tethers {
    let rigid: Vec<_> = network
        .links
        .iter()
        .filter(|link| link.stiffness.is_infinite())
        .collect();
    let at_particle = Lists::inverse_of(network.count(), rigid.iter().map(|link| &link.ends[..]));
    let pins: Vec<u32> = (0..network.count() as u32)
        .filter(|&own| network.pinned[own as usize])
        .collect();
    let mut found = vec![[None; 2]; network.count()];
    let has_room = |two: &[Option<Tether>; 2], pin: u32| {
        two[1].is_none() && two[0].is_none_or(|first| first.pin != pin)
    };
    // Distances are not negative, so their bits are in their order.
    let mut queue: BinaryHeap<_> = (pins.iter().zip(0..))
        .map(|(&particle, pin)| Reverse((0, particle, pin)))
        .collect();
    while let Some(Reverse((bits, particle, pin))) = queue.pop() {
        let (two, length) = (&mut found[particle as usize], f64::from_bits(bits));
        if !has_room(two, pin) {
            continue;
        }
        two[usize::from(two[0].is_some())] = Some(Tether { pin, length });
        for link in at_particle
            .of(particle as usize)
            .iter()
            .map(|&own| rigid[own as usize])
        {
            let next = link.ends[usize::from(link.ends[0] == particle)];
            if has_room(&found[next as usize], pin) {
                queue.push(Reverse(((length + link.rest).to_bits(), next, pin)));
            }
        }
    }
    let of_particle = |(two, &is_pinned): (&[Option<Tether>; 2], &bool)| {
        two.map(|own| own.filter(|_| !is_pinned).unwrap_or(MISSING))
    };
    Tethers {
        pins,
        of: found.iter().zip(&network.pinned).map(of_particle).collect(),
    }
}
