//! The secret key, and the keys that the server computes with.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use fhe::bfv::{
    Ciphertext, Encoding, EvaluationKey, EvaluationKeyBuilder, RelinearizationKey, SecretKey,
};
use fhe_math::rq::traits::TryConvertFrom;
use fhe_math::rq::{Poly, Representation};
use fhe_traits::{DeserializeParametrized, FheDecoder, FheDecrypter, Serialize};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use rayon::prelude::*;
use tfhe::core_crypto::fft_impl::fft64::c64;
use transom_costmodel::bfv::{COUNT_BYTES, ENVELOPE_BYTES};
use transom_lowering::bfv::KeySet;
use zeroize::Zeroizing;

use super::refused;
use super::ring::Ring;
use super::wire::{Kind, Reader, Writer};
use crate::{Error, Randomness};

/// Has no `Debug`, as the library's would print the key.
pub(super) struct Secret {
    pub key: SecretKey,
}

impl Secret {
    /// Draws keys until one is within the bound that the noise model assumes.
    pub fn generate(ring: &Ring, randomness: &mut Randomness) -> Self {
        loop {
            let secret = Self {
                key: SecretKey::random(&ring.library, randomness),
            };
            if largest_at_roots(&secret.coefficients()) <= ring.parameters.secret_bound() {
                return secret;
            }
        }
    }

    pub fn from_bytes(ring: &Ring, bytes: &[u8]) -> Result<Self, Error> {
        let key = SecretKey::from_bytes(bytes, &ring.library);
        Ok(Self {
            key: key.map_err(|error| Kind::SecretKey.malformed(error))?,
        })
    }

    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(self.key.to_bytes())
    }

    fn coefficients(&self) -> Zeroizing<Vec<i64>> {
        Zeroizing::new(fhe::proto::bfv::SecretKey::from(&self.key).coeffs)
    }

    /// The slots, and the binary logarithm of the largest error.
    pub fn decrypt(
        &self,
        ring: &Ring,
        ciphertext: &Ciphertext,
        limbs: usize,
    ) -> Result<(Vec<u64>, f64), Error> {
        let plaintext = self.key.try_decrypt(ciphertext).map_err(refused)?;
        let coefficients =
            Vec::<u64>::try_decode(&plaintext, Encoding::poly_at_level(ring.level(limbs)));
        Ok((
            ring.encoder.decode(&coefficients.map_err(refused)?),
            self.noise(ring, ciphertext, limbs)?,
        ))
    }

    /// Multiplying the phase by the plaintext modulus leaves only the error, scaled.
    fn noise(&self, ring: &Ring, ciphertext: &Ciphertext, limbs: usize) -> Result<f64, Error> {
        let context = ring.context(limbs);
        let key = Poly::try_convert_from(
            &self.coefficients()[..],
            context,
            false,
            Representation::PowerBasis,
        );
        let mut phase = Zeroizing::new(key.map_err(refused)?);
        phase.change_representation(Representation::Ntt);
        for (index, part) in ciphertext.iter().enumerate().rev() {
            let mut part = part.clone();
            part.disallow_variable_time_computations();
            if index == 1 {
                *phase *= &part
            } else {
                *phase += &part
            }
        }
        *phase *= &BigUint::from(ring.parameters.prime);
        phase.change_representation(Representation::PowerBasis);
        let sizes = Vec::<BigUint>::from(&*phase)
            .into_iter()
            .map(|value| (context.modulus() - &value).min(value));
        let largest = sizes
            .max()
            .and_then(|size| size.to_f64())
            .unwrap_or(f64::INFINITY);
        Ok((largest / ring.parameters.prime as f64).log2())
    }
}

/// The greatest squared magnitude of a polynomial at the roots of X^n + 1.
fn largest_at_roots(coefficients: &[i64]) -> f64 {
    /// `values` is a remainder modulo X^len − e^(i·angle), which splits into two of half the length.
    fn descend(values: &mut [c64], angle: f64) -> f64 {
        if let [value] = values {
            return std::mem::take(value).norm_sqr();
        }
        let root = c64::new((angle / 2.0).cos(), (angle / 2.0).sin());
        let (low, high) = values.split_at_mut(values.len() / 2);
        for (a, b) in low.iter_mut().zip(high.iter_mut()) {
            (*a, *b) = (*a + root * *b, *a - root * *b);
        }
        descend(low, angle / 2.0).max(descend(high, angle / 2.0 + PI))
    }
    let mut values: Vec<_> = coefficients
        .iter()
        .map(|&c| c64::new(c as f64, 0.0))
        .collect();
    let largest = descend(&mut values, PI);
    std::hint::black_box(values);
    largest
}

/// One serialised key: for relinearising, or for all the rotations of a level.
#[derive(Clone, Copy)]
struct Entry<'a> {
    limbs: usize,
    rotations: Option<&'a KeySet>,
}

