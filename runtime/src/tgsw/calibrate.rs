//! Times the backend's operations with every thread busy.

use std::hint::black_box;
use std::time::Instant;

use rayon::prelude::*;
use transom_costmodel::tgsw::{Costs, DEGREE, Gadget, Parameters, PerLevel};
use transom_lowering::tgsw::{Algebra, Pick};

use super::encryption::{Encrypt, SecretKey};
use super::gates::{Encoding, Gates, Selectors};
use super::switching::{Counter, EvaluationKeys};
use crate::{Error, Randomness};

/// Their selectors take 268 MB, which no cache holds.
const KEY_BITS: usize = 4096;
const STAGES: u32 = 8;
const CHAIN: usize = 64;

/// The mean seconds of one call, over a few rounds of `calls` on each thread. A run is long enough
/// to meet its share of short stalls, which a median of such short rounds would leave out.
fn seconds<T>(calls: usize, work: impl Fn(usize) -> T + Sync) -> f64 {
    const ROUNDS: usize = 8;
    let threads = rayon::current_num_threads();
    let rounds: [f64; ROUNDS] = std::array::from_fn(|round| {
        let start = Instant::now();
        rayon::broadcast(|thread| {
            let first = (round * threads + thread.index()) * calls;
            (first..first + calls).for_each(|call| drop(black_box(work(call))));
        });
        start.elapsed().as_secs_f64() / calls as f64
    });
    rounds.iter().sum::<f64>() / ROUNDS as f64
}

fn gadget(levels: u32, precision: u32) -> Gadget {
    let base_log = precision / levels;
    Gadget { base_log, levels }
}

fn evaluation_keys(secret: &SecretKey, levels: u32, randomness: &mut Randomness) -> EvaluationKeys {
    let parameters = Parameters {
        key: gadget(1, 15),
        switch: gadget(levels, 44),
        stages: STAGES,
        seeded: true,
    };
    let mut bytes = Vec::new();
    EvaluationKeys::generate(&mut bytes, secret, &parameters, randomness);
    EvaluationKeys::read(&bytes, &parameters)
}

/// The selectors of zero bits, and how many there are.
struct Bench<'a> {
    keys: &'a EvaluationKeys,
    selectors: Selectors,
    bits: usize,
}

impl<'a> Bench<'a> {
    fn new(keys: &'a EvaluationKeys, levels: u32, bits: usize) -> Self {
        let group = 1 << STAGES;
        let rows = (0..bits.div_ceil(group))
            .into_par_iter()
            .flat_map_iter(|_| {
                let upload = vec![keys.blind.clone(); levels as usize];
                keys.expand(upload, STAGES, group.min(bits), &Counter::default())
            });
        let selectors = Selectors::new(gadget(levels, 18), rows.collect(), 1);
        Self {
            keys,
            selectors,
            bits,
        }
    }

    /// The seconds for each pick, when `work` is given [`CHAIN`] scattered ones.
    fn time<T>(&self, calls: usize, work: impl Fn(&mut Gates<'_>, &[Pick]) -> T + Sync) -> f64 {
        let chain = |call: usize| {
            let picks: [_; CHAIN] = std::array::from_fn(|index| Pick {
                secret: Some(((call * CHAIN + index) * 2_654_435_761 % self.bits) as u32),
                negated: false,
            });
            let mut gates = Gates {
                selectors: &self.selectors,
                position: 0,
                encoding: Encoding::at_scale(1),
                blind: &self.keys.blind,
                rotation: 0,
                counter: &Counter::default(),
            };
            work(&mut gates, &picks)
        };
        seconds(calls, chain) / CHAIN as f64
    }

    fn product(&self) -> f64 {
        self.time(25, |gates, picks| {
            let (start, zero) = (gates.constant(true), gates.constant(false));
            let step = |value, &pick| gates.mux(pick, &value, &zero);
            picks.iter().fold(start, step)
        })
    }
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    let mut randomness = Randomness::from_system();
    let secret = SecretKey::generate(&mut randomness);
    let [(few, keys), (many, _)] = [4, 11].map(|levels| {
        let keys = evaluation_keys(&secret, levels, &mut randomness);
        let split = |call: usize| {
            keys.split(
                &mut keys.blind.clone(),
                call as u32 / 4 % 3,
                &Counter::default(),
            )
        };
        ((levels, seconds(300, split)), keys)
    });
    let switch = PerLevel::through(few, many);

    let start = Instant::now();
    let large = Bench::new(&keys, 1, KEY_BITS);
    let threads = rayon::current_num_threads() as f64;
    let each_bit = start.elapsed().as_secs_f64() * threads / KEY_BITS as f64;

    let [small, deep] = [1, 2].map(|levels| Bench::new(&keys, levels, 32));
    let cached = small.product();
    let sum = small.time(20, |gates, picks| {
        picks.chunks(1).for_each(|pick| drop(gates.parity(pick)));
    });
    Ok(Costs {
        product: PerLevel::through((1, cached), (2, deep.product())),
        fetch: (large.product() - cached).max(0.0),
        switch,
        store: (each_bit - 2.0 * few.1).max(0.0),
        row: large.time(100, |gates, picks| gates.parity(picks)) - sum / CHAIN as f64,
        sum,
        linear: small.time(100, |gates, picks| {
            let start = gates.constant(true);
            picks.iter().fold(start, |value, _| gates.not(&value))
        }),
        encryption: seconds(20, |_| {
            secret.encrypt(&[0; DEGREE], &mut Randomness::from_system())
        }),
    })
}
