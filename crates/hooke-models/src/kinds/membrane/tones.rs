//! The modes of a continuous membrane.
//!
//! A rectangle's mode (m, n) has m half waves along x and n along y. A circle's is
//! Jₘ(j·r/R)·cos mφ, where j is the nth zero of Bessel's Jₘ: it has m diameters and n circles at
//! rest, the rim among them.

use std::f64::consts::{PI, TAU};

use crate::theory::Tone;

const TONES: usize = 12;

/// By the midpoint rule on (1/π)∫cos(mτ − x·sin τ)dτ. That is periodic, so the error vanishes once
/// the points outnumber its waves.
fn bessel(order: u32, x: f64) -> f64 {
    let (order, points) = (f64::from(order), (0.7 * (f64::from(order) + x)) as u32 + 12);
    let angles = (0..points).map(|k| PI * (f64::from(k) + 0.5) / f64::from(points));
    angles
        .map(|angle| (order * angle - x * angle.sin()).cos())
        .sum::<f64>()
        / f64::from(points)
}

/// The zeros lie above the order, and about π apart.
fn bessel_zero(order: u32, number: u32) -> f64 {
    let is_above = |x: f64| bessel(order, x) > 0.0;
    let starts = (order..).map(f64::from);
    let mut crossed = starts.filter(|&x| is_above(x) != is_above(x + 1.0));
    let mut low = crossed
        .nth(number as usize - 1)
        .expect("the zeros have no end");
    let side = is_above(low);
    for halving in 1..50 {
        let middle = low + 0.5_f64.powi(halving);
        low = if is_above(middle) == side {
            middle
        } else {
            low
        };
    }
    low
}

#[derive(Clone, Copy)]
pub struct Outline {
    pub size: [f64; 2],
    pub is_round: bool,
}

impl Outline {
    /// In radians a metre.
    pub fn wavenumber(self, [m, n]: [u32; 2]) -> f64 {
        match self.is_round {
            true => bessel_zero(m, n) / (self.size[0] / 2.0),
            false => PI * (f64::from(m) / self.size[0]).hypot(f64::from(n) / self.size[1]),
        }
    }

    /// A mode's height at a place, from the corner. It is at most 1.
    pub fn mode(self, numbers @ [m, n]: [u32; 2]) -> impl Fn([f64; 2]) -> f64 {
        let (wavenumber, [width, depth]) = (self.wavenumber(numbers), self.size);
        move |[x, y]| match self.is_round {
            true => {
                let (x, y) = (x - width / 2.0, y - depth / 2.0);
                bessel(m, wavenumber * x.hypot(y)) * (f64::from(m) * y.atan2(x)).cos()
            }
            false => (f64::from(m) * PI * x / width).sin() * (f64::from(n) * PI * y / depth).sin(),
        }
    }

    pub fn lowest_numbers(self) -> [u32; 2] {
        [u32::from(!self.is_round), 1]
    }

    /// The lowest, for waves of this speed.
    pub fn tones(self, speed: f64) -> Vec<Tone> {
        let [first, _] = self.lowest_numbers();
        let [most_m, most_n] = if self.is_round {
            [7, 4]
        } else {
            [TONES as u32; 2]
        };
        let all = (first..=most_m).flat_map(|m| (1..=most_n).map(move |n| [m, n]));
        let tone = |numbers| Tone {
            numbers,
            frequency: speed * self.wavenumber(numbers) / TAU,
        };
        let mut tones: Vec<Tone> = all.map(tone).collect();
        tones.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        tones.truncate(TONES);
        tones
    }
}
