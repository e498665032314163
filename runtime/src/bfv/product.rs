//! The product of two ciphertexts: their tensor product over the integers, scaled by the plaintext
//! modulus over the ciphertext modulus. It is the library's, up to rounding, over auxiliary primes.

use std::sync::Arc;

use fhe_math::zq::Modulus;
use num_bigint::BigUint;
use pulp::Arch;
use transom_ir::field;

use super::auxiliary::{
    PIECE_BITS, Prime, Scaler, TILE, pieces, residue, weigh, weigh_roughly, wide,
};

/// One for lifting each factor, one for their product and one for finishing it.
const REDUCTIONS: u64 = 4;

struct Limb {
    modulus: Modulus,
    /// Of the product of the other limbs, with Shoup's quotient.
    inverse: [u64; 2],
}

struct Auxiliary {
    prime: Arc<Prime>,
    /// Of the two pieces of each limb, and then of the multiple of the ciphertext modulus.
    weights: Vec<u32>,
    finish: u32,
}

/// For the ciphertexts of one level.
pub(super) struct Multiplier {
    degree: usize,
    limbs: Vec<Limb>,
    /// What each piece of each limb adds to the multiple of the ciphertext modulus.
    shares: Vec<f64>,
    auxiliaries: Vec<Auxiliary>,
    scaler: Scaler,
}

/// A polynomial, as a row of residues for each auxiliary prime.
type Rows = Vec<Vec<u32>>;

impl Multiplier {
    pub fn new(primes: &[Arc<Prime>], moduli: &[Modulus], plaintext_modulus: u64) -> Self {
        let values: Vec<u64> = moduli.iter().map(|modulus| **modulus).collect();
        let whole: BigUint = values.iter().copied().product();
        let limb = |modulus: &Modulus| {
            let inverse = field::inverse(residue(&(&whole / **modulus), **modulus), **modulus);
            Limb {
                modulus: modulus.clone(),
                inverse: [inverse, modulus.shoup(inverse)],
            }
        };
        let auxiliary = |prime: &Arc<Prime>| {
            let modulus = prime.modulus.value();
            let cofactors = values.iter().map(|&limb| &whole / limb);
            let weights = cofactors
                .flat_map(|cofactor| [0, PIECE_BITS].map(|shift| &cofactor << shift))
                .map(|weight| residue(&weight, modulus))
                .chain([field::neg(residue(&whole, modulus), modulus)]);
            Auxiliary {
                prime: Arc::clone(prime),
                weights: weights.map(|weight| weight as u32).collect(),
                finish: prime.modulus.finish(primes, REDUCTIONS),
            }
        };
        let shares =
            |&limb: &u64| [1u32, 1 << PIECE_BITS].map(|unit| f64::from(unit) / limb as f64);
        Self {
            degree: primes[0].plan.ntt_size(),
            limbs: moduli.iter().map(limb).collect(),
            shares: values.iter().flat_map(shares).collect(),
            auxiliaries: primes.iter().map(auxiliary).collect(),
            scaler: Scaler::new(primes, plaintext_modulus, &whole, &values),
        }
    }

    /// The three parts of a product or, without `b`, of a square. Each part here has the
    /// coefficients of one limb after another.
    pub fn multiply(&self, a: [Vec<u64>; 2], b: Option<[Vec<u64>; 2]>) -> [Vec<u64>; 3] {
        let lift = |parts: [Vec<u64>; 2]| parts.map(|part| self.lift(&part));
        let ([mut first, mut second], others) = (lift(a), b.map(lift));
        let mut third = Vec::new();
        let mut others = others.map(|[first, second]| first.into_iter().zip(second));
        for (auxiliary, (a0, a1)) in self
            .auxiliaries
            .iter()
            .zip(first.iter_mut().zip(&mut second))
        {
            let plan = &auxiliary.prime.plan;
            plan.fwd(a0);
            plan.fwd(a1);
            let (mut b0, b1) = match others.as_mut().and_then(Iterator::next) {
                Some((mut b0, mut b1)) => {
                    plan.fwd(&mut b0);
                    plan.fwd(&mut b1);
                    (b0, b1)
                }
                None => (a0.clone(), a1.clone()),
            };
            auxiliary.tensor(a0, a1, &mut b0, &b1);
            [a0, a1, &mut b0].into_iter().for_each(|row| plan.inv(row));
            third.push(b0);
        }
        [first, second, third].map(|rows| {
            let mut limbs = vec![0; self.limbs.len() * self.degree];
            let rows: Vec<_> = rows.iter().map(Vec::as_slice).collect();
            self.scaler.apply(&rows, &mut limbs);
            limbs
        })
    }

    /// The integers nearest to zero that have these limbs. A secure chain is short enough for the
    /// weighted sum of all its pieces to fit.
    fn lift(&self, limbs: &[u64]) -> Rows {
        let mut rows = vec![vec![0; self.degree]; self.auxiliaries.len()];
        let mut tiles = vec![[0; TILE]; self.shares.len() + 1];
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for index in 0..self.degree / TILE {
                    let sources = self.limbs.iter().zip(limbs.chunks_exact(self.degree));
                    for ([low, high], (limb, values)) in
                        tiles.as_chunks_mut().0.iter_mut().zip(sources)
                    {
                        let [inverse, quotient] = limb.inverse;
                        for (at, &value) in values.as_chunks::<TILE>().0[index].iter().enumerate() {
                            [low[at], high[at]] =
                                pieces(limb.modulus.mul_shoup(value, inverse, quotient));
                        }
                    }
                    let multiples = weigh_roughly(&tiles, &self.shares);
                    for (last, multiple) in tiles[self.shares.len()].iter_mut().zip(multiples) {
                        *last = multiple as u32;
                    }
                    for (row, auxiliary) in rows.iter_mut().zip(&self.auxiliaries) {
                        let (sums, modulus) =
                            (weigh(&tiles, &auxiliary.weights), auxiliary.prime.modulus);
                        for (residue, &sum) in
                            row.as_chunks_mut::<TILE>().0[index].iter_mut().zip(&sums)
                        {
                            *residue = modulus.reduce(sum);
                        }
                    }
                }
            },
        );
        rows
    }
}

impl Auxiliary {
    /// Leaves the three parts of (`a0` + `a1`·s)(`b0` + `b1`·s) in the first three rows.
    fn tensor(&self, a0: &mut [u32], a1: &mut [u32], b0: &mut [u32], b1: &[u32]) {
        let (modulus, finish) = (self.prime.modulus, self.finish);
        Arch::new().dispatch(
            #[inline(always)]
            move || {
                for ((a0, a1), (b0, &b1)) in a0.iter_mut().zip(a1).zip(b0.iter_mut().zip(b1)) {
                    let (x0, x1) = (modulus.times(*a0, finish), modulus.times(*a1, finish));
                    *a0 = modulus.times(x0, *b0);
                    *a1 = modulus.reduce_short(wide(x0, b1) + wide(x1, *b0));
                    *b0 = modulus.times(x1, b1);
                }
            },
        );
    }
}
