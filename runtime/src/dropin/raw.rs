//! The way from plain bytes to a [`StreamCiphertext`], whose fields `tfhe` keeps private.

use tfhe::transciphering::{
    InsufficientKeystream, StreamCipher, StreamCipherKind, StreamCiphertext,
};

/// "Encrypts" under a keystream of zeros.
struct Identity {
    kind: StreamCipherKind,
    position: u64,
}

impl StreamCipher for Identity {
    fn kind(&self) -> StreamCipherKind {
        self.kind
    }

    fn next_keystream_bits(&mut self, count: usize) -> Result<Vec<u8>, InsufficientKeystream> {
        let end = self.position.checked_add(count as u64);
        self.position = end.ok_or(InsufficientKeystream)?;
        Ok(vec![0; count.div_ceil(8)])
    }

    fn seek(&mut self, position: u64) {
        self.position = position;
    }

    fn current_counter(&self) -> u64 {
        self.position
    }
}

/// Wraps bytes that any implementation of a cipher encrypted, starting at keystream bit `position`.
///
/// Fails only if they would end beyond bit 2^64.
pub fn stream_ciphertext(
    kind: StreamCipherKind,
    position: u64,
    bytes: &[u8],
) -> Result<StreamCiphertext, InsufficientKeystream> {
    Identity { kind, position }.encrypt(bytes)
}
