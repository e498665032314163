//! Compiled ciphers beside `tfhe::transciphering`, in one run and on the same threads.
//!
//! `cargo bench --bench side_by_side -- [kreyvium] [threads] [filip] [pasta] [dropin] [aes]` runs
//! the named comparisons, or all of them. Every result is decrypted and checked.

mod peer;

use std::cell::LazyCell;

use tfhe::shortint::{ClientKey, ServerKey};
use tfhe::transciphering::{KreyviumPlainState, StreamCipherKind};
use transom::dropin::Cipher;
use transom::report::Costs;
use transom::{Backend, Host, Inputs, Options, Pipeline, Result, RunOptions};

/// The length of the Kreyvium runs, after the warm-up.
const BITS: usize = 256;

/// Runs a built-in cipher on ciphertexts, and returns what was measured and the keystream.
fn run(
    cipher: &str,
    backend: Backend,
    length: u64,
    inputs: Inputs,
    host: &Host,
) -> Result<(Costs, String)> {
    let mut options = Options::on(backend);
    options.length = Some(length);
    let report = Pipeline::compile(&cipher.into(), &options)?.run(
        &RunOptions::with_inputs(inputs),
        host,
        &(),
    )?;
    assert!(report.is_correct(), "{cipher} decrypted wrongly");
    let keystream = report.output().map(ToString::to_string).unwrap_or_default();
    Ok((report.measured.expect("the run was encrypted"), keystream))
}

fn shared_inputs() -> Result<Inputs> {
    Inputs::default()
        .set("key", &hex::encode(peer::KEY))?
        .set("nonce", &hex::encode(peer::NONCE))
}

fn row(what: &str, baseline_seconds: f64, seconds: f64) {
    println!(
        "{what:<52} {baseline_seconds:>12.5} {seconds:>12.5} {:>8.2}",
        baseline_seconds / seconds
    );
}

/// The same cipher, key and nonce on both sides, set-up included. Returns our seconds.
fn same_cipher(what: &str, cipher: &str, peer: &peer::Timing) -> Result<f64> {
    let bits = 8 * peer.keystream.len() as u64;
    let (ours, keystream) = run(
        cipher,
        Backend::Shortint,
        bits,
        shared_inputs()?,
        &Host::default(),
    )?;
    assert_eq!(keystream, hex::encode(&peer.keystream));
    row(what, peer.seconds(), ours.server.seconds);
    Ok(ours.server.seconds)
}

/// Our Kreyvium behind the peer's own trait, under the peer's keys.
fn drop_in(keys: &(ClientKey, ServerKey)) -> Result<peer::Timing> {
    let cipher = Cipher::load("kreyvium", StreamCipherKind::Kreyvium)?;
    let key = cipher.encrypt_key(&keys.0, &peer::KEY)?;
    let evaluator = cipher.compile(&keys.1)?;
    let clear = KreyviumPlainState::new(peer::KEY, peer::NONCE);
    Ok(peer::time(keys, BITS, clear, || {
        evaluator
            .start(&key, &peer::NONCE)
            .expect("the key and the nonce suit the cipher")
    }))
}

fn main() -> Result<()> {
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let wanted = |name: &str| named.is_empty() || named.iter().any(|other| other == name);
    let keys = LazyCell::new(peer::keys);
    let kreyvium = LazyCell::new(|| peer::kreyvium(&keys, BITS));
    let peer_bit = || kreyvium.stream_seconds / BITS as f64;
    let host = Host::default();
    println!(
        "{:<52} {:>12} {:>12} {:>8}",
        "", "baseline, s", "ours, s", "ratio"
    );

    if wanted("kreyvium") {
        same_cipher("Kreyvium, warm-up and 256 bits", "kreyvium", &kreyvium)?;
    }
    if wanted("threads") {
        let seconds = |threads| -> Result<f64> {
            let host = Host::default().with_threads(threads)?;
            Ok(run(
                "kreyvium",
                Backend::Shortint,
                BITS as u64,
                Inputs::default(),
                &host,
            )?
            .0
            .server
            .seconds)
        };
        row(
            "The same on two threads, against ours on one",
            seconds(1)?,
            seconds(2)?,
        );
    }
    if wanted("filip") {
        let (ours, _) = run("filip_144", Backend::Tgsw, 4096, Inputs::default(), &host)?;
        row(
            "FiLIP-144 bit, against a Kreyvium bit",
            peer_bit(),
            ours.stream.seconds / 4096.0,
        );
    }
    if wanted("pasta") {
        for words in [1 << 16, 1 << 21] {
            let (ours, _) = run("pasta3", Backend::Bfv, words, Inputs::default(), &host)?;
            row(
                &format!("Pasta-3 word of {words}, against a Kreyvium bit"),
                peer_bit(),
                ours.server.seconds / words as f64,
            );
        }
    }
    if wanted("dropin") {
        row(
            "Kreyvium as a drop-in, under the peer's keys",
            kreyvium.seconds(),
            drop_in(&keys)?.seconds(),
        );
    }
    if wanted("aes") {
        same_cipher(
            "AES-128, key schedule and one block",
            "aes128",
            &peer::aes128(&keys, 128),
        )?;
    }
    Ok(())
}
