//! How long each built-in program takes to check, and how fast a client encrypts with each cipher.
//!
//! `cargo bench -p transom-ciphers-dsl --bench library` takes about half a minute of one core.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use transom_ciphers_dsl::{builtins, check, load};
use transom_ir::{Phase, Program};

/// The message doubles until encrypting it takes this long.
const SECONDS: f64 = 0.3;

/// Set-up included. A field element counts for the bits that it can carry.
fn bits_per_second(cipher: &Program) -> Result<f64, Box<dyn Error>> {
    let signature = &cipher.signature;
    let key = vec![1; signature.secret_scalars(Phase::Setup)];
    let nonce = vec![0; signature.public_scalars(Phase::Setup)];
    let bits = signature.outputs[0].element.modulus().ilog2();
    let mut length = signature.output_scalars();
    loop {
        let (message, start) = (vec![1; length], Instant::now());
        black_box(cipher.encrypt(&key, &nonce, 0, &message)?);
        let seconds = start.elapsed().as_secs_f64();
        if seconds >= SECONDS {
            return Ok(length as f64 * f64::from(bits) / seconds);
        }
        length *= 2;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("| Program | `check`, s | Clear encryption, Mbit/s |\n|---|---|---|");
    for entry in builtins() {
        let start = Instant::now();
        if !check(&entry.name, &[])?.passed() {
            return Err(format!("{} fails its tests", entry.name).into());
        }
        let seconds = start.elapsed().as_secs_f64();
        let program = load(&entry.name, &[])?;
        let speed = match program.signature.cipher {
            Some(_) => format!("{:.4}", bits_per_second(&program)? / 1e6),
            None => String::new(),
        };
        println!("| `{}` | {seconds:.2} | {speed} |", entry.name);
    }
    Ok(())
}
