//! The layout of an upload, and how the server reads one segment of it.
//!
//! Under a cipher, the header is followed by the encrypted key and the packed symmetric
//! ciphertext. Without one, it is followed by one FHE ciphertext for each segment.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use transom_ir::{Program, Stream};

use super::Job;
use super::description::{Description, output_width};
use super::file::{Kind, Reader};
use super::keystream::{Keystreams, NonceSeed};
use crate::inputs::is_block_mode;
use crate::{Error, Result, packing};

const KEY_FRAME: usize = 1;
const CIPHERTEXT_FRAME: usize = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// Counted from 1.
    pub party: usize,
    pub round: String,
    pub nonce_seed: NonceSeed,
    /// A vote's, in the order of their positions.
    pub proposals: Vec<String>,
}

impl Header {
    /// One of the usual size.
    pub fn typical() -> Self {
        Self {
            party: 1,
            round: String::new(),
            nonce_seed: std::array::from_fn(|index| 8 * index as u8),
            proposals: Vec::new(),
        }
    }
}

/// One party's symmetric ciphertext. Each segment starts on a whole byte.
#[derive(Clone, Copy)]
pub(super) struct Symmetric<'a> {
    job: &'a Description,
    pub cipher: &'a Program,
    party: usize,
}

impl<'a> Symmetric<'a> {
    pub fn width(self) -> u32 {
        output_width(&self.cipher.signature)
    }

    pub fn scalars(self, segment: u64) -> u64 {
        let length = self.job.segments().length_of(segment);
        let scalars = self
            .job
            .plan
            .arranged_length(self.job.widths[self.party], length);
        let signature = &self.cipher.signature;
        match is_block_mode(self.cipher) {
            true => signature
                .steps_for(scalars)
                .saturating_mul(signature.output_scalars() as u64),
            false => scalars,
        }
    }

    fn bytes_of(self, segment: u64) -> u64 {
        packing::packed_bytes(self.scalars(segment), self.width())
    }

    pub fn bytes(self) -> u64 {
        let last = self.job.segments().count() - 1;
        self.bytes_of(0)
            .saturating_mul(last)
            .saturating_add(self.bytes_of(last))
    }

    pub fn keystreams(self, seed: &NonceSeed) -> Result<Keystreams<'a>> {
        let last = self.job.segments().count() - 1;
        let scalars = self.scalars(0).max(self.scalars(last));
        Keystreams::new(self.cipher, self.job.terms.counter, scalars, seed)
    }
}

impl Description {
    pub fn symmetric(&self, party: usize) -> Option<Symmetric<'_>> {
        let cipher = self.cipher.as_ref()?;
        Some(Symmetric {
            job: self,
            cipher,
            party,
        })
    }

    /// How many segments, up to `wanted`, every party has a keystream for.
    pub fn keystream_capacity(&self, wanted: u64) -> Result<u64> {
        let widest = (0..self.widths.len()).max_by_key(|&party| self.widths[party]);
        match widest.and_then(|party| self.symmetric(party)) {
            Some(layout) => Ok(layout.keystreams(&NonceSeed::default())?.capacity(wanted)),
            None => Ok(wanted),
        }
    }
}

pub(super) struct Upload<'a> {
    pub file: Reader,
    pub header: Header,
    symmetric: Option<(Symmetric<'a>, Keystreams<'a>)>,
}

impl<'a> Upload<'a> {
    fn open(job: &'a Job, path: &Path, round: &str) -> Result<Self> {
        let file = Reader::open(path, Kind::Upload, job.id)?;
        let header: Header = file.header()?;
        if header.round != round {
            let (found, wanted) = (name_round(&header.round), name_round(round));
            let cause = format!("this upload is for {found}, but the evaluation is for {wanted}");
            return Err(file
                .error(cause)
                .help("give `encrypt` and `eval` the same --round"));
        }
        let party = job
            .party_index(header.party)
            .map_err(|_| file.malformed("the job has no such party"))?;
        let layout = job.description.symmetric(party);
        let fits = match layout {
            Some(layout) => file.frame_length(CIPHERTEXT_FRAME)? == layout.bytes(),
            None => file.frames() as u64 == 1 + job.segments(),
        };
        if !fits {
            return Err(file.malformed("its length is not the job's"));
        }
        let symmetric = match layout {
            Some(layout) => Some((layout, layout.keystreams(&header.nonce_seed)?)),
            None => None,
        };
        Ok(Self {
            file,
            header,
            symmetric,
        })
    }

    /// What is under FHE, and any symmetric ciphertext. Segments are read in rising order.
    pub fn read(&mut self, segment: u64) -> Result<(Vec<u8>, Option<Stream>)> {
        let Some((layout, keystreams)) = &mut self.symmetric else {
            return Ok((self.file.frame(1 + segment as usize)?, None));
        };
        let start = layout.bytes_of(0) * segment;
        let bytes = self
            .file
            .part_of_frame(CIPHERTEXT_FRAME, start..start + layout.bytes_of(segment))?;
        let stream = Stream {
            ciphertext: Some(packing::unpack(
                &bytes,
                layout.width(),
                layout.scalars(segment) as usize,
            )),
            ..keystreams.stream(segment)?
        };
        Ok((self.file.frame(KEY_FRAME)?, Some(stream)))
    }
}

/// Exactly one upload of this round from each party, given in any order and returned in theirs.
pub(super) fn open_all<'a>(
    job: &'a Job,
    paths: &[PathBuf],
    round: &str,
) -> Result<Vec<Upload<'a>>> {
    let mut uploads = paths
        .iter()
        .map(|path| Upload::open(job, path, round))
        .collect::<Result<Vec<_>>>()?;
    uploads.sort_by_key(|upload| upload.header.party);
    for (earlier, upload) in uploads.iter().zip(uploads.iter().skip(1)) {
        let (party, other) = (upload.header.party, earlier.file.path.display());
        if party == earlier.header.party {
            let cause = format!("this is a duplicate upload of party {party}, beside {other}");
            return Err(upload
                .file
                .error(cause)
                .help("give one upload for each party"));
        }
        if upload.header.proposals != earlier.header.proposals {
            let cause = format!(
                "this ballot's proposals differ from those of {other}, or their order does"
            );
            return Err(upload
                .file
                .error(cause)
                .help("give every ballot the same header"));
        }
    }
    let given = uploads.iter().map(|upload| upload.header.party as u64);
    match list_missing(job.parties() as u64, given.collect()) {
        Some(missing) => Err(
            Error::new(format!("the upload of party {missing} is missing"))
                .in_file(&job.folder)
                .help(format!(
                    "give one upload for each of the job's {} parties",
                    job.parties()
                )),
        ),
        None => Ok(uploads),
    }
}

/// The first few numbers from 1 to `count` that the sorted `given` lacks.
pub(super) fn list_missing(count: u64, given: Vec<u64>) -> Option<String> {
    const SHOWN: usize = 10;
    let missing = (1..=count).filter(|number| given.binary_search(number).is_err());
    let mut words: Vec<_> = missing
        .take(SHOWN + 1)
        .map(|number| number.to_string())
        .collect();
    if let Some(more) = words.get_mut(SHOWN) {
        *more = "…".into();
    }
    (!words.is_empty()).then(|| words.join(", "))
}

pub(super) fn name_round(round: &str) -> String {
    match round {
        "" => "no round".into(),
        label => format!("round `{}`", label.escape_debug()),
    }
}
