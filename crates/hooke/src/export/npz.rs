//! NumPy's NPZ: a ZIP archive of uncompressed NPY arrays.
//!
//! An array's header holds its length, which is known only when a run ends or is interrupted. ZIP
//! libraries cannot go back into a member, so the few records needed are written here, in their
//! 64-bit form. The archive is closed after each batch of rows, so it is whole whenever a run ends.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;

use crc32fast::Hasher;

use super::{BUFFER, LARGEST_BUFFER};

/// A member's header, without its name.
const LOCAL_HEADER: usize = 50;
const ARRAY_HEADER: usize = 128;
const ZIP_VERSION: u64 = 45;
/// Stands for "see the 64-bit field".
const ELSEWHERE: u64 = 0xffff_ffff;
const FIRST_OF_1980: u64 = 0x21;

/// Little-endian numbers, each of a given number of bytes.
fn record(fields: &[(usize, u64)]) -> Vec<u8> {
    fields
        .iter()
        .flat_map(|&(width, value)| value.to_le_bytes().into_iter().take(width))
        .collect()
}

#[derive(Clone)]
struct Array {
    name: &'static str,
    offset: u64,
    size: u64,
    checksum: Hasher,
}

impl Array {
    fn new(name: &'static str, offset: u64) -> Self {
        Self {
            name,
            offset,
            size: 0,
            checksum: Hasher::new(),
        }
    }

    /// Where the values written so far end.
    fn end(&self) -> u64 {
        self.offset + (LOCAL_HEADER + self.name.len() + ARRAY_HEADER) as u64 + self.size
    }

    fn append(&mut self, file: &mut File, bytes: &[u8]) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.end()))?;
        file.write_all(bytes)?;
        self.checksum.update(bytes);
        self.size += bytes.len() as u64;
        Ok(())
    }

    /// Writes its headers, and returns its line in the directory.
    fn close(&self, file: &mut File, element: &str, shape: &str) -> io::Result<Vec<u8>> {
        let fields =
            format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape})}}");
        let text = format!("{fields:0$}\n", ARRAY_HEADER - 11);
        let length = record(&[(2, text.len() as u64)]);
        let array_header = [b"\x93NUMPY\x01\x00", &length[..], text.as_bytes()].concat();
        let mut whole = Self::new(self.name, self.offset);
        whole.checksum.update(&array_header);
        whole.checksum.combine(&self.checksum);
        whole.size = ARRAY_HEADER as u64 + self.size;
        file.seek(SeekFrom::Start(self.offset))?;
        file.write_all(&[whole.header(), array_header].concat())?;
        Ok(whole.directory_line())
    }

    /// What its own header and its line in the directory have in common.
    fn description(&self, extra_length: u64) -> Vec<u8> {
        let checksum = u64::from(self.checksum.clone().finalize());
        let sizes = [
            (4, ELSEWHERE),
            (4, ELSEWHERE),
            (2, self.name.len() as u64),
            (2, extra_length),
        ];
        [
            record(&[(2, ZIP_VERSION), (6, 0), (2, FIRST_OF_1980), (4, checksum)]),
            record(&sizes),
        ]
        .concat()
    }

    fn header(&self) -> Vec<u8> {
        let sizes = record(&[(2, 1), (2, 16), (8, self.size), (8, self.size)]);
        [
            b"PK\x03\x04",
            &self.description(20)[..],
            self.name.as_bytes(),
            &sizes,
        ]
        .concat()
    }

    fn directory_line(&self) -> Vec<u8> {
        let place = record(&[(6, 0), (4, 0), (4, ELSEWHERE)]);
        let sizes = record(&[
            (2, 1),
            (2, 24),
            (8, self.size),
            (8, self.size),
            (8, self.offset),
        ]);
        [
            b"PK\x01\x02",
            &record(&[(2, ZIP_VERSION)])[..],
            &self.description(28),
            &place,
            self.name.as_bytes(),
            &sizes,
        ]
        .concat()
    }
}

/// The directory of two members, which starts at this place, and the records that end an archive.
fn ending(directory: &[u8], start: u64) -> Vec<u8> {
    let (size, version) = (directory.len() as u64, (2, ZIP_VERSION));
    let summary = record(&[
        (8, 44),
        version,
        version,
        (8, 0),
        (8, 2),
        (8, 2),
        (8, size),
        (8, start),
    ]);
    let locator = record(&[(4, 0), (8, start + size), (4, 1)]);
    let end = record(&[
        (4, 0),
        (2, 2),
        (2, 2),
        (4, size),
        (4, start.min(ELSEWHERE)),
        (2, 0),
    ]);
    [
        directory,
        b"PK\x06\x06",
        &summary,
        b"PK\x06\x07",
        &locator,
        b"PK\x05\x06",
        &end,
    ]
    .concat()
}

