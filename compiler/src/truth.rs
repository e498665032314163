//! Truth tables, 64 assignments to a word.

/// Bit `i` is the value of the variable in assignment `64 * word + i`.
pub(crate) fn variable(index: usize, word: usize) -> u64 {
    const WITHIN_A_WORD: [u64; 6] = [
        0xaaaa_aaaa_aaaa_aaaa,
        0xcccc_cccc_cccc_cccc,
        0xf0f0_f0f0_f0f0_f0f0,
        0xff00_ff00_ff00_ff00,
        0xffff_0000_ffff_0000,
        0xffff_ffff_0000_0000,
    ];
    match index.checked_sub(WITHIN_A_WORD.len()) {
        Some(bit) => spread(word >> bit & 1 == 1),
        None => WITHIN_A_WORD[index],
    }
}

/// The length of a table of this many variables. Fewer than six repeat within one word.
pub(crate) fn words(variables: usize) -> usize {
    1 << variables.saturating_sub(6)
}

/// All ones if `set`.
#[inline]
pub(crate) fn spread(set: bool) -> u64 {
    u64::from(set).wrapping_neg()
}
