//! A cipher in the clear.

use std::sync::Arc;

use tfhe::transciphering::{InsufficientKeystream, StreamCipher, StreamCipherKind};
use transom_ir::{Inputs, Program};
use zeroize::Zeroizing;

use super::keystream::{Generator, Keystream};
use crate::Error;

/// A cipher under one key and nonce, in the clear: the client's side.
///
/// A cipher that carries state from step to step yields at most 2^28 bits.
pub struct Client {
    kind: StreamCipherKind,
    keystream: Keystream<Interpreted>,
}

impl Client {
    /// `key` and `nonce` have one scalar for each bit.
    #[doc(hidden)]
    pub fn new(
        cipher: Arc<Program>,
        kind: StreamCipherKind,
        key: Zeroizing<Vec<u64>>,
        nonce: &[u64],
        counter: u64,
    ) -> Result<Self, Error> {
        let generator = Interpreted {
            cipher: Arc::clone(&cipher),
            key,
            nonce: nonce.to_vec(),
            counter,
            next: 0,
            prefix: Zeroizing::default(),
        };
        generator.evaluate(0, 0)?;
        let keystream = Keystream::new(generator, &cipher, counter);
        Ok(Self { kind, keystream })
    }
}

impl StreamCipher for Client {
    fn kind(&self) -> StreamCipherKind {
        self.kind
    }

    fn next_keystream_bits(&mut self, count: usize) -> Result<Vec<u8>, InsufficientKeystream> {
        let bits = self.keystream.take(count).or(Err(InsufficientKeystream))?;
        let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
        Ok(bits.chunks(8).map(byte).collect())
    }

    fn seek(&mut self, position: u64) {
        self.keystream.position = position;
    }

    fn current_counter(&self) -> u64 {
        self.keystream.position
    }
}

struct Interpreted {
    cipher: Arc<Program>,
    key: Zeroizing<Vec<u64>>,
    nonce: Vec<u64>,
    counter: u64,
    next: u64,
    /// The interpreter starts a cipher with state from its beginning, so that is kept, and doubled
    /// whenever it is too short.
    prefix: Zeroizing<Vec<bool>>,
}

impl Interpreted {
    fn evaluate(&self, first: u64, steps: usize) -> Result<Vec<bool>, Error> {
        let inputs = Inputs {
            key: &self.key,
            nonce: &self.nonce,
            counter: self.counter.saturating_add(first),
            ..Inputs::default()
        };
        let bits = Zeroizing::new(self.cipher.evaluate(&inputs, steps)?);
        Ok(bits.iter().map(|&bit| bit == 1).collect())
    }
}

impl Generator for Interpreted {
    type Bit = bool;

    const SEQUENTIAL_BITS: u128 = 1 << 28;

    fn restart(&mut self) -> Result<(), Error> {
        self.next = 0;
        Ok(())
    }

    fn skip(&mut self, steps: u64) {
        self.next += steps;
    }

    fn advance(&mut self, steps: usize) -> Result<Vec<bool>, Error> {
        let first = self.next;
        self.next += steps as u64;
        if self.cipher.is_seekable() {
            return self.evaluate(first, steps);
        }
        let (width, end) = (self.cipher.signature.output_scalars(), self.next as usize);
        if self.prefix.len() < end * width {
            let doubled = (2 * self.prefix.len()).min(Self::SEQUENTIAL_BITS as usize) / width;
            // The cipher may end before the steps that nobody has asked for yet.
            let prefix = self.evaluate(0, doubled.max(end));
            self.prefix = prefix.or_else(|_| self.evaluate(0, end))?.into();
        }
        Ok(self.prefix[first as usize * width..end * width].to_vec())
    }
}
