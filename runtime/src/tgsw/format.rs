//! The bytes of keys, uploads and results: a version, then fields of fixed sizes, little-endian.

use super::ring::round;
use crate::Error;

const VERSION: u8 = 1;

pub(super) fn header() -> Vec<u8> {
    vec![VERSION]
}

pub(super) fn counted_header(count: u64) -> Vec<u8> {
    [&header()[..], &count.to_le_bytes()].concat()
}

/// Appends coefficients, rounded to their top `width` bytes.
pub(super) fn write_coefficients(bytes: &mut Vec<u8>, coefficients: &[u64], width: usize) {
    for &coefficient in coefficients {
        let rounded = match width {
            8 => coefficient,
            _ => round(coefficient, 8 * width as u32),
        };
        bytes.extend_from_slice(&rounded.to_le_bytes()[8 - width..]);
    }
}

pub(super) fn read_coefficients(bytes: &[u8], width: usize) -> Vec<u64> {
    let coefficient = |top: &[u8]| {
        let mut word = [0; 8];
        word[8 - width..].copy_from_slice(top);
        u64::from_le_bytes(word)
    };
    bytes.chunks_exact(width).map(coefficient).collect()
}

pub(super) struct Reader<'a> {
    what: &'a str,
    length: usize,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(super) fn open(what: &'a str, bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Self {
            what,
            length: bytes.len(),
            rest: bytes,
        };
        match reader.take(1)?[0] {
            VERSION => Ok(reader),
            version => Err(Error::Malformed(format!(
                "{what} has format version {version}, but this Transom reads version {VERSION}"
            ))),
        }
    }

    pub(super) fn take(&mut self, count: u64) -> Result<&'a [u8], Error> {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let split = self.rest.split_at_checked(count);
        let (taken, rest) = split.ok_or_else(|| self.mismatch("few"))?;
        self.rest = rest;
        Ok(taken)
    }

    pub(super) fn count(&mut self) -> Result<u64, Error> {
        Ok(read_coefficients(self.take(8)?, 8)[0])
    }

    pub(super) fn rest(self) -> &'a [u8] {
        self.rest
    }

    /// Takes the last field.
    pub(super) fn finish(mut self, count: u64) -> Result<&'a [u8], Error> {
        let taken = self.take(count)?;
        if self.rest.is_empty() {
            Ok(taken)
        } else {
            Err(self.mismatch("many"))
        }
    }

    fn mismatch(&self, too: &str) -> Error {
        let Self { what, length, .. } = self;
        Error::Malformed(format!(
            "{what} has {length} bytes, which is too {too} for this plan"
        ))
    }
}
