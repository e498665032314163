//! Sums of products of ciphertexts with plaintexts, which is where prime-field ciphers spend
//! their time.
//!
//! Every plaintext is used once, so transforming it modulo each 62-bit limb would dominate.
//! Instead each limb of a ciphertext is *spread* over a few 28-bit primes, whose product exceeds
//! any sum's integer value. A plaintext then takes one fast transform for each of those, however
//! many limbs there are, and the Chinese remainder theorem gives the exact sum back.

use fhe_math::zq::Modulus;
use fhe_math::zq::primes::generate_prime;
use pulp::{Arch, Simd, WithSimd};
use tfhe_ntt::prime32::Plan;
use transom_costmodel::bfv::{AUXILIARY_PRIME_BITS, Parameters};
use transom_ir::field;

/// So many coefficients of all limbs are accumulated together, within the first-level cache.
const TILE: usize = 128;

/// A constant to multiply any 64-bit value by, with Shoup's quotient.
#[derive(Clone, Copy)]
struct Factor {
    value: u64,
    quotient: u64,
    modulus: u64,
}

impl Factor {
    fn new(value: u64, modulus: u64) -> Self {
        let quotient = ((u128::from(value) << 64) / u128::from(modulus)) as u64;
        Self {
            value,
            quotient,
            modulus,
        }
    }

    #[inline(always)]
    fn times(self, x: u64) -> u64 {
        let estimate = ((u128::from(x) * u128::from(self.quotient)) >> 64) as u64;
        let lazy = x
            .wrapping_mul(self.value)
            .wrapping_sub(estimate.wrapping_mul(self.modulus));
        lazy.min(lazy.wrapping_sub(self.modulus))
    }
}

struct Auxiliary {
    plan: Plan,
    reduce: Factor,
    /// Undoes the transform's scale and this prime's cofactor in the Chinese remainder theorem.
    finish: Factor,
}

/// A ciphertext's limbs, transformed: by auxiliary prime, then tile, then limb.
#[derive(Clone)]
pub(super) struct Spread {
    residues: Vec<Vec<u32>>,
    rows: usize,
}

pub(super) struct Convolver {
    degree: usize,
    prime: u64,
    auxiliaries: Vec<Auxiliary>,
}

impl Convolver {
    pub fn new(parameters: &Parameters) -> Option<Self> {
        let (degree, bits) = (parameters.degree, AUXILIARY_PRIME_BITS as usize);
        let below = |&bound: &u64| generate_prime(bits, 2 * degree as u64, bound);
        let count = parameters.auxiliary_primes();
        let primes: Vec<_> = std::iter::successors(below(&(1 << bits)), below)
            .take(count)
            .collect();
        let auxiliaries = primes.iter().map(|&prime| {
            let others = primes.iter().filter(|&&other| other != prime);
            let scale = others.fold(degree as u64, |product, &other| {
                field::mul(product, other, prime)
            });
            Some(Auxiliary {
                plan: Plan::try_new(degree, prime as u32)?,
                reduce: Factor::new(1, prime),
                finish: Factor::new(field::inverse(scale, prime), prime),
            })
        });
        let auxiliaries = auxiliaries
            .collect::<Option<_>>()
            .filter(|_| primes.len() == count)?;
        Some(Self {
            degree,
            prime: parameters.prime,
            auxiliaries,
        })
    }

    /// `limbs` has the coefficients of one limb after another, of both parts.
    pub fn spread(&self, limbs: &[u64]) -> Spread {
        let rows = limbs.len() / self.degree;
        let mut row = vec![0; self.degree];
        let residues = self.auxiliaries.iter().map(|auxiliary| {
            let mut tiles = vec![0; limbs.len()];
            for (index, limb) in limbs.chunks_exact(self.degree).enumerate() {
                for (residue, &coefficient) in row.iter_mut().zip(limb) {
                    *residue = auxiliary.reduce.times(coefficient) as u32;
                }
                auxiliary.plan.fwd(&mut row);
                for (tile, run) in tiles
                    .chunks_exact_mut(rows * TILE)
                    .zip(row.chunks_exact(TILE))
                {
                    tile[index * TILE..][..TILE].copy_from_slice(run);
                }
            }
            tiles
        });
        Spread {
            residues: residues.collect(),
            rows,
        }
    }

    /// Centres a plaintext's coefficients, which saves some six bits of noise, and transforms
    /// them for each auxiliary prime in turn.
    pub fn factor(&self, coefficients: &[u64]) -> Vec<u32> {
        let mut residues = Vec::with_capacity(self.auxiliaries.len() * self.degree);
        for Auxiliary { plan, reduce, .. } in &self.auxiliaries {
            let shift = reduce.modulus - self.prime % reduce.modulus;
            let start = residues.len();
            if self.prime < reduce.modulus {
                let (half, shift) = (self.prime as i32 / 2, shift as i32);
                let narrow = coefficients.iter().map(|&c| c as i32);
                residues.extend(narrow.map(|c| (c + if c > half { shift } else { 0 }) as u32));
            } else {
                let centred = coefficients
                    .iter()
                    .map(|&c| c + if c > self.prime / 2 { shift } else { 0 });
                residues.extend(centred.map(|c| reduce.times(c) as u32));
            }
            plan.fwd(&mut residues[start..]);
        }
        residues
    }

