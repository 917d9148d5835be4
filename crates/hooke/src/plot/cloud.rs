//! Any number of points in bounded memory, and their density on a page.

use hooke_ode::engine::disturbance;
use serde::{Deserialize, Serialize};

/// Several for each pixel of a figure.
const MOST_POINTS: usize = 1 << 21;
/// Points are sparse if they fill under one in so many cells.
const SPARSE: usize = 16;

/// Past its limit it keeps a share of the points, chosen as if at random: every second one would
/// hide half of an orbit of period two.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cloud {
    pub points: Vec<[f64; 2]>,
    halvings: usize,
    offered: usize,
}

impl Cloud {
    pub fn push(&mut self, point: [f64; 2]) {
        self.offered += 1;
        if (0..self.halvings).all(|round| disturbance(round, self.offered % (1 << 31)) > 0.0) {
            self.points.push(point);
        }
        if self.points.len() == MOST_POINTS {
            let mut places = 0..;
            (self.points).retain(|_| disturbance(self.halvings, places.next().unwrap_or(0)) > 0.0);
            self.halvings += 1;
        }
    }
}

/// The opacity of each cell, row by row, for points given as shares of the width and the height. A
/// lone point shows clearly, and the shade deepens with the logarithm of the count.
pub fn shades(shares: impl Iterator<Item = [f64; 2]>, [width, height]: [usize; 2]) -> Vec<u8> {
    let mut counts = vec![0_u32; width * height];
    for [x, y] in shares.filter(|own| own.iter().all(|share| (0.0..=1.0).contains(share))) {
        let [column, row] =
            [(x, width), (y, height)].map(|(own, all)| ((own * all as f64) as usize).min(all - 1));
        counts[row * width + column] += 1;
    }
    let mut filled: Vec<u32> = counts.iter().copied().filter(|&count| count > 0).collect();
    filled.sort_unstable();
    let deepest = filled
        .get(filled.len() * 19 / 20)
        .map_or(0.0, |&count| f64::from(count).ln());
    let shade = |count: u32| match count {
        0 => 0.0,
        _ if deepest == 0.0 => 1.0,
        _ => 0.4 + 0.6 * (f64::from(count).ln() / deepest).min(1.0),
    };
    // Points that fill few cells take four each.
    let reach = usize::from(filled.len() * SPARSE < counts.len());
    let opacity = |index: usize| {
        let [left, above] = [
            (index % width).min(reach),
            (index / width).min(reach) * width,
        ];
        let around = [0, left, above, left + above].map(|back| counts[index - back]);
        (255.0 * shade(around.into_iter().fold(0, u32::max))) as u8
    };
    (0..counts.len()).map(opacity).collect()
}