pub struct Npz {
    file: File,
    /// The directory's line for the names.
    first_line: Vec<u8>,
    row_bytes: u64,
    samples: Array,
    /// The samples when the archive was last closed.
    closed: Array,
    pending: Vec<u8>,
}

impl Npz {
    /// The file has so many bytes of samples in their place already.
    pub fn new<I: Iterator<Item = String>>(
        mut file: File,
        names: impl Fn() -> I,
        checksum: Hasher,
        size: u64,
    ) -> io::Result<Self> {
        let (columns, width) = names().fold((0, 1), |(count, width), name| {
            (count + 1, name.chars().count().max(width))
        });
        let (mut array, mut pending) = (
            Array::new("columns.npy", file.stream_position()?),
            Vec::new(),
        );
        for name in names() {
            let characters = name.chars().chain(std::iter::repeat('\0')).take(width);
            pending.extend(characters.flat_map(|c| u32::from(c).to_le_bytes()));
            if pending.len() >= BUFFER {
                array.append(&mut file, &std::mem::take(&mut pending))?;
            }
        }
        array.append(&mut file, &pending)?;
        let samples = Array {
            size,
            checksum,
            ..Array::new("samples.npy", array.end())
        };
        let mut npz = Self {
            first_line: array.close(&mut file, &format!("<U{width}"), &format!("{columns},"))?,
            file,
            row_bytes: 8 * columns,
            closed: samples.clone(),
            samples,
            pending: Vec::new(),
        };
        npz.close().map(|()| npz)
    }

    /// Of its samples.
    pub fn written(&self) -> (&File, Range<u64>, &Hasher) {
        let (own, end) = (&self.closed, self.closed.end());
        (&self.file, end - own.size..end, &own.checksum)
    }

    pub fn write_row(&mut self, values: impl Iterator<Item = f64>) -> io::Result<()> {
        for value in values {
            self.pending.extend(value.to_le_bytes());
            if self.pending.len() >= LARGEST_BUFFER {
                let written = self.samples.append(&mut self.file, &self.pending);
                written.inspect_err(|_| self.keep_what_fits())?;
                self.pending.clear();
            }
        }
        match self.pending.len() >= BUFFER || self.samples.size > self.closed.size {
            true => self.flush(),
            false => Ok(()),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let before = self.samples.clone();
        self.close().inspect_err(|_| {
            self.samples = before;
            self.keep_what_fits();
        })
    }

    /// Writes the pending rows, and the end of the archive after them.
    fn close(&mut self) -> io::Result<()> {
        self.samples.append(&mut self.file, &self.pending)?;
        let rows = self.samples.size.checked_div(self.row_bytes).unwrap_or(0);
        let shape = format!("{rows}, {}", self.row_bytes / 8);
        let line = self.samples.close(&mut self.file, "<f8", &shape)?;
        let ending = ending(&[&self.first_line[..], &line].concat(), self.samples.end());
        self.file.seek(SeekFrom::Start(self.samples.end()))?;
        self.file.write_all(&ending)?;
        self.pending.clear();
        self.closed = self.samples.clone();
        Ok(())
    }

    /// After writing has failed, closes the archive within the space that the file has.
    fn keep_what_fits(&mut self) {
        let directory = [self.first_line.clone(), self.closed.directory_line()].concat();
        let ending = ending(&directory, 0).len() as u64;
        let length = self.file.metadata().map_or(0, |file| file.len());
        let room = length.saturating_sub(self.closed.end() + ending);
        // A part of a row has no checksum of its own.
        let is_in_a_row = self.samples.size > self.closed.size;
        let room = if is_in_a_row {
            0
        } else {
            room.min(self.pending.len() as u64)
        };
        self.pending
            .truncate((room - room % self.row_bytes.max(1)) as usize);
        self.samples = self.closed.clone();
        // The first failure is the one to report.
        let _ = self
            .close()
            .and_then(|()| self.file.set_len(self.closed.end() + ending));
        self.pending.clear();
    }
}
