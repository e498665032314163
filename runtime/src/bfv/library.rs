//! The library's own parameters, which only those who hold or use a key need. Their tables grow
//! with the cube of the limbs, and the library accepts only objects that share one copy of them.

use std::sync::Arc;

use fhe::bfv::{self, BfvParameters, BfvParametersBuilder, Encoding, Plaintext};
use fhe_math::rq::traits::TryConvertFrom;
use fhe_math::rq::{Poly, Representation};
use fhe_traits::FheEncoder;
use transom_costmodel::bfv::ERROR_VARIANCE;

use super::refused;
use super::ring::{Ring, coefficients};
use crate::Error;

#[derive(Clone)]
pub(super) struct Library(pub Arc<BfvParameters>);

impl Library {
    /// For the first limbs of the chain.
    pub fn new(ring: &Ring, limbs: usize) -> Result<Self, Error> {
        let parameters = BfvParametersBuilder::new()
            .set_degree(ring.parameters.degree)
            .set_plaintext_modulus(ring.parameters.prime)
            .set_moduli(ring.context(limbs).moduli())
            .set_variance(ERROR_VARIANCE)
            .build_arc();
        parameters.map(Self).map_err(refused)
    }

    pub fn plaintext(&self, ring: &Ring, slots: &[u64]) -> Result<Plaintext, Error> {
        let coefficients = ring.encoder.encode(slots);
        Plaintext::try_encode(&coefficients[..], Encoding::poly(), &self.0).map_err(refused)
    }

    /// The parts must have all of these parameters' limbs.
    pub fn ciphertext(&self, parts: &[Poly]) -> Result<bfv::Ciphertext, Error> {
        let context = self.0.context_at_level(0).map_err(refused)?;
        let transformed = |part| {
            let values = coefficients(part).to_vec();
            let mut part =
                Poly::try_convert_from(values, context, false, Representation::PowerBasis)?;
            part.change_representation(Representation::Ntt);
            Ok(part)
        };
        let parts = parts.iter().map(transformed).collect::<fhe::Result<_>>();
        bfv::Ciphertext::new(parts.map_err(refused)?, &self.0).map_err(refused)
    }
}
