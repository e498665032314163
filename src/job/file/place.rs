//! Where a file may be written.

use std::path::{Component, Path, PathBuf};

use super::Kind;
use crate::{Error, Result};

/// The absolute path with every link followed, even where its end does not exist yet.
pub(in crate::job) fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(|error| Error::io(path, error))?;
    let mut resolved = PathBuf::new();
    for component in absolute.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// Refuses, before any work, an output that cannot be written or would destroy something else.
pub(in crate::job) fn check_output(path: &Path, kind: Kind, inputs: &[PathBuf]) -> Result<()> {
    let refuse = |message: &str| {
        Err(Error::new(message)
            .in_file(path)
            .help("choose another path"))
    };
    let target = resolve(path)?;
    if inputs
        .iter()
        .any(|input| resolve(input).is_ok_and(|input| input == target))
    {
        return refuse("this output is also an input");
    }
    if target.exists() && !target.is_file() {
        return refuse("this exists and is not a regular file");
    }
    if !target.parent().is_some_and(Path::is_dir) {
        return refuse("this file's folder does not exist");
    }
    match Kind::of_file(&target) {
        Some(found) if found != kind => {
            refuse(&format!("this is {found}, and {kind} would overwrite it"))
        }
        _ => Ok(()),
    }
}
