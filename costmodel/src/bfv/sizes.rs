//! Bytes on the wire and in memory.

use super::{MAX_LIMB_BITS, Parameters};

/// A version, a kind, a fingerprint of the parameters and a checksum.
pub const ENVELOPE_BYTES: u64 = 34;

/// A count or a length inside an envelope.
pub const COUNT_BYTES: u64 = 8;

pub const SEED_BYTES: u64 = 32;

/// A Protocol Buffers integer field, which is left out when zero.
fn integer_field(value: u64) -> u64 {
    value
        .checked_ilog2()
        .map_or(0, |log| 2 + u64::from(log / 7))
}

fn bytes_field(length: u64) -> u64 {
    integer_field(length) + length
}

impl Parameters {
    /// One polynomial, packed at the width of its limbs.
    pub fn polynomial_bytes(&self, limbs: usize) -> u64 {
        (limbs * self.degree) as u64 * u64::from(self.limb_bits) / 8
    }

    pub fn upload_bytes(&self, seeded: bool) -> u64 {
        let polynomial = self.polynomial_bytes(self.limbs);
        polynomial + if seeded { SEED_BYTES } else { polynomial }
    }

    pub fn secret_key_bytes(&self) -> u64 {
        bytes_field(self.degree as u64)
    }

    pub fn public_key_bytes(&self) -> u64 {
        let polynomial = bytes_field(self.library_polynomial(self.limbs));
        bytes_field(polynomial + bytes_field(SEED_BYTES))
    }

    pub fn relinearization_key_bytes(&self, limbs: usize) -> u64 {
        let flagged = self.library_polynomial(limbs) + integer_field(1);
        let digits = limbs as u64 * bytes_field(flagged);
        bytes_field(digits + bytes_field(SEED_BYTES) + self.level_fields(limbs))
    }

    /// The keys that rotate by each of these numbers of columns.
    pub fn rotation_keys_bytes(&self, limbs: usize, columns: impl Iterator<Item = usize>) -> u64 {
        let order = 2 * self.degree as u64;
        let keys = columns.map(|columns| {
            let exponent = (0..columns).fold(1, |power, _| power * 3 % order);
            bytes_field(self.relinearization_key_bytes(limbs) + integer_field(exponent))
        });
        keys.sum::<u64>() + self.level_fields(limbs)
    }

    fn library_polynomial(&self, limbs: usize) -> u64 {
        let header = integer_field(1) + integer_field(self.degree as u64);
        header + bytes_field(self.polynomial_bytes(limbs))
    }

    fn level_fields(&self, limbs: usize) -> u64 {
        2 * integer_field((self.limbs - limbs) as u64)
    }

    pub fn polynomial_memory(&self, limbs: usize) -> u64 {
        (8 * limbs * self.degree) as u64
    }

    /// A ciphertext modulo the auxiliary primes.
    pub fn spread_memory(&self, limbs: usize) -> u64 {
        self.polynomial_memory(limbs) * self.auxiliary_primes() as u64
    }

    pub fn key_memory(&self, limbs: usize) -> u64 {
        4 * limbs as u64 * self.polynomial_memory(limbs)
    }

    /// The monomials that the library keeps beside the rotation keys of each level.
    pub fn rotation_tables_memory(&self, limbs: usize) -> u64 {
        2 * u64::from(self.degree.ilog2()) * self.polynomial_memory(limbs)
    }

    /// Both factors of a ciphertext product, as limbs and modulo the auxiliary primes.
    pub fn product_memory(&self, limbs: usize) -> u64 {
        self.polynomial_memory(4 * limbs + 2 * self.product_primes(limbs))
    }

    /// The limbs that the library would compute a ciphertext product over.
    fn extended_limbs(&self, limbs: usize) -> usize {
        limbs + (limbs * self.limb_bits as usize + 60).div_ceil(MAX_LIMB_BITS as usize)
    }

    /// The library builds transform tables anew for every prefix of every level's two bases.
    pub fn transform_tables(&self) -> u64 {
        let bases = (1..=self.limbs).flat_map(|limbs| [limbs, self.extended_limbs(limbs)]);
        bases.map(|limbs| (limbs * (limbs + 1) / 2) as u64).sum()
    }

    pub fn context_memory(&self) -> u64 {
        let indices = (1..=self.limbs).map(|limbs| 3 * limbs + self.extended_limbs(limbs));
        let others = indices.sum::<usize>() + 2 * self.product_primes(self.limbs);
        (4 * self.transform_tables() + others as u64) * self.polynomial_memory(1)
    }
}
