//! The built-in `.tc` files: every file in the crate's `library` folder.

use std::sync::OnceLock;

use crate::module::File;
use crate::{Entry, Source};

/// Each file's name and text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

pub fn file(name: &str) -> Option<File> {
    let (name, text) = FILES.iter().find(|(own, _)| *own == name)?;
    Some(File::new(name, text))
}

pub fn stems<'a>() -> impl Iterator<Item = &'a str> {
    FILES.iter().map(|(name, _)| name.trim_end_matches(".tc"))
}

fn sources() -> &'static [Source] {
    static SOURCES: OnceLock<Vec<Source>> = OnceLock::new();
    SOURCES.get_or_init(|| {
        FILES
            .iter()
            .filter_map(|(name, text)| Source::from_text(name, text).ok())
            .collect()
    })
}

pub fn source(name: &str) -> Option<Source> {
    let defines = |source: &&Source| source.entries().iter().any(|entry| entry.name == name);
    sources().iter().find(defines)?.clone().select(name).ok()
}

/// The built-in ciphers, and then the built-in circuits.
pub fn builtins() -> Vec<Entry> {
    let mut entries: Vec<_> = sources().iter().flat_map(Source::entries).collect();
    entries.sort_by_key(|entry| entry.kind);
    entries
}

pub fn is_builtin(name: &str) -> bool {
    source(name).is_some()
}
