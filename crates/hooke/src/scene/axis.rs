//! A varied key, and its value in each member.

use std::f64::consts::TAU;
use std::sync::Arc;

use hooke_schema::format::figure;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub const MOST_MEMBERS: u64 = 1_000_000_000;

#[derive(Clone, Debug)]
pub struct Axis {
    pub key: String,
    pub count: u64,
    pub is_log: bool,
    /// Whether it was typed so. Its values are in radians all the same.
    pub is_in_degrees: bool,
    /// Whether its second half is its first in reverse.
    pub comes_back: bool,
    /// The members from one of its values to the next. Keys that vary together share it.
    pub stride: u64,
    pub spread: Spread,
}

#[derive(Clone, Debug)]
pub enum Spread {
    /// The first and the last value.
    Even([f64; 2]),
    Listed(Arc<[f64]>),
    /// A column of a file whose rows are members.
    Column(Arc<[f64]>),
    /// The ends, or the mean and the deviation; and the seed and the stream.
    Uniform([f64; 2], [u64; 2]),
    Normal([f64; 2], [u64; 2]),
}

/// Two numbers from 0 up to 1, which depend on nothing else.
fn draw([seed, stream]: [u64; 2], index: u64) -> [f64; 2] {
    let mut source = ChaCha8Rng::seed_from_u64(seed);
    source.set_stream(stream);
    source.set_word_pos(4 * u128::from(index));
    [(); 2].map(|()| (source.next_u64() >> 11) as f64 / (1_u64 << 53) as f64)
}

impl Axis {
    pub fn new(key: String, count: u64, is_log: bool, spread: Spread) -> Self {
        Self {
            key,
            count,
            is_log,
            is_in_degrees: false,
            comes_back: false,
            stride: 1,
            spread,
        }
    }

    /// Keys with the same group vary together. One without is a side of a grid.
    pub fn group(&self) -> Option<u8> {
        match self.spread {
            Spread::Even(_) | Spread::Listed(_) => None,
            Spread::Column(_) => Some(0),
            Spread::Uniform(..) | Spread::Normal(..) => Some(1),
        }
    }

    pub fn place_of(&self, member: u64) -> u64 {
        member / self.stride % self.count
    }

    pub fn value_of(&self, member: u64) -> f64 {
        self.value(self.place_of(member))
    }

    /// The member that differs from another only by this place.
    pub fn moved(&self, member: u64, place: u64) -> u64 {
        member - self.place_of(member) * self.stride + place * self.stride
    }

    /// Goes on from its last value back to its first.
    pub fn come_back(&mut self) {
        (self.count, self.comes_back) = (2 * self.count - 1, true);
    }

    fn between(&self, [from, to]: [f64; 2], passed: f64, steps: f64) -> f64 {
        match self.is_log {
            true => {
                from.signum()
                    * 10.0_f64.powf(from.abs().log10() + (to / from).log10() * passed / steps)
            }
            false => from + (to - from) * passed / steps,
        }
    }

    /// At a share of the way from its first value to its last.
    pub fn value_at(&self, share: f64) -> f64 {
        let ends = [0, self.count - 1].map(|place| self.value(place));
        match share {
            0.0 | 1.0 => ends[share as usize],
            _ => self.between(ends, share, 1.0),
        }
    }

    /// A value as it would be typed, to so many digits.
    pub fn spell(&self, value: f64, digits: usize) -> String {
        match self.is_in_degrees {
            true => format!("{} deg", figure(value.to_degrees(), digits)),
            false => figure(value, digits),
        }
    }

    pub fn value(&self, place: u64) -> f64 {
        let (place, last) = match self.comes_back {
            true => (place.min(self.count - 1 - place), self.count / 2),
            false => (place, self.count - 1),
        };
        match self.spread {
            Spread::Even([from, _]) if place == 0 => from,
            Spread::Even([_, to]) if place == last => to,
            Spread::Even(ends) => self.between(ends, place as f64, last as f64),
            Spread::Listed(ref values) | Spread::Column(ref values) => values[place as usize],
            Spread::Uniform(ends, source) => self.between(ends, draw(source, place)[0], 1.0),
            Spread::Normal([mean, deviation], source) => {
                // Box and Muller's transform always takes two numbers.
                let [size, turn] = draw(source, place);
                mean + deviation * (-2.0 * (1.0 - size).ln()).sqrt() * (TAU * turn).cos()
            }
        }
    }

    /// Its places, from that of the largest value down. Random ones come in their own order.
    pub fn places_from_the_largest(&self) -> Box<dyn Iterator<Item = u64>> {
        match &self.spread {
            Spread::Listed(values) | Spread::Column(values) => {
                let mut places: Vec<u64> = (0..self.count).collect();
                places.sort_by(|&a, &b| values[b as usize].total_cmp(&values[a as usize]));
                Box::new(places.into_iter())
            }
            Spread::Even([from, to]) if from < to => Box::new((0..self.count).rev()),
            _ => Box::new(0..self.count),
        }
    }
}

/// Sets the strides, and returns the count of members. A group stands where its first key does.
pub fn arrange(axes: &mut [Axis]) -> Result<u64, String> {
    let leader = |axes: &[Axis], index: usize| {
        let group = axes[index].group();
        let first = axes.iter().position(|own| own.group() == group);
        first.filter(|_| group.is_some()).unwrap_or(index)
    };
    let mut members = 1.0;
    for index in (0..axes.len()).rev() {
        if leader(axes, index) == index {
            axes[index].stride = members as u64;
            members *= axes[index].count as f64;
        }
    }
    for index in 0..axes.len() {
        axes[index].stride = axes[leader(axes, index)].stride;
    }
    match members > MOST_MEMBERS as f64 {
        true => Err(format!(
            "makes {members:e} members, and an ensemble may have {MOST_MEMBERS:e}"
        )),
        false => Ok(members as u64),
    }
}

/// The first of so many members, the last, and then others that lie on no grid, up to `most` of
/// them. If there are no more than that, it gives all in order.
pub fn spread_over(count: u64, most: u64) -> impl Iterator<Item = u64> {
    let golden = (5.0_f64.sqrt() - 1.0) / 2.0;
    (0..count.min(most)).map(move |index| match index {
        _ if count <= most => index,
        1 => count - 1,
        _ => ((index as f64 * golden).fract() * count as f64) as u64,
    })
}

pub fn is_in_degrees(typed: &str) -> bool {
    ["deg", "°"]
        .iter()
        .any(|unit| typed.trim_end_matches(['"', '\'', ' ']).ends_with(unit))
}

pub fn check_key(key: &str) -> Result<(), String> {
    let sections = ["model.", "solver.", "run.", "event."];
    match sections.iter().any(|section| key.starts_with(section)) {
        true => Ok(()),
        false => Err(format!(
            "is `{key:.60}`, but must start with model., solver., run. or event."
        )),
    }
}

/// Refuses a key that is an earlier one, or lies within it or around it.
pub fn check_is_new(earlier: &[Axis], key: &str) -> Result<(), String> {
    let overlaps = |other: &Axis| {
        other
            .key
            .split('.')
            .zip(key.split('.'))
            .all(|(a, b)| a == b)
    };
    match earlier.iter().any(overlaps) {
        true => Err(format!("varies {key}, or a part of it, a second time")),
        false => Ok(()),
    }
}