fn entries(sets: &BTreeMap<usize, KeySet>) -> Vec<Entry<'_>> {
    let of_level = sets.iter().rev().flat_map(|(&limbs, set)| {
        let rotations = (!set.rotations.is_empty()).then_some(Some(set));
        let kinds = rotations
            .into_iter()
            .chain(set.relinearization.then_some(None));
        kinds.map(move |rotations| Entry { limbs, rotations })
    });
    of_level.collect()
}

/// By number of limbs.
pub(super) struct EvaluationKeys {
    relinearization: BTreeMap<usize, RelinearizationKey>,
    rotation: BTreeMap<usize, EvaluationKey>,
}

impl EvaluationKeys {
    pub fn generate(
        ring: &Ring,
        secret: &Secret,
        sets: &BTreeMap<usize, KeySet>,
        randomness: &mut Randomness,
    ) -> Result<Vec<u8>, Error> {
        let make = |(entry, mut randomness): (Entry<'_>, Randomness)| {
            let level = ring.level(entry.limbs);
            let Some(set) = entry.rotations else {
                return Ok(RelinearizationKey::new_leveled(
                    &secret.key,
                    level,
                    level,
                    &mut randomness,
                )?
                .to_bytes());
            };
            let mut builder = EvaluationKeyBuilder::new_leveled(&secret.key, level, level)?;
            for &columns in &set.rotations {
                builder.enable_column_rotation(columns)?;
            }
            Ok(builder.build(&mut randomness)?.to_bytes())
        };
        let jobs: Vec<_> = entries(sets)
            .into_iter()
            .map(|entry| (entry, randomness.fork()))
            .collect();
        let keys = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(make)
            .collect::<fhe::Result<Vec<_>>>()
            .map_err(refused)?;
        let size: u64 = keys.iter().map(|key| COUNT_BYTES + key.len() as u64).sum();
        let mut writer = Writer::new(ring, Kind::EvaluationKeys, ENVELOPE_BYTES + size);
        for key in keys {
            writer.count(key.len() as u64);
            writer.bytes(&key);
        }
        Ok(writer.seal())
    }

    pub fn from_bytes(
        ring: &Ring,
        sets: &BTreeMap<usize, KeySet>,
        bytes: &[u8],
    ) -> Result<Self, Error> {
        let kind = Kind::EvaluationKeys;
        let mut reader = Reader::open(ring, kind, bytes)?;
        let (mut rotation, mut relinearization) = (Vec::new(), Vec::new());
        for Entry { limbs, rotations } in entries(sets) {
            let (list, expected) = match rotations {
                Some(set) => (
                    &mut rotation,
                    ring.parameters
                        .rotation_keys_bytes(limbs, set.rotations.iter().copied()),
                ),
                None => (
                    &mut relinearization,
                    ring.parameters.relinearization_key_bytes(limbs),
                ),
            };
            let bytes = reader.counted()?;
            if bytes.len() as u64 != expected {
                return Err(kind.malformed("it was made for another plan"));
            }
            list.push((limbs, bytes));
        }
        reader.pieces(0, 1)?;
        let (rotation, relinearization) =
            rayon::join(|| load(ring, rotation), || load(ring, relinearization));
        Ok(Self {
            rotation: rotation?,
            relinearization: relinearization?,
        })
    }

    pub fn relinearize(&self, ciphertext: &Ciphertext, limbs: usize) -> Result<Ciphertext, Error> {
        let mut ciphertext = ciphertext.clone();
        self.relinearization[&limbs]
            .relinearizes(&mut ciphertext)
            .map_err(refused)?;
        Ok(ciphertext)
    }

    pub fn rotate(
        &self,
        ciphertext: &Ciphertext,
        limbs: usize,
        columns: usize,
    ) -> Result<Ciphertext, Error> {
        self.rotation[&limbs]
            .rotates_columns_by(ciphertext, columns)
            .map_err(refused)
    }
}

fn load<K>(ring: &Ring, keys: Vec<(usize, &[u8])>) -> Result<BTreeMap<usize, K>, Error>
where
    K: DeserializeParametrized<Parameters = fhe::bfv::BfvParameters, Error = fhe::Error> + Send,
{
    let keys = keys
        .into_par_iter()
        .map(|(limbs, bytes)| Ok((limbs, K::from_bytes(bytes, &ring.library)?)));
    keys.collect::<fhe::Result<_>>()
        .map_err(|error| Kind::EvaluationKeys.malformed(error))
}

#[cfg(test)]
mod tests {
    use super::largest_at_roots;

    #[test]
    fn the_largest_value_is_found_at_the_nearest_root() {
        let nearest = 1.0 / (std::f64::consts::PI / 128.0).sin();
        assert!((largest_at_roots(&[1; 64]) - nearest * nearest).abs() < 1e-6);
    }
}
