//! Writes a file under a temporary name, and gives it its own only when it is whole.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::{JobId, Kind, MAGIC, VERSION, resolve};
use crate::{Error, Result};

/// Unbuffered, so that no copy of a secret stays behind. Dropping it removes the temporary file.
pub(in crate::job) struct Writer {
    file: NamedTempFile,
    hasher: blake3::Hasher,
    path: PathBuf,
}

/// A whole file on the disk, still under its temporary name.
pub(in crate::job) struct Sealed {
    file: NamedTempFile,
    path: PathBuf,
}

impl Writer {
    pub const TEMPORARY_PREFIX: &str = ".transom-partial-";

    pub fn create(path: &Path, kind: Kind, job: JobId) -> Result<Self> {
        let target = resolve(path)?;
        Self::create_via(target.parent().unwrap_or(&target), path, kind, job)
    }

    /// `scratch` is a folder on the same file system as `path`.
    pub fn create_via(scratch: &Path, path: &Path, kind: Kind, job: JobId) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match kind {
            Kind::SecretKey => 0o600,
            _ => 0o666,
        }));
        let file = builder.prefix(Self::TEMPORARY_PREFIX).tempfile_in(scratch);
        let mut writer = Self {
            file: file.map_err(|error| write_error(path, &error))?,
            hasher: blake3::Hasher::new(),
            path: path.to_owned(),
        };
        writer.append(&[&MAGIC[..], &VERSION.to_le_bytes(), &[kind as u8], &job.0].concat())?;
        Ok(writer)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        let bytes = serde_json::to_vec(value).map_err(|error| Error::new(error.to_string()))?;
        self.frame(&bytes)
    }

    pub fn frame(&mut self, bytes: &[u8]) -> Result<()> {
        self.begin_frame(bytes.len() as u64)?;
        self.append(bytes)
    }

    /// Exactly `length` bytes must be appended next.
    pub fn begin_frame(&mut self, length: u64) -> Result<()> {
        self.append(&length.to_le_bytes())
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        let written = self.file.as_file().write_all(bytes);
        written.map_err(|error| write_error(&self.path, &error))
    }

    pub fn seal(mut self) -> Result<Sealed> {
        let checksum = self.hasher.finalize();
        self.append(checksum.as_bytes())?;
        super::wipe(&mut self.hasher);
        let synced = self.file.as_file().sync_all();
        synced.map_err(|error| write_error(&self.path, &error))?;
        Ok(Sealed {
            file: self.file,
            path: self.path,
        })
    }

    /// Returns the file's size.
    pub fn finish(self) -> Result<u64> {
        self.seal()?.publish(true)
    }
}

impl Sealed {
    /// Returns the file's size.
    pub fn publish(self, overwrite: bool) -> Result<u64> {
        let target = resolve(&self.path)?;
        let renamed = match overwrite {
            true => self.file.persist(&target),
            false => self.file.persist_noclobber(&target),
        };
        let metadata = renamed
            .map_err(|failure| failure.error)
            .and_then(|file| file.metadata());
        // Not every file system can sync a folder; the rename is atomic without that.
        if let Some(Ok(folder)) = target.parent().map(File::open) {
            folder.sync_all().ok();
        }
        Ok(metadata
            .map_err(|error| write_error(&self.path, &error))?
            .len())
    }
}

fn write_error(path: &Path, error: &io::Error) -> Error {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let failure = Error::new(format!("cannot write this file: {error}")).in_file(path);
    match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => {
            failure.help("make room and run the same command again; finished work is kept")
        }
        _ => failure,
    }
}
