//! The public values that the secret graph reads in one phase.

use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Bits, field elements and gather indices.
    pub scalars: Vec<u64>,
    pub matrices: Vec<Arc<Matrix>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Matrix {
    /// Each row starts a new word, with column 0 in its lowest bit.
    Bits { columns: usize, words: Vec<u64> },
    /// Row after row.
    Elements { columns: usize, entries: Vec<u64> },
}

impl Matrix {
    pub fn get(&self, row: usize, column: usize) -> u64 {
        match self {
            Self::Bits { columns, words } => {
                words[row * columns.div_ceil(64) + column / 64] >> (column % 64) & 1
            }
            Self::Elements { columns, entries } => entries[row * columns + column],
        }
    }
}
