//! The library's parameters, and the operations that need no key.
//!
//! A verified plan gives every operation operands of the right limbs and parts. The library would
//! panic on any others.

use std::sync::Arc;

use fhe::bfv::{BfvParameters, BfvParametersBuilder, Ciphertext, Encoding, Plaintext};
use fhe_math::rq::traits::TryConvertFrom;
use fhe_math::rq::{Context, Poly, Representation};
use fhe_traits::FheEncoder;
use num_bigint::BigUint;
use transom_costmodel::bfv::{ERROR_VARIANCE, Parameters};

use super::auxiliary;
use super::convolution::{Convolver, Spread};
use super::product::Multiplier;
use super::refused;
use super::slots::Encoder;
use crate::Error;

struct Level {
    context: Arc<Context>,
    /// Ciphertexts of two and three empty parts. The library's constructor copies and compares
    /// megabytes of tables, so new ciphertexts are copies of these, filled in.
    shells: [Ciphertext; 2],
    multiplier: Multiplier,
}

pub(super) struct Ring {
    pub parameters: Parameters,
    pub library: Arc<BfvParameters>,
    pub encoder: Encoder,
    /// Of all that must agree between those who exchange bytes.
    pub fingerprint: blake3::Hash,
    convolver: Convolver,
    /// From one limb up.
    levels: Vec<Level>,
}

impl Ring {
    pub fn new(parameters: Parameters, lanes: usize) -> Result<Self, Error> {
        let Parameters {
            degree,
            prime,
            limb_bits,
            limbs,
        } = parameters;
        let library = BfvParametersBuilder::new()
            .set_degree(degree)
            .set_plaintext_modulus(prime)
            .set_moduli_sizes(&vec![limb_bits as usize; limbs])
            .set_variance(ERROR_VARIANCE)
            .build_arc()
            .map_err(refused)?;
        let no_transform = || refused("a modulus has no transform at this degree");
        let for_dots = parameters.auxiliary_primes();
        let count = for_dots.max(parameters.product_primes(limbs));
        let primes = auxiliary::primes(degree, count).ok_or_else(no_transform)?;
        let levels = (0..limbs).rev().map(|level| {
            let context = Arc::clone(library.context_at_level(level)?);
            let shell = |parts| {
                let mut shell = Ciphertext::new(
                    vec![Poly::zero(&context, Representation::Ntt); parts],
                    &library,
                )?;
                shell.fill(Poly::default());
                fhe::Result::Ok(shell)
            };
            let primes = &primes[..parameters.product_primes(limbs - level)];
            Ok(Level {
                shells: [shell(2)?, shell(3)?],
                multiplier: Multiplier::new(primes, context.moduli_operators(), prime),
                context,
            })
        });
        let levels: Vec<_> = levels.collect::<fhe::Result<_>>().map_err(refused)?;
        Ok(Self {
            parameters,
            encoder: Encoder::new(degree, prime, lanes).ok_or_else(no_transform)?,
            fingerprint: fingerprint(&levels[limbs - 1].context, prime, lanes)?,
            convolver: Convolver::new(&primes[..for_dots], library.moduli(), prime),
            library,
            levels,
        })
    }

    /// The library counts the limbs that were dropped.
    pub fn level(&self, limbs: usize) -> usize {
        self.parameters.limbs - limbs
    }

    pub fn context(&self, limbs: usize) -> &Arc<Context> {
        &self.levels[limbs - 1].context
    }

    /// Part of a ciphertext, which is public and may be computed on in variable time.
    pub fn part(
        &self,
        coefficients: Vec<u64>,
        representation: Representation,
    ) -> Result<Poly, Error> {
        let context = self.context(coefficients.len() / self.parameters.degree);
        let mut part =
            Poly::try_convert_from(coefficients, context, true, representation).map_err(refused)?;
        part.change_representation(Representation::Ntt);
        Ok(part)
    }

    pub fn ciphertext(&self, parts: Vec<Poly>) -> Ciphertext {
        let limbs = parts[0].ctx().moduli().len();
        let mut ciphertext = self.levels[limbs - 1].shells[parts.len() - 2].clone();
        ciphertext
            .iter_mut()
            .zip(parts)
            .for_each(|(place, part)| *place = part);
        ciphertext
    }

    pub fn plaintext(&self, slots: &[u64], limbs: usize) -> Result<Plaintext, Error> {
        self.polynomial(&self.encoder.encode(slots), limbs)
    }

    /// The constant polynomial has its value in every slot.
    pub fn polynomial(&self, coefficients: &[u64], limbs: usize) -> Result<Plaintext, Error> {
        Plaintext::try_encode(
            coefficients,
            Encoding::poly_at_level(self.level(limbs)),
            &self.library,
        )
        .map_err(refused)
    }

