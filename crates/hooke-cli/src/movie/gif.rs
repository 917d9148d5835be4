//! A looping GIF. Each frame holds only the pixels that changed, so the background never flickers,
//! and all of a frame's 255 colours go to what moves.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::Movie;

const CLEAR: u8 = 255;
/// The commonest colours are kept exactly, since a background that came back a shade off would
/// leave a smear.
const EXACT: usize = 95;

pub struct Gif {
    encoder: Encoder<BufWriter<File>>,
    size: [u16; 2],
    frames_a_second: f64,
    frames: u32,
    previous: Vec<u8>,
}

impl Gif {
    pub fn new(file: File, size: [u32; 2], frames_a_second: f64) -> io::Result<Self> {
        let size = size.map(|length| length as u16);
        let mut encoder =
            Encoder::new(BufWriter::new(file), size[0], size[1], &[]).map_err(io::Error::other)?;
        encoder
            .set_repeat(Repeat::Infinite)
            .map_err(io::Error::other)?;
        Ok(Self {
            encoder,
            size,
            frames_a_second,
            frames: 0,
            previous: Vec::new(),
        })
    }
}

/// A palette, and each colour's place in it.
fn palette(colors: impl Iterator<Item = [u8; 4]> + Clone) -> (Vec<u8>, HashMap<[u8; 4], u8>) {
    let mut counts: HashMap<[u8; 4], usize> = HashMap::new();
    colors
        .clone()
        .for_each(|color| *counts.entry(color).or_default() += 1);
    let mut commonest: Vec<[u8; 4]> = counts.keys().copied().collect();
    commonest.sort_by_key(|color| (std::cmp::Reverse(counts[color]), *color));
    let rest = commonest.split_off(if commonest.len() <= usize::from(CLEAR) {
        commonest.len()
    } else {
        EXACT
    });
    let mut places: HashMap<[u8; 4], u8> = commonest.iter().copied().zip(0..=u8::MAX).collect();
    if !rest.is_empty() {
        let others: Vec<u8> = colors
            .filter(|color| !places.contains_key(color))
            .flatten()
            .collect();
        let network = NeuQuant::new(
            (others.len() / 40_000).clamp(1, 30) as i32,
            usize::from(CLEAR) - EXACT,
            &others,
        );
        commonest.extend_from_slice(network.color_map_rgba().as_chunks().0);
        for color in rest {
            let distance = |other: &[u8; 4]| {
                (0..3)
                    .map(|k| u32::from(color[k].abs_diff(other[k])).pow(2))
                    .sum::<u32>()
            };
            places.insert(
                color,
                (0..CLEAR)
                    .min_by_key(|&place| distance(&commonest[usize::from(place)]))
                    .unwrap_or(0),
            );
        }
    }
    commonest.resize(256, [0; 4]);
    (
        commonest
            .iter()
            .flat_map(|color| &color[..3])
            .copied()
            .collect(),
        places,
    )
}

impl Movie for Gif {
    fn add(&mut self, pixels: Vec<u8>) -> io::Result<()> {
        let (now, before) = (pixels.as_chunks::<4>().0, self.previous.as_chunks::<4>().0);
        let changes = now
            .iter()
            .enumerate()
            .map(|(index, color)| (before.get(index) != Some(color)).then_some(*color));
        let (palette, places) = palette(changes.clone().flatten());
        // Delays are in hundredths of a second, and are rounded so that their errors do not add up.
        let hundredths = |frames: u32| (100.0 * f64::from(frames) / self.frames_a_second).round();
        let frame = Frame {
            width: self.size[0],
            height: self.size[1],
            delay: (hundredths(self.frames + 1) - hundredths(self.frames)) as u16,
            dispose: DisposalMethod::Keep,
            transparent: Some(CLEAR),
            palette: Some(palette),
            buffer: changes
                .map(|change| change.map_or(CLEAR, |color| places[&color]))
                .collect(),
            ..Frame::default()
        };
        (self.frames, self.previous) = (self.frames + 1, pixels);
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.encoder.into_inner().map_err(io::Error::other)?.flush()
    }
}
