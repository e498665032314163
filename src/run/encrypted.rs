//! The key holder, the parties and the server, one after another, on real ciphertexts.

use std::time::Instant;

use transom_costmodel::OtherSeconds;
use transom_lowering::{Plan, Uploader};
use transom_runtime::{Meter, Randomness};

use super::Case;
use crate::report::{Costs, Noise, Sizes};
use crate::{Host, Pipeline, Progress, Result, packing, predict, progress};

/// The decrypted scalars, and what they cost.
pub(super) fn run(
    pipeline: &Pipeline,
    plan: &Plan,
    case: &Case,
    host: &Host,
    random: &mut Randomness,
    progress: &dyn Progress,
) -> Result<(Vec<u64>, Costs)> {
    let estimate = predict::estimate(Some(plan), pipeline.length(), host);
    let mut seconds = OtherSeconds::default();

    progress.step("making keys", estimate.other.key_generation);
    let scheme = timed(&mut seconds.key_generation, || {
        transom_runtime::scheme(plan)
    })?;
    let keys = timed(&mut seconds.key_generation, || scheme.generate_keys(random))?;
    let mut bytes = Sizes {
        secret_key: keys.secret.len() as u64,
        public_key: keys.public.len() as u64,
        evaluation_keys: keys.evaluation.len() as u64,
        ..Sizes::default()
    };

    progress.step("encrypting", estimate.other.encryption);
    let key = match pipeline.lowering.uploader {
        Uploader::PublicKey => &keys.public,
        Uploader::KeyHolder => &*keys.secret,
    };
    let secrets = case.secrets.iter().enumerate();
    let encrypted = secrets.map(|(party, scalars)| scheme.encrypt(key, party, scalars, random));
    let encrypted = timed(&mut seconds.encryption, || {
        encrypted.collect::<Result<Vec<_>, _>>()
    })?;
    let encrypted: Vec<_> = encrypted.iter().map(Vec::as_slice).collect();
    measure_upload(pipeline, case, &encrypted, &mut bytes);

    // Last, since a server frees tables that only key generation and encryption need.
    progress.step("loading the evaluation keys", 0.0);
    let server = timed(&mut seconds.key_generation, || {
        scheme.server(&keys.evaluation)
    })?;
    drop(keys.evaluation);

    progress.step(
        "evaluating",
        estimate.stages.server().seconds + estimate.other.packing,
    );
    let meter = Meter::default();
    let (mut result, mut noise_bits) = (Vec::with_capacity(case.expected.len()), None);
    let mut sink = |chunk: Vec<u8>| {
        let decrypted = timed(&mut seconds.decryption, || {
            scheme.decrypt(&keys.secret, &chunk)
        })?;
        bytes.download += chunk.len() as u64;
        result.extend(decrypted.scalars);
        noise_bits = noise_bits
            .into_iter()
            .chain(decrypted.noise_bits)
            .reduce(f64::max);
        Ok(())
    };
    progress::watch(&meter, &estimate.stages, progress, || {
        server.evaluate(&case.segment, &encrypted, &meter, &mut sink)
    })?;
    seconds.packing = meter.packing_seconds();

    let mut costs = Costs::new(&meter.stages(), seconds, bytes);
    costs.noise = noise_bits.map(|bits| Noise {
        unit: estimate.noise.unit,
        bits,
        margin: None,
    });
    Ok((result, costs))
}

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *seconds += start.elapsed().as_secs_f64();
    result
}

/// Packs what each party would send, and keeps the largest. A bare keystream stands for the data
/// that it could carry.
fn measure_upload(pipeline: &Pipeline, case: &Case, encrypted: &[&[u8]], bytes: &mut Sizes) {
    for (party, encrypted) in encrypted.iter().enumerate() {
        let sent = pipeline
            .source
            .cipher
            .as_ref()
            .zip(case.segment.streams.get(party));
        let [nonce, symmetric] = sent.map_or([0; 2], |(cipher, stream)| {
            let data = stream.ciphertext.as_ref().unwrap_or(&case.expected);
            let width = packing::width(predict::stream_modulus(cipher));
            let parts = [(&stream.nonce, predict::nonce_width(cipher)), (data, width)];
            parts.map(|(scalars, width)| packing::pack(scalars, width).len() as u64)
        });
        let encrypted = encrypted.len() as u64;
        let upload = encrypted + nonce + symmetric;
        if upload >= bytes.upload {
            *bytes = Sizes {
                upload,
                encrypted,
                nonce,
                symmetric,
                ..*bytes
            };
        }
    }
}
