//! Boxes that move with the forecast, for a tree's nodes, and the pairs of fans that may meet.

use glam::DVec3;
use hooke_simd::prelude::*;
use hooke_simd::{dispatch, f64x4};

use super::cone::{Cone, cone};
use super::forecast::Outlook;
use super::geometry::{Body, Margins};
use crate::network::triple::Padded;

/// A box at the forecast's start and at its end. In between, its sides move evenly.
#[derive(Clone, Copy, Default)]
struct MovingBox {
    low: [Padded; 2],
    high: [Padded; 2],
}

impl MovingBox {
    #[inline(always)]
    fn include<S: Simd>(&mut self, simd: S, other: &Self) {
        for end in 0..2 {
            self.low[end].store(self.low[end].load(simd).min(other.low[end].load(simd)));
            self.high[end].store(self.high[end].load(simd).max(other.high[end].load(simd)));
        }
    }

    /// How far it lies above the other at least, from this share of the forecast on.
    #[inline(always)]
    fn above<S: Simd>(&self, simd: S, other: &Self, share: f64) -> f64x4<S> {
        let start = self.low[0].load(simd) - other.high[0].load(simd);
        let end = self.low[1].load(simd) - other.high[1].load(simd);
        end.min(start + (end - start) * share)
    }

    #[inline(always)]
    fn meets<S: Simd>(&self, simd: S, other: &Self, share: f64) -> bool {
        let gaps = self
            .above(simd, other, share)
            .max(other.above(simd, self, share));
        !gaps.simd_gt(0.0).any_true()
    }

    #[inline(always)]
    fn girth(&self) -> f64 {
        (self.high[1].get() - self.low[1].get()).element_sum()
    }

    /// Whether it meets any line from the hub to a point of `rim`.
    fn meets_spokes(&self, hub: &Self, rim: &Self) -> bool {
        let from_hub = |own: &Self| {
            let low = [0, 1].map(|end| own.low[end].get() - hub.high[end].get());
            let high = [0, 1].map(|end| own.high[end].get() - hub.low[end].get());
            [low[0].min(low[1]), high[0].max(high[1])]
        };
        let ([low, high], [rim_low, rim_high]) = (from_hub(self), from_hub(rim));
        // The shares s of the way out, for which s·rim_low ≤ high and low ≤ s·rim_high.
        let (mut first, mut last) = (0.0_f64, 1.0_f64);
        for k in 0..3 {
            for (slope, most) in [(rim_low[k], high[k]), (-rim_high[k], -low[k])] {
                match slope >= 0.0 {
                    true => last = last.min(most / slope.abs()),
                    false => first = first.max(most / slope),
                }
            }
        }
        first <= last
    }
}

pub struct Bounds {
    pub body: Body,
    /// Empty until they are first fitted.
    boxes: Vec<MovingBox>,
    /// Without each node's hub. Empty if there is no hub.
    rims: Vec<MovingBox>,
    /// Whether each node has a vertex with a new path.
    has_changed: Vec<bool>,
    /// Of each fan, or empty if the body cannot touch itself.
    pub cones: Vec<Cone>,
}

impl Bounds {
    pub fn new(body: Body, touches_itself: bool) -> Self {
        let (nodes, fans) = (&body.tree.nodes, &body.tree.fans);
        let has_hubs = touches_itself && nodes.iter().any(|node| node.hub.is_some());
        Self {
            boxes: Vec::new(),
            rims: vec![MovingBox::default(); nodes.len() * usize::from(has_hubs)],
            has_changed: vec![false; nodes.len()],
            cones: vec![0; fans.len() * usize::from(touches_itself)],
            body,
        }
    }

    pub fn is_fitted(&self) -> bool {
        !self.boxes.is_empty()
    }

    /// How far from its path a vertex can matter.
    #[inline(always)]
    pub fn reach(&self, margins: &Margins) -> f64 {
        let own_gap = if self.cones.is_empty() {
            0.0
        } else {
            margins.gap
        };
        margins.tolerance + own_gap / 2.0 + self.body.radius + self.body.gap
    }

    /// There must be a vertex.
    #[inline(always)]
    fn around(&self, outlook: Outlook, vertices: &[u32]) -> MovingBox {
        let (mut low, mut high, mut reach) = ([DVec3::MAX; 2], [DVec3::MIN; 2], 0.0_f64);
        for vertex in vertices
            .iter()
            .map(|&own| self.body.vertices.start + own as usize)
        {
            let path = &outlook.forecast.paths[vertex];
            for (end, at) in [path.start, path.at(outlook.forecast.length)]
                .into_iter()
                .enumerate()
            {
                (low[end], high[end]) = (low[end].min(at), high[end].max(at));
            }
            reach = reach.max(self.reach(&outlook.margins[vertex]));
        }
        MovingBox {
            low: [(low[0] - reach).into(), (low[1] - reach).into()],
            high: [(high[0] + reach).into(), (high[1] + reach).into()],
        }
    }

