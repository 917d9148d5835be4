//! Finding each particle's two nearest pins, and how far from them the cloth lets it go.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hooke_schema::key::LARGEST;

use super::{LinkFamily, Network, Triple};

/// A particle's, each with its distance along the links.
pub type NearestPins = [Option<(u32, f64)>; 2];

/// Each particle's two tethers: a pin's present place, and a length. A missing one is too long to
/// matter.
pub fn tethers(network: &Network, x: &[Triple]) -> Vec<[[f64; 4]; 2]> {
    if !network.has_tethers {
        return Vec::new();
    }
    let tether = |particle: usize, found: Option<(u32, f64)>| {
        let Some((pin, along_links)) = found.filter(|_| !network.pinned[particle]) else {
            return [0.0, 0.0, 0.0, 4.0 * LARGEST];
        };
        // On a flat sheet the shortest way through the cloth is straight. On a mesh, the way along
        // links is no shorter.
        let straight = network.rest[particle].distance(network.rest[pin as usize]);
        let [x, y, z] = x[pin as usize];
        [
            x,
            y,
            z,
            if network.sheet.is_some() {
                straight
            } else {
                along_links
            },
        ]
    };
    let nearest = network
        .derived
        .nearest_pins
        .get_or_init(|| nearest_pins(network));
    nearest
        .iter()
        .enumerate()
        .map(|(particle, two)| two.map(|found| tether(particle, found)))
        .collect()
}

/// Dijkstra's search from all the pins at once, in which a particle is settled twice, by two
/// different pins.
fn nearest_pins(network: &Network) -> Vec<NearestPins> {
    let paths = network
        .links
        .iter()
        .filter(|link| link.family != LinkFamily::Bend);
    let mut ways: Vec<(u32, u32)> = paths
        .flat_map(|link| [(link.ends[0], link.ends[1]), (link.ends[1], link.ends[0])])
        .collect();
    ways.sort_unstable_by_key(|way| way.0);
    let mut found = vec![[None; 2]; network.count()];
    let has_room = |two: &NearestPins, pin: u32| {
        two[1].is_none() && two[0].is_none_or(|(first, _)| first != pin)
    };
    // Distances are not negative, so their bits are in their order.
    let mut queue: BinaryHeap<_> = (0..)
        .zip(&network.pinned)
        .filter(|pin| *pin.1)
        .map(|(pin, _)| Reverse((0, pin, pin)))
        .collect();
    while let Some(Reverse((bits, particle, pin))) = queue.pop() {
        let (two, distance) = (&mut found[particle as usize], f64::from_bits(bits));
        if !has_room(two, pin) {
            continue;
        }
        two[usize::from(two[0].is_some())] = Some((pin, distance));
        let onward = ways[ways.partition_point(|way| way.0 < particle)..]
            .iter()
            .take_while(|way| way.0 == particle);
        for &(_, next) in onward.filter(|way| has_room(&found[way.1 as usize], pin)) {
            let length = network.rest[particle as usize].distance(network.rest[next as usize]);
            queue.push(Reverse(((distance + length).to_bits(), next, pin)));
        }
    }
    found
}
