//! Finds the smallest secure degree and chain under which circuits decrypt.

use transom_costmodel::bfv::{DEGREES, MAX_LIMB_BITS, Parameters, modulus_cap};

use super::levels::Leveller;
use super::{Circuit, Circuits};
use crate::{Options, Uploader};

/// Smaller limbs lower the noise of key switching, and so get more out of a capped modulus, but
/// their number makes everything slower.
const SMALLEST_LIMB_BITS: u32 = 47;

/// From dropping limbs eagerly to dropping none before the end.
const SLACKS: [f64; 4] = [1.0, 4.0, 12.0, f64::INFINITY];

/// The longest secure chains that give slots: by degree, and then with the largest limbs first.
pub(super) fn chains(prime: u64) -> impl Iterator<Item = Parameters> {
    let of_degree = move |degree| {
        let cap = modulus_cap(degree);
        (cap / MAX_LIMB_BITS..=cap / SMALLEST_LIMB_BITS).map(move |limbs| Parameters {
            degree,
            prime,
            limb_bits: (cap / limbs).min(MAX_LIMB_BITS),
            limbs: limbs as usize,
        })
    };
    let chains = DEGREES.into_iter().flat_map(of_degree);
    chains.filter(|chain| chain.has_slots() && chain.has_valid_limbs())
}

/// The first chain that has room for these lanes and this noise.
pub(super) fn smallest(
    drafts: &Circuits,
    prime: u64,
    lanes: usize,
    options: &Options,
) -> Option<(Circuits, Parameters)> {
    let depth = drafts
        .iter()
        .map(|(_, circuit)| circuit.tally().depth)
        .max()?;
    let may_fit = |chain: &Parameters| {
        lanes <= chain.degree / 2
            && depth as f64 * chain.plaintext_gain() < chain.modulus_bits(chain.limbs)
    };
    chains(prime)
        .filter(may_fit)
        .find_map(|chain| within(drafts, chain, options))
}

/// Levels the drafts within a prefix of `chain`.
pub(super) fn within(
    drafts: &Circuits,
    chain: Parameters,
    options: &Options,
) -> Option<(Circuits, Parameters)> {
    SLACKS.into_iter().find_map(|slack| {
        let (circuits, parameters, excess) = attempt(drafts, chain, options, slack);
        let switches_keys = |(_, circuit): (_, &Circuit)| circuit.tally().key_switches > 0;
        let is_possible = parameters.limbs > 1 || !circuits.iter().any(switches_keys);
        (excess <= 0.0 && is_possible).then_some((circuits, parameters))
    })
}

/// The modulus that the drafts would need at the degree of `chain`, were there no cap.
pub(super) fn bits_needed(drafts: &Circuits, chain: Parameters, options: &Options) -> f64 {
    chain.modulus_bits(chain.limbs) + attempt(drafts, chain, options, f64::INFINITY).2
}

/// Also returns the bits by which the noise exceeds the limit.
fn attempt(
    drafts: &Circuits,
    chain: Parameters,
    options: &Options,
    slack: f64,
) -> (Circuits, Parameters, f64) {
    let leveller = Leveller {
        parameters: chain,
        public_key: options.uploader == Uploader::PublicKey,
        log2_failure: options.log2_failure,
        slack,
    };
    let (circuits, parameters) = leveller.level(drafts);
    let bound = circuits.noise_bound(&parameters, options.uploader, options.log2_failure, |_| {
        false
    });
    (circuits, parameters, bound - parameters.noise_limit())
}