    /// Follows the vertices that have new paths.
    pub fn refit(&mut self, outlook: Outlook) {
        let (tree, is_new) = (
            self.body.tree.clone(),
            &outlook.is_new[self.body.vertices.clone()],
        );
        if !is_new.contains(&true) {
            return self.has_changed.fill(false);
        }
        self.boxes.resize(tree.nodes.len(), MovingBox::default());
        dispatch!(hooke_simd::level(), |simd| {
            for (index, fan) in tree.fans.iter().enumerate() {
                let vertices = fan.vertices();
                self.has_changed[index] =
                    (vertices.iter()).fold(false, |is_any, &own| is_any | is_new[own as usize]);
                if !self.has_changed[index] {
                    continue;
                }
                self.boxes[index] = self.around(outlook, vertices);
                if !self.rims.is_empty() {
                    self.rims[index] = self.around(outlook, &vertices[1..]);
                }
                if !self.cones.is_empty() && fan.is_regular {
                    self.cones[index] = cone(fan, outlook);
                }
            }
            for (index, node) in tree.nodes.iter().enumerate().skip(tree.fans.len()) {
                let (first, second) = (node.children[0] as usize, node.children[1] as usize);
                self.has_changed[index] = self.has_changed[first] | self.has_changed[second];
                for boxes in [&mut self.boxes, &mut self.rims] {
                    if self.has_changed[index] && !boxes.is_empty() {
                        let mut both = boxes[first];
                        both.include(simd, &boxes[second]);
                        boxes[index] = both;
                    }
                }
            }
        });
    }

    /// Whether two fans are one or neighbours, with no fold in them or where they join.
    #[inline(always)]
    fn are_flat(&self, [a, b]: [u32; 2]) -> bool {
        let (neighbours, cone) = (&self.body.tree.neighbours, |fan: u32| {
            self.cones[fan as usize]
        });
        let (around, both) = (neighbours.of(a as usize), cone(a) & cone(b));
        if both == 0 || a == b || !around.contains(&b) {
            return both != 0 && a == b;
        }
        let is_between =
            |fan: &&u32| both & !cone(**fan) != 0 && neighbours.of(b as usize).contains(fan);
        around.iter().fold(both, |all, &fan| all & cone(fan)) != 0
            || around
                .iter()
                .filter(is_between)
                .fold(both, |all, &fan| all & cone(fan))
                != 0
    }

    /// Whether two nodes can meet elsewhere than at a hub of both.
    fn meet_beside_hub(&self, [a, b]: [usize; 2], outlook: Outlook) -> bool {
        let nodes = &self.body.tree.nodes;
        nodes[a]
            .hub
            .filter(|_| nodes[a].hub == nodes[b].hub)
            .is_none_or(|hub| {
                // Of two parts that share no vertex, one lies on a rim.
                let (hub, rims) = (self.around(outlook, &[hub]), &self.rims);
                rims[a].meets_spokes(&hub, &rims[b]) || rims[b].meets_spokes(&hub, &rims[a])
            })
    }

    /// Adds the pairs of fans that may meet, of which one has changed. `other` may be itself.
    /// Returns false as soon as there are more than `most`.
    pub fn find_pairs(
        &self,
        other: &Self,
        outlook: Outlook,
        most: usize,
        found: &mut Vec<[u32; 2]>,
    ) -> bool {
        let (is_itself, trees) = (
            std::ptr::eq(self, other),
            [&*self.body.tree, &*other.body.tree],
        );
        let share = f64::from(outlook.forecast.age) / f64::from(outlook.forecast.length);
        if trees.iter().any(|tree| tree.nodes.is_empty()) {
            return true;
        }
        let (has_hubs, mut stack) = (is_itself && !self.rims.is_empty(), Vec::with_capacity(256));
        dispatch!(hooke_simd::level(), |simd| {
            let mut next = (
                [[
                    trees[0].nodes.len() as u32 - 1,
                    trees[1].nodes.len() as u32 - 1,
                ]; 4],
                1,
            );
            loop {
                for pair in &next.0[..next.1] {
                    let (a, b, depth) = (pair[0] as usize, pair[1] as usize, stack.len());
                    // Without a branch, which would be guessed wrong half the time.
                    let is_kept = (self.has_changed[a] | other.has_changed[b])
                        & self.boxes[a].meets(simd, &other.boxes[b], share);
                    stack.push(*pair);
                    stack.truncate(depth + usize::from(is_kept));
                }
                let Some([a, b]) = stack.pop() else {
                    break true;
                };
                let (first, second) = (a as usize, b as usize);
                let ([p, q], [r, s]) = (
                    trees[0].nodes[first].children,
                    trees[1].nodes[second].children,
                );
                let girths = || self.boxes[first].girth() / other.boxes[second].girth();
                next = match (first < trees[0].fans.len(), second < trees[1].fans.len()) {
                    _ if has_hubs && !self.meet_beside_hub([first, second], outlook) => (next.0, 0),
                    (true, true) if is_itself && self.are_flat([a, b]) => (next.0, 0),
                    (true, true) if found.len() >= most => break false,
                    (true, true) => {
                        found.push([a, b]);
                        (next.0, 0)
                    }
                    _ if is_itself && a == b => ([[p, q], [q, q], [p, p], [p, p]], 3),
                    (false, false) if is_itself || (0.3..3.0).contains(&girths()) => {
                        ([[p, r], [p, s], [q, r], [q, s]], 4)
                    }
                    (false, is_fan) if is_fan || girths() > 1.0 => {
                        ([[p, b], [q, b], [p, b], [q, b]], 2)
                    }
                    _ => ([[a, r], [a, s], [a, r], [a, s]], 2),
                };
            }
        })
    }
}
