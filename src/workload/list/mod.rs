//! Reads a party's list as threat feeds publish it. No line is dropped in silence.

mod layout;
mod options;

use std::collections::HashMap;
use std::path::Path;

use layout::Layout;
pub use options::{Column, Condition, ListOptions, Ranges};

use super::error::quoted;
use super::item::{AddressRange, Entry};
use super::{InputError, ItemKind, text};

const LARGEST_RANGE: u128 = 1 << 16;
const MOST_EXPANDED: u128 = 1 << 22;

/// One party's set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct List {
    pub kind: ItemKind,
    /// Distinct, sorted, and each in its one spelling.
    pub items: Vec<String>,
    /// What was merged, skipped or expanded, in words for the user.
    pub notes: Vec<String>,
}

impl List {
    /// Reads a list file. Each note starts with the file's name.
    pub fn read(path: &Path, options: &ListOptions) -> Result<Self, InputError> {
        let mut list = text::read(path, |bytes| Self::parse(bytes, options))?;
        for note in &mut list.notes {
            *note = format!("{}: {note}", path.display());
        }
        Ok(list)
    }

    /// Reads the contents of a list file.
    pub fn parse(bytes: &[u8], options: &ListOptions) -> Result<Self, InputError> {
        let text = text::decode(bytes)?;
        let layout = Layout::detect(&text, options)?;
        let mut found = Found::default();
        for row in layout.rows(&text) {
            let row = row?;
            match layout.entry(&row)? {
                None => found.unwanted_rows += 1,
                Some(Entry::Item(item)) => found.items.push(item),
                Some(Entry::Endpoint(item)) => {
                    found.ports += 1;
                    found.items.push(item);
                }
                Some(Entry::Range(range)) => found
                    .add_range(range, options.ranges)
                    .map_err(|message| InputError::at(row.line, message))?,
            }
        }
        let header = layout.header.map(|row| {
            format!(
                "line {} is the header: {}",
                row.line,
                quoted(&row.cells.join(", "))
            )
        });
        found.into_list(options.items.unwrap_or_default(), header)
    }
}

/// The items on at least `threshold` lists: the answer that the filters approximate.
pub fn shared_items(lists: &[List], threshold: usize) -> Vec<String> {
    let mut holders = HashMap::new();
    for item in lists.iter().flat_map(|list| &list.items) {
        *holders.entry(item).or_insert(0) += 1;
    }
    holders.retain(|_, count| *count >= threshold);
    let mut shared: Vec<_> = holders.into_keys().cloned().collect();
    lists
        .first()
        .map(|list| list.kind)
        .unwrap_or_default()
        .sort(&mut shared);
    shared
}

#[derive(Default)]
struct Found {
    items: Vec<String>,
    unwanted_rows: usize,
    ports: usize,
    skipped_ranges: usize,
    expanded_ranges: usize,
    expanded_addresses: u128,
}

impl Found {
    fn add_range(&mut self, range: AddressRange, action: Ranges) -> Result<(), String> {
        let count = range.count();
        match action {
            Ranges::Error => Err(format!(
                "this is a range of {count} addresses; pass --ranges skip or --ranges expand"
            )),
            Ranges::Skip => {
                self.skipped_ranges += 1;
                Ok(())
            }
            Ranges::Expand
                if count > LARGEST_RANGE || self.expanded_addresses + count > MOST_EXPANDED =>
            {
                Err(format!(
                    "this range has {count} addresses, and --ranges expand is capped at \
                     {LARGEST_RANGE} a range and {MOST_EXPANDED} a list; \
                     remove it, or pass --ranges skip"
                ))
            }
            Ranges::Expand => {
                self.expanded_ranges += 1;
                self.expanded_addresses += count;
                self.items.extend(range.items());
                Ok(())
            }
        }
    }

    fn into_list(mut self, kind: ItemKind, header: Option<String>) -> Result<List, InputError> {
        let entries = self.items.len();
        kind.sort(&mut self.items);
        self.items.dedup();
        let expanded = format!("expanded to {} addresses", self.expanded_addresses);
        let counts = [
            (entries - self.items.len(), "duplicate", "merged"),
            (self.unwanted_rows, "row", "left out by --where"),
            (self.ports, "port number", "ignored"),
            (self.skipped_ranges, "range", "skipped"),
            (self.expanded_ranges, "range", expanded.as_str()),
        ];
        let counted = counts
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, fate)| {
                format!(
                    "{count} {noun}{} {fate}",
                    if *count == 1 { "" } else { "s" }
                )
            });
        let notes: Vec<_> = header.into_iter().chain(counted).collect();
        if self.items.is_empty() {
            let causes: String = notes.iter().map(|note| format!("; {note}")).collect();
            return Err(InputError::new(format!("the list has no items{causes}")));
        }
        Ok(List {
            kind,
            items: self.items,
            notes,
        })
    }
}
