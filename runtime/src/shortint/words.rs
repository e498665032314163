//! Little-endian words in byte strings whose length the plan fixes.

use crate::Error;

pub(super) fn expect_length(what: &str, bytes: &[u8], expected: u64) -> Result<(), Error> {
    if bytes.len() as u64 == expected {
        return Ok(());
    }
    Err(Error::Malformed(format!(
        "{what} has {} bytes, but this plan's has {expected}",
        bytes.len()
    )))
}

pub(super) fn append(bytes: &mut Vec<u8>, words: &[u64]) {
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

/// Takes `count` words of `N` bytes off the front. The length must have been checked.
pub(super) fn take<const N: usize, W>(
    bytes: &mut &[u8],
    count: usize,
    word: impl Fn([u8; N]) -> W,
) -> Vec<W> {
    let (taken, rest) = bytes.split_at(N * count);
    *bytes = rest;
    taken.as_chunks().0.iter().copied().map(word).collect()
}

/// The top `width` bits of each word, rounded, one after another from the lowest bit.
pub(super) fn append_rounded(bytes: &mut Vec<u8>, words: &[u32], width: u32) {
    let (mut pending, mut filled) = (0_u64, 0);
    for word in words {
        pending |= u64::from(word.wrapping_add(1 << (31 - width)) >> (32 - width)) << filled;
        filled += width;
        while filled >= 8 {
            bytes.push(pending as u8);
            (pending, filled) = (pending >> 8, filled - 8);
        }
    }
    bytes.extend((filled > 0).then_some(pending as u8));
}

/// The inverse of [`append_rounded`], with the dropped bits as zeros.
pub(super) fn read_rounded(bytes: &[u8], count: usize, width: u32) -> Vec<u32> {
    let word = |index: usize| {
        let first = index * width as usize;
        let window = bytes[first / 8..]
            .iter()
            .take(5)
            .rev()
            .fold(0, |window, &byte| window << 8 | u64::from(byte));
        ((window >> (first % 8)) as u32) << (32 - width)
    };
    (0..count).map(word).collect()
}

/// A torus element at modulus 2^32.
pub(super) fn narrow(word: u64) -> u32 {
    (word.wrapping_add(1 << 31) >> 32) as u32
}