    /// The sum of the products, laid out as [`Convolver::spread`] takes a ciphertext. There may be
    /// up to `MAX_DOT_TERMS` terms, all with these moduli.
    pub fn dot(&self, terms: &[(Vec<u32>, &Spread)], moduli: &[Modulus]) -> Vec<u64> {
        let rows = 2 * moduli.len();
        assert!(terms.iter().all(|(_, spread)| spread.rows == rows));
        let sums: Vec<_> = (0..self.auxiliaries.len())
            .map(|prime| self.dot_modulo(prime, terms, rows))
            .collect();
        let mut limbs = Vec::with_capacity(rows * self.degree);
        for (row, modulus) in moduli.iter().chain(moduli).enumerate() {
            let residues: Vec<_> = sums
                .iter()
                .map(|sum| &sum[row * self.degree..][..self.degree])
                .collect();
            self.recombine(&residues, **modulus, &mut limbs);
        }
        limbs
    }

    fn dot_modulo(&self, prime: usize, terms: &[(Vec<u32>, &Spread)], rows: usize) -> Vec<u32> {
        let auxiliary = &self.auxiliaries[prime];
        let mut sums = vec![0; rows * self.degree];
        let mut accumulators = vec![[0; TILE]; rows];
        let arch = Arch::new();
        for tile in 0..self.degree / TILE {
            accumulators.fill([0; TILE]);
            let runs = terms.iter().map(|(plaintext, spread)| Runs {
                factors: &plaintext[prime * self.degree..].as_chunks().0[tile],
                rows: &spread.residues[prime].as_chunks().0[tile * rows..][..rows],
            });
            arch.dispatch(Accumulation {
                sums: &mut accumulators,
                terms: &runs.collect::<Vec<_>>(),
            });
            for (row, accumulator) in sums.chunks_exact_mut(self.degree).zip(&accumulators) {
                for (sum, &wide) in row[tile * TILE..].iter_mut().zip(accumulator) {
                    *sum = auxiliary.finish.times(wide) as u32;
                }
            }
        }
        sums.chunks_exact_mut(self.degree)
            .for_each(|row| auxiliary.plan.inv(row));
        sums
    }

    /// Appends the integers that have these residues, modulo a limb. They are so much smaller than
    /// the product of the primes that floating point finds how often the residues' sum wraps.
    fn recombine(&self, residues: &[&[u32]], modulus: u64, limbs: &mut Vec<u64>) {
        let primes = || {
            self.auxiliaries
                .iter()
                .map(|auxiliary| auxiliary.reduce.modulus)
        };
        let product_without = |skipped: u64| {
            let kept = primes().filter(|&prime| prime != skipped);
            kept.fold(1, |product, prime| field::mul(product, prime, modulus))
        };
        let add = |a: u64, b: u64| (a + b).min((a + b).wrapping_sub(modulus));
        let start = limbs.len();
        limbs.resize(start + self.degree, 0);
        let mut wraps = vec![0.5f32; self.degree];
        for (prime, residues) in primes().zip(residues) {
            let (cofactor, inverse) = (
                Factor::new(product_without(prime), modulus),
                1.0 / prime as f32,
            );
            for (sum, &residue) in limbs[start..].iter_mut().zip(*residues) {
                *sum = add(*sum, cofactor.times(residue.into()));
            }
            for (wraps, &residue) in wraps.iter_mut().zip(*residues) {
                *wraps += residue as i32 as f32 * inverse;
            }
        }
        let wrap = field::neg(product_without(0), modulus);
        let corrections: Vec<_> = (0..=residues.len())
            .map(|times| field::mul(times as u64, wrap, modulus))
            .collect();
        for (sum, wraps) in limbs[start..].iter_mut().zip(wraps) {
            *sum = add(*sum, corrections[usize::from(wraps as u8)]);
        }
    }
}

/// One tile of one term.
struct Runs<'a> {
    factors: &'a [u32; TILE],
    rows: &'a [[u32; TILE]],
}

/// Compiled once for each instruction set.
struct Accumulation<'a> {
    sums: &'a mut [[u64; TILE]],
    terms: &'a [Runs<'a>],
}

impl WithSimd for Accumulation<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        // Reading several terms at once hides the latency of memory.
        let (fours, rest) = self.terms.as_chunks::<4>();
        for terms in fours {
            accumulate(self.sums, terms);
        }
        for term in rest {
            accumulate(self.sums, std::array::from_ref(term));
        }
    }
}

#[inline(always)]
fn accumulate<const N: usize>(sums: &mut [[u64; TILE]], terms: &[Runs<'_>; N]) {
    for (row, sums) in sums.iter_mut().enumerate() {
        let runs = terms.each_ref().map(|term| (term.factors, &term.rows[row]));
        for (index, sum) in sums.iter_mut().enumerate() {
            for (a, b) in runs {
                *sum += u64::from(a[index]) * u64::from(b[index]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use transom_costmodel::bfv::MAX_DOT_TERMS;

    use super::*;

    /// Constant polynomials at their extremes give the largest sums that there can be.
    #[test]
    fn the_largest_sum_is_exact() {
        for prime in [65537, 8088322049] {
            let degree = 4096;
            let parameters = Parameters {
                degree,
                prime,
                limb_bits: 62,
                limbs: 1,
            };
            let convolver = Convolver::new(&parameters).unwrap();
            let limb = generate_prime(62, 2 * degree as u64, 1 << 62).unwrap();
            let spread = convolver.spread(&vec![limb - 1; 2 * degree]);
            let terms =
                vec![(convolver.factor(&vec![prime / 2 + 1; degree]), &spread); MAX_DOT_TERMS];
            let sums = convolver.dot(&terms, &[Modulus::new(limb).unwrap()]);
            for (index, &sum) in sums[..degree].iter().enumerate() {
                let overlap = 2 * (index as i128 + 1) - degree as i128;
                let expected = overlap * i128::from(prime / 2) * MAX_DOT_TERMS as i128;
                assert_eq!(i128::from(sum), expected.rem_euclid(limb.into()));
            }
        }
    }
}
