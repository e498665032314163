//! Times shortint's operations on random data of realistic size. Their time does not depend on the
//! values, so no real keys are needed.

use std::borrow::Cow;
use std::hint::black_box;
use std::time::Instant;

use rand::Rng;
use tfhe::core_crypto::algorithms::polynomial_algorithms::polynomial_wrapping_add_mul_assign;
use tfhe::core_crypto::prelude::*;
use transom_costmodel::shortint::{self, Costs, Decomposition, Demand, Parameters, RingCost};
use transom_lowering::dataflow::BATCH;

use super::bootstrap::Bootstrapper;
use super::engine::add_multiple;
use crate::{Error, Randomness};

/// The median time of `work` while every thread does it, up to the slowest thread as in a wave.
fn seconds(repeats: usize, work: impl Fn() + Sync) -> f64 {
    let once = |_| {
        let start = Instant::now();
        rayon::broadcast(|_| work());
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<_> = (0..repeats).map(once).collect();
    times.sort_by(f64::total_cmp);
    times[repeats / 2]
}

fn random_words(count: usize) -> Vec<u64> {
    Randomness::from_seed(count as u64)
        .random_iter()
        .take(count)
        .collect()
}

fn stand_in(parameters: &Parameters) -> Bootstrapper<'static> {
    let key_switch_key = LweKeyswitchKey::from_container(
        random_words(parameters.key_switch_key_entries() as usize),
        DecompositionBaseLog(parameters.key_switch.base_log),
        DecompositionLevelCount(parameters.key_switch.levels),
        LweSize(parameters.lwe_dimension + 1),
        CiphertextModulus::new_native(),
    );
    let mut rotation_key = Bootstrapper::empty_rotation_key(parameters);
    let mut randomness = Randomness::from_seed(0);
    for coefficient in rotation_key.as_mut_view().data() {
        (coefficient.re, coefficient.im) = randomness.random();
    }
    Bootstrapper::new(Cow::Owned(rotation_key), &key_switch_key)
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    let demand = Demand {
        slots: 8,
        deviation: 16.0,
        log2_failure: -128.0,
        outside_inputs: false,
    };
    let typical = shortint::search(demand)
        .ok_or_else(|| Error::Refused("no parameters to calibrate with".into()))?;
    let size = typical.dimension() + 1;
    let words = random_words(256 * size);
    let ciphertexts: Vec<_> = words.chunks_exact(size).collect();
    let tables = vec![vec![1 << 61; 4]; BATCH];

    let mut costs = Costs::reference();
    let mut batches = Vec::new();
    for ring in &costs.rings {
        let parameters = Parameters {
            glwe_dimension: ring.glwe_dimension,
            polynomial_size: ring.polynomial_size,
            rotation: Decomposition {
                base_log: 30 / (ring.levels + 1),
                levels: ring.levels,
            },
            ..typical
        };
        let bootstrapper = stand_in(&parameters);
        let rotate = |count: usize| {
            seconds(5, || {
                drop(black_box(
                    bootstrapper.rotate(&ciphertexts[..count], &tables),
                ))
            })
        };
        let switch = seconds(3, || {
            drop(black_box(bootstrapper.switch(&ciphertexts[..BATCH])))
        });
        batches.push((parameters, switch, rotate(1), rotate(BATCH)));
    }
    let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / batches.len() as f64;
    let size_of_batch = BATCH as f64;
    costs.key_product = mean(
        &mut batches
            .iter()
            .map(|(p, switch, ..)| switch / size_of_batch / p.key_switch_key_entries() as f64),
    );
    let overhead =
        |alone: f64, full: f64| ((size_of_batch * alone - full) / (size_of_batch - 1.0)).max(0.0);
    costs.key_byte = mean(
        &mut batches
            .iter()
            .map(|(p, _, alone, full)| overhead(*alone, *full) / p.bootstrap_key_bytes() as f64),
    );
    costs.rings = costs
        .rings
        .iter()
        .zip(&batches)
        .map(|(ring, (parameters, switch, _, full))| RingCost {
            cmux: (full - switch - costs.batch_seconds(parameters)).max(0.0)
                / size_of_batch
                / parameters.lwe_dimension as f64,
            ..*ring
        })
        .collect();

    let additions = seconds(9, || {
        let mut sum = vec![0; size];
        ciphertexts
            .iter()
            .for_each(|ciphertext| add_multiple(black_box(&mut sum), ciphertext, 1));
    });
    costs.addition = additions / words.len() as f64;
    let [a, b] = [0, 1].map(|index| Polynomial::from_container(&ciphertexts[index][..size - 1]));
    let product = seconds(9, || {
        polynomial_wrapping_add_mul_assign(
            black_box(&mut Polynomial::new(0, PolynomialSize(size - 1))),
            &a,
            &b,
        )
    });
    costs.polynomial_step = product / Costs::polynomial_steps(size - 1);
    Ok(costs)
}
