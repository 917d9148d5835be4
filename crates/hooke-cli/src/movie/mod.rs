//! Frames into a file.

mod gif;
mod mp4;

use std::io;
use std::path::Path;

use crate::outputs::Output;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Png,
    Gif,
    Mp4,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_ascii_lowercase();
        [("png", Self::Png), ("gif", Self::Gif), ("mp4", Self::Mp4)]
            .into_iter()
            .find(|named| extension == named.0)
            .map(|named| named.1)
    }

    /// What it needs and this machine lacks, if anything.
    pub fn lack(self) -> Option<&'static str> {
        (self == Self::Mp4).then(|| mp4::encoder().err())?
    }

    pub fn start(
        self,
        mut output: Output,
        path: &Path,
        size: [u32; 2],
        frames_a_second: f64,
    ) -> io::Result<Box<dyn Movie>> {
        let file = output.begin()?;
        Ok(match self {
            Self::Png => {
                let mut encoder = png::Encoder::new(file, size[0], size[1]);
                encoder.set_color(png::ColorType::Rgb);
                Box::new(encoder.write_header()?)
            }
            Self::Gif => Box::new(gif::Gif::new(file, size, frames_a_second)?),
            Self::Mp4 => Box::new(mp4::Mp4::new(file, path, size, frames_a_second)?),
        })
    }
}

pub trait Movie: Send {
    /// The pixels are rows of red, green, blue and alpha.
    fn add(&mut self, pixels: Vec<u8>) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl Movie for png::Writer<std::fs::File> {
    fn add(&mut self, pixels: Vec<u8>) -> io::Result<()> {
        Ok(self.write_image_data(
            &pixels
                .chunks(4)
                .flat_map(|pixel| &pixel[..3])
                .copied()
                .collect::<Vec<u8>>(),
        )?)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok((*self).finish()?)
    }
}
