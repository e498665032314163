//! Sums numbers that `openssl enc -aes-128-ctr` encrypted, without decrypting them.
//!
//!     cargo run --release --example openssl_aes

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};

use tfhe::integer::{self, RadixCiphertext};
use tfhe::prelude::*;
use tfhe::transciphering::{StreamCipherKind, Transcipherer};
use tfhe::{ConfigBuilder, FheUint32};
use transom::dropin::{Cipher, stream_ciphertext};

const READINGS: [u32; 4] = [1_200, 34_000, 560_000, 7_800_000];

fn openssl(key: &[u8], iv: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut openssl = Command::new("openssl")
        .args(["enc", "-aes-128-ctr"])
        .args(["-K", &hex::encode(key), "-iv", &hex::encode(iv)])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run openssl: {error}"))?;
    openssl
        .stdin
        .take()
        .ok_or("no pipe")?
        .write_all(plaintext)?;
    let output = openssl.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("openssl failed: {}", output.status).into());
    }
    Ok(output.stdout)
}

fn main() -> Result<(), Box<dyn Error>> {
    let kind = StreamCipherKind::Aes;
    let cipher = Cipher::load("aes128", kind)?;

    // The client.
    let (client_key, server_key) = tfhe::generate_keys(ConfigBuilder::default());
    let (key, iv): ([u8; 16], [u8; 16]) = rand::random();
    let bytes = openssl(&key, &iv, READINGS.map(u32::to_le_bytes).as_flattened())?;
    let integer_key: &integer::ClientKey = client_key.as_ref();
    let encrypted_key = cipher.encrypt_key(integer_key.as_ref(), &key)?;
    println!("openssl wrote {}", hex::encode(&bytes));

    // The server.
    tfhe::set_server_key(server_key.clone());
    let integer_key: &integer::ServerKey = server_key.as_ref();
    let shortint_key = integer_key.as_ref();
    let mut session = cipher.compile(shortint_key)?.start(&encrypted_key, &iv)?;
    let blocks = session.transcipher(shortint_key, &stream_ciphertext(kind, 0, &bytes)?)?;
    let number = |blocks: &[_]| FheUint32::try_from(RadixCiphertext::from(blocks.to_vec()));
    let numbers = blocks.chunks(blocks.len() / READINGS.len()).map(number);
    let numbers: Result<Vec<_>, _> = numbers.collect();
    let sum: FheUint32 = numbers
        .map_err(|error| error.to_string())?
        .into_iter()
        .sum();

    // The client again.
    let sum: u32 = sum.decrypt(&client_key);
    println!("the sum is {sum}");
    assert_eq!(sum, READINGS.iter().sum::<u32>());
    Ok(())
}
