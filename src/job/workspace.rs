//! The folder beside a result that holds its finished parts, for one process at a time.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::Job;
use super::file::{Reader, Writer, resolve};
use super::result::Header;
use crate::{Error, Result};

const LOCK: &str = "lock";

/// What a workspace holds.
#[derive(Clone, Copy)]
pub(super) enum Parts {
    Segments,
    Shards,
}

impl Parts {
    pub fn folder(self, result: &Path) -> Result<PathBuf> {
        Ok(resolve(result)?.with_added_extension(match self {
            Self::Segments => "checkpoint",
            Self::Shards => "shards",
        }))
    }

    /// Starts the name of every part.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Segments => "segment-",
            Self::Shards => "shard-",
        }
    }
}

/// The system drops the lock when its process ends, however it ends.
pub(super) struct Workspace {
    pub folder: PathBuf,
    parts: Parts,
    _lock: File,
}

impl Workspace {
    pub fn lock(result: &Path, parts: Parts) -> Result<Self> {
        let folder = parts.folder(result)?;
        let _lock = acquire(&folder).map_err(|error| match error {
            TryLockError::WouldBlock => Error::new("another `eval` is using this checkpoint")
                .in_file(&folder)
                .help("wait for it, or give this one another -o"),
            TryLockError::Error(error) => Error::io(&folder, error),
        })?;
        let workspace = Self {
            folder,
            parts,
            _lock,
        };
        workspace.remove_all(Writer::TEMPORARY_PREFIX);
        Ok(workspace)
    }

    pub fn path(&self, part: impl std::fmt::Display) -> PathBuf {
        self.folder.join(format!("{}{part}", self.parts.prefix()))
    }

    /// The part at `path`, if it is there. One that is not what `header` says is an error.
    pub fn finished(&self, job: &Job, path: &Path, header: &Header) -> Result<Option<Reader>> {
        let advice = "to compute it afresh, delete it or its folder; to keep it, give another -o";
        let opened = path.exists().then(|| header.open(job, path));
        opened.transpose().map_err(|error| error.help(advice))
    }

    /// Removes the parts of a result that is safely written. Anybody else's files stay.
    pub fn clear(self) {
        self.remove_all(self.parts.prefix());
    }

    fn remove_all(&self, prefix: &str) {
        for path in entries(&self.folder, prefix) {
            fs::remove_file(&path)
                .or_else(|_| fs::remove_dir_all(&path))
                .ok();
        }
    }
}

/// A folder with nothing to resume from is not left behind.
impl Drop for Workspace {
    fn drop(&mut self) {
        fs::remove_file(self.folder.join(LOCK)).ok();
        fs::remove_dir(&self.folder).ok();
    }
}

pub(super) fn entries(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
}

fn acquire(folder: &Path) -> Result<File, TryLockError> {
    let path = folder.join(LOCK);
    let file = fs::create_dir_all(folder)
        .and_then(|()| File::options().create(true).append(true).open(&path));
    let file = file.map_err(TryLockError::Error)?;
    file.try_lock()?;
    // The last holder may have removed the file between our opening and our locking it.
    match is_at(&file, &path) {
        Ok(true) => Ok(file),
        _ => Err(TryLockError::WouldBlock),
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    Ok(file.metadata()?.ino() == path.metadata()?.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> io::Result<bool> {
    path.try_exists()
}
