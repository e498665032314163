//! The envelope of every file that the roles exchange.
//!
//! A file is a preamble (magic number, version, kind, job), then frames that each start with their
//! length, then the BLAKE3 hash of all that. docs/deployment.md has the frames of each kind.

mod place;
mod reader;
mod writer;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(super) use place::{check_output, resolve};
pub(super) use reader::Reader;
pub(super) use writer::Writer;

pub(super) type Digest = [u8; 32];

const MAGIC: &[u8; 8] = b"\x89TRANSOM";
const VERSION: u16 = 1;
const VERSION_AT: usize = MAGIC.len();
const KIND_AT: usize = VERSION_AT + 2;
const JOB_AT: usize = KIND_AT + 1;
const PREAMBLE_BYTES: usize = JOB_AT + size_of::<JobId>();
const LENGTH_BYTES: u64 = 8;
const DIGEST_BYTES: u64 = size_of::<Digest>() as u64;

/// The hash of a job's description, which in turn holds the hashes of its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct JobId(pub [u8; 16]);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Description = 1,
    PublicKey = 2,
    EvaluationKeys = 3,
    SecretKey = 4,
    Upload = 5,
    Checkpoint = 6,
    Result = 7,
    Output = 8,
}

impl Kind {
    const NOUNS: [(Self, &str); 8] = [
        (Self::Description, "a job's description"),
        (Self::PublicKey, "a public key"),
        (Self::EvaluationKeys, "a set of evaluation keys"),
        (Self::SecretKey, "a secret key"),
        (Self::Upload, "an upload"),
        (Self::Checkpoint, "a checkpoint"),
        (Self::Result, "an encrypted result"),
        (Self::Output, "a decrypted output"),
    ];

    fn from_byte(byte: u8) -> Option<Self> {
        Self::NOUNS
            .iter()
            .map(|(kind, _)| *kind)
            .find(|&kind| kind as u8 == byte)
    }

    /// What a file claims to be. Reads nothing past that claim.
    pub fn of_file(path: &Path) -> Option<Self> {
        let mut start = [0; JOB_AT];
        path.is_file()
            .then(|| File::open(path))?
            .ok()?
            .read_exact(&mut start)
            .ok()?;
        Self::from_byte(start[KIND_AT]).filter(|_| start.starts_with(MAGIC))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NOUNS[*self as usize - 1].1)
    }
}

/// The size of a file with this many frames, which hold this many bytes in all.
pub(super) fn size(frames: u64, payload: u64) -> u64 {
    let envelope = PREAMBLE_BYTES as u64 + DIGEST_BYTES;
    payload
        .saturating_add(frames.saturating_mul(LENGTH_BYTES))
        .saturating_add(envelope)
}

/// What a header adds to the [`size`] of a file.
pub(super) fn header_size(header: &impl serde::Serialize) -> u64 {
    LENGTH_BYTES + serde_json::to_vec(header).map_or(0, |json| json.len() as u64)
}

/// A hasher keeps the last block that it was given, which may be part of a secret key.
fn wipe(hasher: &mut blake3::Hasher) {
    std::hint::black_box(hasher.reset());
}
