//! The one source of every key, mask and error.

use rand::{CryptoRng, Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha20Rng;
use tfhe::core_crypto::commons::math::random::Seed;
use tfhe::core_crypto::seeders::Seeder;

/// A cryptographic generator that serves both `rand` and `tfhe`.
pub struct Randomness(ChaCha20Rng);

impl Randomness {
    pub fn from_system() -> Self {
        Self(ChaCha20Rng::from_os_rng())
    }

    /// For experiments only: anyone who guesses the seed has the keys.
    pub fn from_seed(seed: u64) -> Self {
        Self(ChaCha20Rng::seed_from_u64(seed))
    }

    /// An independent generator, for another thread or party.
    pub fn fork(&mut self) -> Self {
        Self(ChaCha20Rng::from_rng(&mut self.0))
    }
}

/// Every key that it drew could be drawn again from its state.
impl Drop for Randomness {
    fn drop(&mut self) {
        self.0 = ChaCha20Rng::from_seed([0; 32]);
        std::hint::black_box(&self.0);
    }
}

impl RngCore for Randomness {
    fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }
}

impl CryptoRng for Randomness {}

impl Seeder for Randomness {
    fn seed(&mut self) -> Seed {
        Seed(self.0.random())
    }

    fn is_available() -> bool {
        true
    }
}
