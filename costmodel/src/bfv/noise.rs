//! How operations add and amplify noise.
//!
//! Every figure is the binary logarithm of a standard deviation, relative to the ciphertext
//! modulus, so dropping a limb leaves it unchanged. Masks and plaintexts count as uniform.
//!
//! One secret key multiplies the noise at every level, so its largest value at a root of unity
//! comes to dominate and its variance would flatter deep circuits. The model charges that largest
//! value, and key generation rejects keys above it.

use libm::{exp2, log, log2};

use super::{ERROR_VARIANCE, Parameters};

const VARIANCE: f64 = ERROR_VARIANCE as f64;

/// A product of Gaussians has heavier tails than a Gaussian.
const HEAVY_TAIL_BITS: f64 = 3.0;

/// The noise of a sum whose terms may be correlated in any way.
pub fn add_coherent(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY {
        return high;
    }
    high + log2(1.0 + exp2(low - high))
}

pub fn add_independent(a: f64, b: f64) -> f64 {
    add_coherent(2.0 * a, 2.0 * b) / 2.0
}

impl Parameters {
    /// The bound on the secret key's squared magnitude at every root of unity. About two keys in
    /// three meet it, so rejecting the others costs under one bit of security.
    pub fn secret_bound(&self) -> f64 {
        let degree = self.degree as f64;
        degree * VARIANCE * (log(degree / 2.0) + 1.0)
    }

    fn relative(&self, variance: f64, limbs: usize) -> f64 {
        log2(variance) / 2.0 - self.modulus_bits(limbs)
    }

    pub fn fresh_noise(&self, public_key: bool, limbs: usize) -> f64 {
        let masked = VARIANCE * (self.degree as f64 * VARIANCE + self.secret_bound());
        self.relative(VARIANCE + if public_key { masked } else { 1.0 }, limbs)
    }

    /// From rounding each part of a ciphertext, as dropping limbs and multiplying do. With one
    /// part, from adding a plaintext.
    pub fn rounding_noise(&self, parts: usize, limbs: usize) -> f64 {
        let powers = (1..parts).fold(1.0, |sum, _| sum * self.secret_bound() + 1.0);
        self.relative(1.0 + powers / 12.0, limbs)
    }

    /// From a relinearisation or rotation, whose digits are whole limbs, centred.
    pub fn key_switch_noise(&self, limbs: usize) -> f64 {
        let digits = (limbs * self.degree) as f64 * VARIANCE / 12.0;
        self.relative(digits, limbs) + f64::from(self.limb_bits)
    }

    /// What a product with a dense, centred plaintext multiplies noise by.
    pub fn plaintext_gain(&self) -> f64 {
        log2(self.prime as f64) + log2(self.degree as f64 / 12.0) / 2.0
    }

    /// What a sum of such products multiplies the largest noise among its terms by. Public values
    /// may recur from one product to the next, so this too is taken at the worst root of unity.
    pub fn dot_gain(&self, terms: usize) -> f64 {
        self.plaintext_gain() + log2(terms as f64 + log(self.degree as f64 / 2.0)) / 2.0
    }

    /// The same, where each plaintext has one value in all its slots and so is a constant.
    pub fn constant_dot_gain(&self, terms: usize) -> f64 {
        let at_most = log2(self.prime as f64 / 2.0 * terms as f64);
        at_most.min(self.dot_gain(terms))
    }

    /// What a ciphertext product multiplies the sum of its operands' noises by.
    pub fn product_gain(&self) -> f64 {
        self.plaintext_gain() + log2(self.secret_bound() + 1.0) / 2.0
    }

    /// How far above the standard deviation the largest coefficient of a ciphertext stays, except
    /// with probability 2^`log2_failure`.
    pub fn tail(&self, log2_failure: f64) -> f64 {
        let nats = (log2(2.0 * self.degree as f64) - log2_failure) * log(2.0);
        log2(2.0 * nats) / 2.0 + HEAVY_TAIL_BITS
    }

    /// The largest error that a result may have: half of what would still decrypt, so that the
    /// key holder can tell a result from the noise that a wrong key gives.
    pub fn noise_limit(&self) -> f64 {
        -log2(4.0 * self.prime as f64)
    }
}
