//! Sums numbers from `tfhe`'s own Kreyvium client. Only the server uses Transom.
//!
//!     cargo run --release --example tfhe_kreyvium

use std::error::Error;

use tfhe::prelude::*;
use tfhe::transciphering::{KreyviumPlainKey, KreyviumPlainState, StreamCipherKind};
use tfhe::{ConfigBuilder, FheUint16, HlStreamCipher, HlTranscipherer, integer};
use transom::dropin::Cipher;

const READINGS: [u16; 4] = [12, 340, 5_600, 7_800];

fn main() -> Result<(), Box<dyn Error>> {
    // The client.
    let (client_key, server_key) = tfhe::generate_keys(ConfigBuilder::default());
    let (key, iv): ([u8; 16], [u8; 16]) = rand::random();
    let integer_key: &integer::ClientKey = client_key.as_ref();
    let encrypted_key = KreyviumPlainKey::from(key).encrypt(integer_key.as_ref());
    let mut stream = KreyviumPlainState::new(key, iv);
    let sent = READINGS.iter().map(|&reading| stream.try_encrypt(reading));
    let sent = sent.collect::<Result<Vec<_>, _>>()?;

    // The server.
    let integer_key: &integer::ServerKey = server_key.as_ref();
    let mut session = Cipher::load("kreyvium", StreamCipherKind::Kreyvium)?
        .compile(integer_key.as_ref())?
        .start(encrypted_key.ciphertexts(), &iv)?;
    tfhe::set_server_key(server_key);
    let numbers = sent
        .iter()
        .map(|sent| session.transcipher::<FheUint16>(sent));
    let sum: FheUint16 = numbers.collect::<Result<Vec<_>, _>>()?.into_iter().sum();

    // The client again.
    let sum: u16 = sum.decrypt(&client_key);
    println!("the sum is {sum}");
    assert_eq!(sum, READINGS.iter().sum::<u16>());
    Ok(())
}
