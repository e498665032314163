//! How a user says where a list's items are.

use std::fmt;
use std::str::FromStr;

use crate::workload::ItemKind;

/// How to read a list file.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Lists", about = None, long_about = None)]
pub struct ListOptions {
    /// What the lists hold [default: ip, or what the job records]
    #[arg(long, value_name = "KIND")]
    pub items: Option<ItemKind>,
    /// The column with the items, counting from 1 [default: the only one that holds any]
    #[arg(long, value_name = "NAME|NUMBER")]
    pub column: Option<Column>,
    /// Keep only the rows with this value, in any case; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    pub conditions: Vec<Condition>,
    /// What to do with address ranges, such as 192.0.2.0/24
    #[arg(long, value_enum, default_value_t, value_name = "ACTION")]
    pub ranges: Ranges,
}

/// What to do with an address range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Ranges {
    /// Stop at the first one
    #[default]
    Error,
    /// Leave them out, and say how many
    Skip,
    /// Take every address, up to 65,536 a range
    Expand,
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// As the header spells it, in any case.
    Name(String),
    /// Counting from 1.
    Number(usize),
}

impl Column {
    pub(super) fn index(&self, header: &[String]) -> Option<usize> {
        match self {
            Self::Number(number) => number.checked_sub(1),
            Self::Name(name) => {
                let mut named = (0..header.len()).filter(|&i| same_text(&header[i], name));
                named.next().filter(|_| named.next().is_none())
            }
        }
    }
}

pub(super) fn same_text(a: &str, b: &str) -> bool {
    let lower = |text| str::chars(text).flat_map(char::to_lowercase);
    lower(a).eq(lower(b))
}

impl FromStr for Column {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text.trim(), text.trim().parse()) {
            ("", _) => Err("give a column's name or number".into()),
            (_, Ok(0)) => Err("columns count from 1".into()),
            (_, Ok(number)) => Ok(Self::Number(number)),
            (name, Err(_)) => Ok(Self::Name(name.into())),
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}

/// Keeps the rows whose `column` holds `value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub column: Column,
    pub value: String,
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, value) = text.split_once('=').ok_or("write it as COLUMN=VALUE")?;
        Ok(Self {
            column: column.parse()?,
            value: value.trim().into(),
        })
    }
}
