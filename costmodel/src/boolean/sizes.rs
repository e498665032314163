//! The lengths in bytes of keys, uploads and downloads.

use super::{DIMENSION, PACKED_BITS, PARAMETERS};

pub const WORD: usize = size_of::<u32>();
/// What stands for the masks of a seeded key or upload.
pub const SEED: usize = size_of::<u128>();
pub const CIPHERTEXT: usize = (DIMENSION + 1) * WORD;

const SMALL_DIMENSION: usize = PARAMETERS.lwe_dimension.0;
const GLWE_SIZE: usize = PARAMETERS.glwe_dimension.0 + 1;
const POLYNOMIAL: usize = PARAMETERS.polynomial_size.0 * WORD;

/// One byte for each bit of the large key and of the small one.
pub const SECRET_KEY: usize = DIMENSION + SMALL_DIMENSION;
pub const PUBLIC_KEY: usize = 2 * DIMENSION * WORD;
pub const BOOTSTRAP_KEY: usize =
    SEED + SMALL_DIMENSION * PARAMETERS.pbs_level.0 * GLWE_SIZE * POLYNOMIAL;
pub const SWITCHING_KEY: usize = SEED + DIMENSION * PARAMETERS.ks_level.0 * WORD;
pub const PACKING_KEY: usize = SEED + DIMENSION * POLYNOMIAL;
pub const EVALUATION_KEYS: usize = BOOTSTRAP_KEY + SWITCHING_KEY + PACKING_KEY;

/// The mask that up to [`DIMENSION`] bits share under the public key.
pub const SHARED_MASK: usize = DIMENSION * WORD;
/// A packed result's count of bits and its mask.
pub const PACKED_HEAD: usize = (1 + DIMENSION) * size_of::<u16>();

/// An upload whose every [`DIMENSION`] bits follow a head: a [`SEED`] or a [`SHARED_MASK`].
pub fn upload(bits: u64, head: usize) -> u64 {
    in_groups(bits, DIMENSION, head, WORD)
}

pub fn download(bits: u64) -> u64 {
    in_groups(bits, PACKED_BITS, PACKED_HEAD, size_of::<u16>())
}

fn in_groups(bits: u64, group: usize, head: usize, each: usize) -> u64 {
    let heads = bits.div_ceil(group as u64).saturating_mul(head as u64);
    heads.saturating_add(bits.saturating_mul(each as u64))
}

/// The server's peak with this many live ciphertexts: while it expands its keys, or while it runs.
pub fn server_memory(ciphertexts: u64) -> u64 {
    let standard = BOOTSTRAP_KEY * GLWE_SIZE;
    let gate_keys = 2 * standard + SWITCHING_KEY * (SMALL_DIMENSION + 1);
    let expanding = (BOOTSTRAP_KEY + standard) as u64;
    let running = ciphertexts.saturating_mul(CIPHERTEXT as u64);
    let running = running.saturating_add((PACKING_KEY * GLWE_SIZE) as u64);
    expanding.max(running).saturating_add(gate_keys as u64)
}
