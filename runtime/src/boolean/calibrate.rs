//! Times the operations of the `boolean` backend, in about three seconds.

use std::hint::black_box;
use std::time::Instant;

use tfhe::boolean::prelude::BinaryBooleanGates;
use transom_costmodel::boolean::{Costs, DIMENSION};

use super::download::{self, Packer};
use super::gates::from_words;
use super::keys::{self, ServerKeys};
use super::upload;
use crate::{Error, Randomness};

const WAVES: usize = 16;
const GATES: usize = 64;
const NEGATIONS: usize = 4096;
const PACKED_BY_EACH_THREAD: usize = 32;

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// The seconds of one call, in waves that each wait for the slowest thread, as those of a run do.
fn on_every_thread<T>(calls: usize, call: impl Fn() -> T + Sync) -> f64 {
    let repeat = |calls| rayon::broadcast(|_| (0..calls).for_each(|_| drop(black_box(call()))));
    repeat(1);
    timed(|| (0..WAVES).for_each(|_| drop(repeat(calls / WAVES)))).1 / calls as f64
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    let randomness = &mut Randomness::from_system();
    let (keys, key_generation) = timed(|| keys::generate(randomness));
    let bits = [1; DIMENSION];
    let (public, public_encryption) =
        timed(|| upload::under_public_key(&keys.public, &bits, randomness));
    let (secret, secret_encryption) =
        timed(|| upload::under_secret_key(&keys.secret, &bits, randomness));
    secret?;
    // Any uniform mask takes as long to bootstrap as any other.
    let bit = from_words(super::words(&public?)[..=DIMENSION].to_vec());
    let server = ServerKeys::expand(&keys.evaluation)?;
    let mut packer = Packer::new(&server.packing);
    for _ in 0..PACKED_BY_EACH_THREAD * rayon::current_num_threads().min(32) {
        packer.push(&bit);
    }
    let (chunk, packing) = timed(|| packer.pack().unwrap_or_default());
    let (decrypted, decryption) = timed(|| download::decrypt(&keys.secret, &chunk));
    decrypted?;
    Ok(Costs {
        bootstrap: on_every_thread(GATES, || server.gates.and(&*bit, &*bit)),
        negation: on_every_thread(NEGATIONS, || server.gates.not(&bit)),
        packing: packing / PACKED_BY_EACH_THREAD as f64,
        key_generation,
        public_encryption,
        secret_encryption: secret_encryption / DIMENSION as f64,
        decryption,
    })
}
