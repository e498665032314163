//! Times each operation at two chain lengths for each degree.

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::time::{Duration, Instant};

use fhe::bfv::{Ciphertext, PublicKey};
use fhe_traits::FheEncrypter;
use rand::Rng;
use transom_costmodel::bfv::{Costs, Line, Operation, Parameters};
use transom_lowering::bfv::{DOTS_TOGETHER, KeySet};

use super::keys::{EvaluationKeys, Secret};
use super::refused;
use super::ring::Ring;
use super::wire::{self, Kind};
use crate::{Error, Randomness};

/// Degrees, the bits of their limbs, and two numbers of limbs.
const RINGS: [(usize, u32, [usize; 2]); 3] =
    [(8192, 53, [2, 4]), (16384, 61, [3, 6]), (32768, 62, [3, 7])];

const PRIME: u64 = 65537;

/// An operation is repeated until this has passed, and at least twice.
const SAMPLE: Duration = Duration::from_millis(40);

/// As in a typical layer, they are too many for the caches.
const DOT_TERMS: usize = 32;

const SUM_TERMS: usize = 4;

pub(crate) fn calibrate() -> Result<Costs, Error> {
    let mut costs = Costs::reference();
    for (degree, limb_bits, [few, many]) in RINGS {
        let parameters = Parameters {
            degree,
            prime: PRIME,
            limb_bits,
            limbs: many,
        };
        let start = Instant::now();
        let ring = Ring::new(parameters, 1)?;
        let table = start.elapsed().as_secs_f64() / parameters.transform_tables() as f64;
        let pairs = measure(&ring, few)?.into_iter().zip(measure(&ring, many)?);
        let lines = pairs.map(|((operation, a), (_, b))| {
            (operation, Line::through(operation, [(few, a), (many, b)]))
        });
        let table = (
            Operation::MakeTable,
            Line {
                base: table,
                per_limb: 0.0,
            },
        );
        costs
            .operations
            .insert(degree, lines.chain([table]).collect());
    }
    Ok(costs)
}

/// The seconds of `work` while every thread does it: the mean over threads of the median.
fn time<T>(work: impl Fn() -> T + Sync) -> f64 {
    let medians = rayon::broadcast(|_| {
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < 2 || start.elapsed() < SAMPLE {
            let before = Instant::now();
            black_box(work());
            samples.push(before.elapsed());
        }
        samples.sort_unstable();
        samples[(samples.len() - 1) / 2].as_secs_f64()
    });
    medians.iter().sum::<f64>() / medians.len() as f64
}

fn measure(ring: &Ring, limbs: usize) -> Result<Vec<(Operation, f64)>, Error> {
    let mut randomness = Randomness::from_seed(0);
    let secret = Secret::generate(ring, &mut randomness);
    let set = KeySet {
        relinearization: true,
        rotations: BTreeSet::from([1]),
    };
    let sets = BTreeMap::from([(limbs, set)]);
    let start = Instant::now();
    let keys = EvaluationKeys::generate(ring, &secret, &sets, &mut randomness)?;
    let make_key =
        start.elapsed().as_secs_f64() / 2usize.div_ceil(rayon::current_num_threads()) as f64;
    let keys = EvaluationKeys::from_bytes(ring, &sets, &keys)?;
    let public = PublicKey::new(&secret.key, &mut randomness);
    let slots: Vec<_> = (0..ring.parameters.degree)
        .map(|_| randomness.random_range(0..PRIME))
        .collect();
    let encrypt = |seed| -> Result<Ciphertext, Error> {
        let plaintext = ring.plaintext(&slots, ring.parameters.limbs)?;
        public
            .try_encrypt(&plaintext, &mut Randomness::from_seed(seed))
            .map_err(refused)
    };
    let (a, b) = (
        ring.switch(&encrypt(1)?, limbs)?,
        ring.switch(&encrypt(2)?, limbs)?,
    );
    let (product, packed) = (ring.multiply(&a, &b)?, wire::pack(&a));
    let sum = |coefficient| {
        time(|| {
            ring.sum(
                &[(coefficient, &a), (coefficient, &b)].repeat(SUM_TERMS / 2),
                limbs,
            )
        })
    };
    let share = limbs as f64 / ring.parameters.limbs as f64;
    let mut seconds = vec![
        (Operation::MakeKey, make_key),
        (Operation::Multiply, time(|| ring.multiply(&a, &b))),
        (Operation::Square, time(|| ring.multiply(&a, &a))),
        (
            Operation::Relinearize,
            time(|| keys.relinearize(&product, limbs)),
        ),
        (Operation::Rotate, time(|| keys.rotate(&a, limbs, 1))),
        (Operation::Switch, time(|| ring.switch(&a, limbs - 1))),
        (Operation::Add, sum(1) / SUM_TERMS as f64),
        (Operation::Scale, sum(3) / SUM_TERMS as f64),
        (
            Operation::AddPlaintext,
            time(|| {
                ring.plaintext(&slots, limbs)
                    .map(|plaintext| &a + &plaintext)
            }),
        ),
        (Operation::Spread, time(|| ring.spread(&a))),
        (
            Operation::Transfer,
            time(|| wire::unpack(ring, Kind::Upload, &packed, limbs)),
        ),
        (
            Operation::Encrypt,
            share * time(|| encrypt(3).map(|ciphertext| wire::pack(&ciphertext))),
        ),
        (Operation::Decrypt, time(|| secret.decrypt(ring, &a, limbs))),
    ];
    seconds.extend(measure_dot(ring, &a, &slots));
    Ok(seconds)
}

fn measure_dot(ring: &Ring, ciphertext: &Ciphertext, slots: &[u64]) -> [(Operation, f64); 2] {
    let spreads = vec![ring.spread(ciphertext); DOT_TERMS];
    let dot = |terms| {
        let spreads: Vec<_> = spreads.iter().take(terms).collect();
        let plaintexts = || (0..terms * DOTS_TOGETHER).map(|_| slots.to_vec());
        time(|| ring.dots(&spreads, plaintexts())) / DOTS_TOGETHER as f64
    };
    let (one, all) = (dot(1), dot(DOT_TERMS));
    let term = (all - one).max(0.0) / (DOT_TERMS - 1) as f64;
    [
        (Operation::PlaintextProduct, term),
        (Operation::Collect, (one - term).max(0.0)),
    ]
}