    /// The terms may differ in their number of parts, and there may be none.
    pub fn sum(&self, terms: &[(i64, &Ciphertext)], limbs: usize) -> Result<Ciphertext, Error> {
        let count = terms.iter().map(|(_, term)| term.len()).max().unwrap_or(2);
        let zero = |_| self.part(vec![0; limbs * self.parameters.degree], Representation::Ntt);
        let mut sums = (0..count).map(zero).collect::<Result<Vec<_>, _>>()?;
        for &(coefficient, term) in terms {
            let size = coefficient.unsigned_abs();
            for (sum, part) in sums.iter_mut().zip(term.iter()) {
                let scaled = (size != 1).then(|| part * &BigUint::from(size));
                let part = scaled.as_ref().unwrap_or(part);
                if coefficient < 0 {
                    *sum -= part
                } else {
                    *sum += part
                }
            }
        }
        Ok(self.ciphertext(sums))
    }

    /// The library would transform back and forth for each limb that it drops.
    pub fn switch(&self, ciphertext: &Ciphertext, limbs: usize) -> Result<Ciphertext, Error> {
        let parts = ciphertext.iter().map(|part| {
            let mut part = in_powers(part);
            while part.ctx().moduli().len() > limbs {
                part.switch_down().map_err(refused)?;
            }
            self.part(coefficients(&part), Representation::PowerBasis)
        });
        Ok(self.ciphertext(parts.collect::<Result<_, _>>()?))
    }

    /// Passing one ciphertext twice squares it, which is faster.
    pub fn multiply(&self, a: &Ciphertext, b: &Ciphertext) -> Result<Ciphertext, Error> {
        let multiplier = &self.levels[a[0].ctx().moduli().len() - 1].multiplier;
        let other = (!std::ptr::eq(a, b)).then(|| untransformed(b));
        self.transformed(multiplier.multiply(untransformed(a), other))
    }

    pub fn spread(&self, ciphertext: &Ciphertext) -> Spread {
        self.convolver.spread(&untransformed(ciphertext))
    }

    /// Sums of products of the same ciphertexts with plaintexts, whose slots come sum after
    /// sum.
    pub fn dots(
        &self,
        spreads: &[&Spread],
        plaintexts: impl Iterator<Item = Vec<u64>>,
    ) -> Result<Vec<Ciphertext>, Error> {
        let plaintexts: Vec<_> = plaintexts
            .map(|slots| self.encoder.encode_public(&slots))
            .collect();
        let sums = self.convolver.dots(spreads, &plaintexts).into_iter();
        sums.map(|sum| self.transformed(sum)).collect()
    }

    fn transformed(&self, parts: impl IntoIterator<Item = Vec<u64>>) -> Result<Ciphertext, Error> {
        let parts = parts
            .into_iter()
            .map(|part| self.part(part, Representation::PowerBasis));
        Ok(self.ciphertext(parts.collect::<Result<_, _>>()?))
    }
}

/// The coefficients of a ciphertext of two parts.
fn untransformed(ciphertext: &Ciphertext) -> [Vec<u64>; 2] {
    [0, 1].map(|part| coefficients(&in_powers(&ciphertext[part])))
}

fn in_powers(polynomial: &Poly) -> Poly {
    let mut polynomial = polynomial.clone();
    polynomial.change_representation(Representation::PowerBasis);
    polynomial
}

/// Limb after limb.
pub(super) fn coefficients(polynomial: &Poly) -> Vec<u64> {
    let view = polynomial.coefficients();
    view.as_slice()
        .map_or_else(|| view.iter().copied().collect(), <[u64]>::to_vec)
}

/// Keys and ciphertexts travel transformed, so this covers the library's choice of transform.
fn fingerprint(context: &Arc<Context>, prime: u64, lanes: usize) -> Result<blake3::Hash, Error> {
    let mut x = Poly::try_convert_from(vec![0u64, 1], context, true, Representation::PowerBasis)
        .map_err(refused)?;
    x.change_representation(Representation::Ntt);
    let words = [&[prime, lanes as u64], context.moduli(), &coefficients(&x)].concat();
    Ok(blake3::hash(
        &words
            .into_iter()
            .flat_map(u64::to_le_bytes)
            .collect::<Vec<_>>(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_the_librarys_up_to_rounding() {
        let degree = 256;
        for (prime, limb_bits, limbs) in [(65537, 62, 14), (65537, 36, 24), (8088322049, 55, 1)] {
            let parameters = Parameters {
                degree,
                prime,
                limb_bits,
                limbs,
            };
            let ring = Ring::new(parameters, 1).unwrap();
            let context = ring.context(limbs);
            let part = |seed| Poly::random_from_seed(context, Representation::Ntt, [seed; 32]);
            let [a, b] = [0, 2].map(|seed| ring.ciphertext(vec![part(seed), part(seed + 1)]));
            for other in [&a, &b] {
                let difference = ring.multiply(&a, other).unwrap() - &(&a * other);
                let errors = difference
                    .iter()
                    .flat_map(|part| Vec::<BigUint>::from(&in_powers(part)));
                let largest = errors
                    .map(|error| (context.modulus() - &error).min(error))
                    .max();
                assert!(largest.unwrap().bits() <= 1, "{limbs} limbs");
            }
        }
    }
}
