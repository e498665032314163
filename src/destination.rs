//! Files that are written whole or not at all, and never over an input.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// An output path, checked before the work that fills it.
#[derive(Clone, Debug)]
pub struct Destination(PathBuf);

impl Destination {
    /// Refuses a folder, a path in no folder, and any spelling of one of the `inputs`.
    pub fn new(path: impl Into<PathBuf>, inputs: &[PathBuf]) -> Result<Self> {
        let path = path.into();
        let refuse = |cause: &str, advice| Err(Error::new(cause).in_file(&path).help(advice));
        let real = path.canonicalize().ok();
        let is_same = |input: &PathBuf| real.is_some() && input.canonicalize().ok() == real;
        if inputs.iter().any(is_same) {
            return refuse("this output is also an input", "choose another output path");
        }
        if path.is_dir() {
            return refuse("this is a folder", "name a file to write");
        }
        if !folder_of(&path).is_dir() {
            return refuse("its folder does not exist", "create the folder first");
        }
        Ok(Self(path))
    }

    /// Replaces the file in one step, so that a failure leaves what was there.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        replace(&self.0, bytes.as_ref()).map_err(|error| Error::io(&self.0, error))
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Devices and pipes cannot be replaced.
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut file = tempfile::Builder::new().make_in(folder_of(&path), |temporary| {
        fs::File::create_new(temporary)
    })?;
    file.write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}
