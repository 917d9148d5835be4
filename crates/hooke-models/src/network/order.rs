//! An order of the particles in which linked ones lie together, and of the links in which threads
//! and vectors can take many at once.

use std::ops::Range;

use rayon::prelude::*;

use super::groups::Lists;
use super::{LinkFamily, Network};

/// A network with fewer particles is one block: waking a thread would take longer than its step.
pub const PARTICLES_FOR_THREADS: usize = 12_000;
const LINKS_FOR_THREADS: usize = 4000;

/// Each particle has a *slot*. The slots are cut into blocks, in a way that only the network
/// decides, so that the threads change no bit.
pub struct Order {
    pub particles: Vec<u32>,
    pub slots: Vec<u32>,
    /// One after another. The blocks of each are independent.
    pub phases: Vec<Vec<Block>>,
}

pub struct Block {
    pub slots: Range<usize>,
    /// Its links, in sets that share no particle.
    pub colors: Vec<Vec<u32>>,
}

impl Order {
    /// With fewer particles than `for_threads`, there is one block.
    pub fn new(network: &Network, for_threads: usize) -> Self {
        let count = network.count();
        let particles = match network.sheet {
            Some(_) => (0..count as u32).collect(),
            None => breadth_first(network),
        };
        let mut slots = vec![0; count];
        (particles.iter().zip(0..)).for_each(|(&particle, slot)| slots[particle as usize] = slot);
        let ends = |link: u32| {
            network.links[link as usize]
                .ends
                .map(|end| slots[end as usize] as usize)
        };
        let mut left: Vec<u32> = (0..network.links.len() as u32).collect();
        // A link between two blocks then lies within one of those that are half a block on.
        let mut reaches: Vec<usize> = left
            .iter()
            .map(|&link| ends(link))
            .map(|[a, b]| a.abs_diff(b))
            .collect();
        let nearly_all = reaches.len() * 9 / 10;
        let reach = if reaches.is_empty() {
            0
        } else {
            *reaches.select_nth_unstable(nearly_all).1
        };
        let size = count.div_ceil(
            (count / (for_threads / 2).max(8 * reach))
                .next_multiple_of(2)
                .max(2),
        );
        let cuts = [(size, 0), (size, size / 2), (count, 0)];
        let mut taken = vec![0; count];
        let phase = |&(size, shift): &(usize, usize)| {
            let mut links = vec![Vec::new(); (count + shift).div_ceil(size)];
            left.retain(|&link| {
                let [a, b] = ends(link).map(|slot| (slot + shift) / size);
                links[a].extend((a == b).then_some(link));
                a != b
            });
            let block = |(index, links): (usize, Vec<u32>)| {
                let mut colors = colors(network, &links, &mut taken);
                colors
                    .iter_mut()
                    .for_each(|own| own.sort_unstable_by_key(|&link| ends(link)[0]));
                Block {
                    slots: (index * size).saturating_sub(shift)
                        ..count.min((index + 1) * size - shift),
                    colors,
                }
            };
            links.into_iter().enumerate().map(block).collect()
        };
        let phases = cuts[if count < for_threads { 2 } else { 0 }..]
            .iter()
            .map(phase)
            .collect();
        Self {
            particles,
            slots,
            phases,
        }
    }
}

/// Outward from one end of each piece, as Cuthill and McKee number a sparse matrix.
fn breadth_first(network: &Network) -> Vec<u32> {
    let at_particle = Lists::inverse_of(
        network.count(),
        network.links.iter().map(|link| &link.ends[..]),
    );
    let (mut order, mut visits) = (
        Vec::with_capacity(network.count()),
        vec![0_u8; network.count()],
    );
    for seed in 0..network.count() as u32 {
        if visits[seed as usize] != 0 {
            continue;
        }
        let (first, mut start) = (order.len(), seed);
        // The first walk ends at a far end, from which the second starts.
        for walk in 1..=2 {
            order.truncate(first);
            order.push(start);
            visits[start as usize] = walk;
            let mut done = first;
            while let Some(&particle) = order.get(done) {
                for &link in at_particle.of(particle as usize) {
                    let [a, b] = network.links[link as usize].ends;
                    let other = if a == particle { b } else { a };
                    if std::mem::replace(&mut visits[other as usize], walk) != walk {
                        order.push(other);
                    }
                }
                (start, done) = (particle, done + 1);
            }
        }
    }
    order
}

/// Greedy colouring. Structural links come last, and so end truest. `taken` is zero for every
/// particle, before and after.
fn colors(network: &Network, links: &[u32], taken: &mut [u64]) -> Vec<Vec<u32>> {
    let mut colors: Vec<Vec<u32>> = Vec::new();
    for family in [LinkFamily::Bend, LinkFamily::Shear, LinkFamily::Structural] {
        let (first, mut crowded) = (colors.len(), Vec::new());
        let own = (links
            .iter()
            .map(|&index| (index, &network.links[index as usize])))
        .filter(|(_, link)| link.family == family);
        for (index, link) in own.clone() {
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
        own.flat_map(|own| own.1.ends)
            .for_each(|end| taken[end as usize] = 0);
        colors.append(&mut crowded);
    }
    colors
}

/// Does the work on each block's part of two arrays of slots, on threads if there is enough of it.
/// `size` gives a block's slots, and its count of links.
pub fn each_block<B: Send, T: Send, U: Send>(
    blocks: &mut [B],
    size: impl Fn(&B) -> (Range<usize>, usize),
    mut first: &mut [T],
    mut second: &mut [U],
    work: impl Fn(&mut B, &mut [T], &mut [U]) + Sync,
) {
    let links: usize = blocks.iter().map(|own| size(own).1).sum();
    let is_shared =
        blocks.len() > 1 && links >= LINKS_FOR_THREADS && rayon::current_num_threads() > 1;
    let parts = blocks.iter_mut().filter_map(|block| {
        let length = size(block).0.len();
        Some((
            block,
            first.split_off_mut(..length)?,
            second.split_off_mut(..length)?,
        ))
    });
    let work = |(block, first, second)| work(block, first, second);
    match is_shared {
        true => parts.collect::<Vec<_>>().into_par_iter().for_each(work),
        false => parts.for_each(work),
    }
}
