//! Times each operation at two chain lengths for each degree.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::time::{Duration, Instant};

use fhe::bfv::PublicKey;
use fhe_traits::FheEncrypter;
use rand::Rng;
use transom_costmodel::bfv::{Costs, Line, Operation, Parameters};
use transom_lowering::bfv::{DOTS_TOGETHER, Key};

use super::library::Library;
use super::ring::{Ciphertext, Ring};
use super::secret::Secret;
use super::wire::{self, Kind};
use super::{keys, refused};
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
        let library = Library::new(&ring, many)?;
        let table = start.elapsed().as_secs_f64() / parameters.transform_tables() as f64;
        let [low, high] = [few, many].map(|limbs| measure(&ring, &library, limbs));
        let pairs = low?.into_iter().zip(high?);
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

fn measure(ring: &Ring, library: &Library, limbs: usize) -> Result<Vec<(Operation, f64)>, Error> {
    let mut randomness = Randomness::from_seed(0);
    let secret = Secret::generate(ring, library, &mut randomness);
    let [relinearization, rotation] = [None, Some(1)].map(|rotation| Key { limbs, rotation });
    let wanted = BTreeSet::from([relinearization, rotation]);
    let start = Instant::now();
    let keys = keys::generate(ring, &secret, &wanted, &mut randomness)?;
    let keys = keys::load(ring, &wanted, &keys)?;
    let make_key =
        start.elapsed().as_secs_f64() / 2usize.div_ceil(rayon::current_num_threads()) as f64;
    let public = PublicKey::new(&secret.key, &mut randomness);
    let slots: Vec<_> = (0..ring.parameters.degree)
        .map(|_| randomness.random_range(0..PRIME))
        .collect();
    let encrypt = |seed| -> Result<Vec<u8>, Error> {
        let plaintext = library.plaintext(ring, &slots)?;
        let ciphertext = public.try_encrypt(&plaintext, &mut Randomness::from_seed(seed));
        Ok(wire::pack(&ciphertext.map_err(refused)?))
    };
    let fresh = |seed| {
        let ciphertext = wire::unpack(ring, Kind::Upload, &encrypt(seed)?, ring.parameters.limbs)?;
        ring.drop_limbs(&ciphertext, limbs)
    };
    let (a, b) = (fresh(1)?, fresh(2)?);
    let whole = library.ciphertext(&wire::unpack(
        ring,
        Kind::Upload,
        &encrypt(3)?,
        ring.parameters.limbs,
    )?)?;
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
            time(|| ring.relinearize(&product, &keys[&relinearization])),
        ),
        (
            Operation::Rotate,
            time(|| ring.rotate(&a, 1, &keys[&rotation])),
        ),
        (Operation::Switch, time(|| ring.drop_limbs(&a, limbs - 1))),
        (Operation::Add, sum(1) / SUM_TERMS as f64),
        (Operation::Scale, sum(3) / SUM_TERMS as f64),
        (
            Operation::AddPlaintext,
            time(|| ring.add_plaintext(&mut a.clone(), &ring.encoder.encode(&slots))),
        ),
        (Operation::Spread, time(|| ring.spread(&a))),
        (
            Operation::Transfer,
            time(|| wire::unpack(ring, Kind::Upload, &packed, limbs)),
        ),
        (Operation::Encrypt, share * time(|| encrypt(3))),
        (
            Operation::Decrypt,
            share * time(|| secret.decrypt(ring, &whole)),
        ),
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
