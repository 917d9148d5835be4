//! NumPy's NPZ: a ZIP archive of uncompressed NPY arrays.
//!
//! An array's header holds its length, which is known only when a run ends or is interrupted. ZIP
//! libraries cannot go back into a member, so the few records needed are written here, in their
//! 64-bit form.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use crc32fast::Hasher;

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

#[derive(Default)]
struct Array {
    name: &'static str,
    offset: u64,
    size: u64,
    checksum: Hasher,
}

impl Array {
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

pub struct Npz {
    file: BufWriter<File>,
    member: Array,
    /// Bytes not yet in the checksum, which is far quicker on long stretches.
    pending: Vec<u8>,
    directory: Vec<u8>,
    columns: usize,
    rows: u64,
}

impl Npz {
    pub fn new<I: Iterator<Item = String>>(file: File, names: impl Fn() -> I) -> io::Result<Self> {
        let (columns, width) = names().fold((0, 1), |(count, width), name| {
            (count + 1, name.chars().count().max(width))
        });
        let (file, member) = (BufWriter::new(file), Array::default());
        let mut npz = Self {
            file,
            member,
            pending: Vec::new(),
            directory: Vec::new(),
            columns,
            rows: 0,
        };
        npz.open_member("columns.npy")?;
        for name in names() {
            for character in name.chars().chain(std::iter::repeat('\0')).take(width) {
                npz.write(&u32::from(character).to_le_bytes())?;
            }
        }
        npz.close_member(&format!("<U{width}"), &format!("{columns},"))?;
        npz.open_member("samples.npy")?;
        Ok(npz)
    }

    pub fn write_row(&mut self, mut values: impl Iterator<Item = f64>) -> io::Result<()> {
        self.rows += 1;
        values.try_for_each(|value| self.write(&value.to_le_bytes()))
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.close_member("<f8", &format!("{}, {}", self.rows, self.columns))?;
        let (start, size) = (self.file.stream_position()?, self.directory.len() as u64);
        let summary = record(&[
            (8, 44),
            (2, ZIP_VERSION),
            (2, ZIP_VERSION),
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
        self.file.write_all(
            &[
                &self.directory[..],
                b"PK\x06\x06",
                &summary,
                b"PK\x06\x07",
                &locator,
                b"PK\x05\x06",
                &end,
            ]
            .concat(),
        )?;
        self.file.flush()
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= 1 << 16 {
            self.write_pending()
        } else {
            Ok(())
        }
    }

    fn write_pending(&mut self) -> io::Result<()> {
        self.member.checksum.update(&self.pending);
        self.member.size += self.pending.len() as u64;
        self.file.write_all(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    fn open_member(&mut self, name: &'static str) -> io::Result<()> {
        self.member = Array {
            name,
            offset: self.file.stream_position()?,
            ..Array::default()
        };
        self.file
            .write_all(&[&self.member.header()[..], &[0; ARRAY_HEADER]].concat())
    }

    fn close_member(&mut self, element: &str, shape: &str) -> io::Result<()> {
        self.write_pending()?;
        let fields =
            format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape})}}");
        let text = format!("{fields:0$}\n", ARRAY_HEADER - 11);
        let array_header = [
            b"\x93NUMPY\x01\x00",
            &record(&[(2, text.len() as u64)])[..],
            text.as_bytes(),
        ]
        .concat();
        let mut checksum = Hasher::new();
        checksum.update(&array_header);
        checksum.combine(&self.member.checksum);
        (self.member.checksum, self.member.size) =
            (checksum, self.member.size + ARRAY_HEADER as u64);
        self.directory.extend(self.member.directory_line());
        let end = self.file.stream_position()?;
        self.file.seek(SeekFrom::Start(self.member.offset))?;
        self.file
            .write_all(&[self.member.header(), array_header].concat())?;
        self.file.seek(SeekFrom::Start(end)).map(drop)
    }
}
