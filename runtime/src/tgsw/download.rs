//! Chunks of results on their way to the key holder, where no workload follows.

use transom_costmodel::tgsw::{DEGREE, Download, Gadget};

use super::encryption::SecretKey;
use super::format::{Reader, counted_header, read_coefficients, write_coefficients};
use super::fourier::Rows;
use super::gates::Encoding;
use super::ring::Glwe;
use super::switching::{EvaluationKeys, packed_degree};
use crate::{Decrypted, Error};

pub(super) fn write(download: Download, keys: &EvaluationKeys, bits: Vec<Vec<Glwe>>) -> Vec<u8> {
    let (count, width) = (bits.len(), download.coefficient_bytes());
    let mut bytes = counted_header(count as u64);
    let rows = bits.into_iter().flatten();
    match download {
        Download::Packed => {
            let packed = keys.pack(rows.collect());
            let bodies = (0..count).map(|index| packed.body()[packed_degree(index)]);
            write_coefficients(&mut bytes, packed.mask(), width);
            write_coefficients(&mut bytes, &bodies.collect::<Vec<_>>(), width);
        }
        Download::Tgsw(_) => rows.for_each(|row| write_coefficients(&mut bytes, &row.0, width)),
    }
    bytes
}

pub(super) fn decrypt(
    download: Download,
    key: &SecretKey,
    chunk: &[u8],
) -> Result<Decrypted, Error> {
    let mut reader = Reader::open("a result", chunk)?;
    let count = reader.count()?;
    if !(1..=download.chunk_bits()).contains(&count) {
        return Err(Error::Malformed(format!(
            "a chunk of a result claims {count} bits, but holds 1 to {}",
            download.chunk_bits()
        )));
    }
    let payload = reader.finish(download.bytes(count) - counted_header(count).len() as u64)?;
    let coefficients = read_coefficients(payload, download.coefficient_bytes());
    let bits = match download {
        Download::Packed => unpack(key, &coefficients),
        Download::Tgsw(gadget) => {
            let ciphertexts = coefficients.chunks(gadget.rows() as usize * 2 * DEGREE);
            ciphertexts
                .map(|rows| read_tgsw(key, gadget, rows))
                .collect()
        }
    };
    let mean_square = bits.iter().map(|(_, square)| square).sum::<f64>() / count as f64;
    Ok(Decrypted {
        scalars: bits.iter().map(|&(bit, _)| bit).collect(),
        noise_bits: Some(mean_square.max(f64::MIN_POSITIVE).log2()),
    })
}

fn squared_error(phase: u64, message: u64) -> f64 {
    (phase.wrapping_sub(message) as i64 as f64 / 2f64.powi(64)).powi(2)
}

/// The nearer of 0 and `weight`, as a bit, and the squared error.
fn decode(phase: u64, weight: u64) -> (u64, f64) {
    let [zero, one] = [0, weight].map(|message| squared_error(phase, message));
    (u64::from(one < zero), zero.min(one))
}

fn unpack(key: &SecretKey, coefficients: &[u64]) -> Vec<(u64, f64)> {
    let (mask, bodies) = coefficients.split_at(DEGREE);
    let mut bodiless = Glwe::zero();
    bodiless.halves_mut()[0].copy_from_slice(mask);
    let offsets = key.phase(&bodiless);
    let weight = Encoding::at_scale(1).weight;
    let phase = |(index, body): (usize, &u64)| body.wrapping_add(offsets[packed_degree(index)]);
    let phases = bodies.iter().enumerate().map(phase);
    phases.map(|phase| decode(phase, weight)).collect()
}

/// Decrypts a TGSW ciphertext by selecting with it, which involves every row. The error is that of
/// the rows themselves, as the last one shows it.
fn read_tgsw(key: &SecretKey, gadget: Gadget, coefficients: &[u64]) -> (u64, f64) {
    let rows: Vec<_> = coefficients
        .chunks(2 * DEGREE)
        .map(|r| Glwe(r.to_vec()))
        .collect();
    let last = &rows[rows.len() - 1];
    let half = Encoding::at_scale(1).weight;
    // Any full-size mask will do; the body makes the ciphertext's constant coefficient q/2.
    let mut operand = Glwe([last.mask(), &[0; DEGREE]].concat());
    operand.0[DEGREE] = half.wrapping_sub(key.constant_phase(&operand));
    let mut selected = Glwe::zero();
    Rows::of(&rows).add_external_product(gadget, &mut selected, operand);
    let (bit, _) = decode(key.constant_phase(&selected), half);
    let message = bit * Encoding::at_scale(gadget.base_log).weight;
    (bit, squared_error(key.constant_phase(last), message))
}
