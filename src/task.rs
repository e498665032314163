//! What is to be compiled.

use crate::workload::{Bloom, Shape, Sizing};
use crate::{Error, Result};

const MAX_PARTIES: usize = 1 << 16;

/// A program, or one of the built-in workloads at a size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Task {
    /// A built-in name, a `.tc` file (`FILE:ENTRY` where it has several), or a netlist file.
    Program(String),
    /// Threshold set intersection: the threshold circuit at each position of a Bloom filter.
    Psi(Shape, Sizing),
    /// Threshold voting. The parties are the voters, and the items the proposals.
    Vote(Shape),
}

impl From<&str> for Task {
    fn from(program: &str) -> Self {
        Self::Program(program.into())
    }
}

impl Task {
    /// The name that the command knows it by.
    pub fn name(&self) -> &str {
        match self {
            Self::Program(program) => program,
            Self::Psi(..) => "psi",
            Self::Vote(_) => "vote",
        }
    }

    /// The parties, threshold and size of `psi` or `vote`.
    pub fn shape(&self) -> Option<Shape> {
        match self {
            Self::Program(_) => None,
            Self::Psi(shape, _) | Self::Vote(shape) => Some(*shape),
        }
    }

    pub(crate) fn shape_mut(&mut self) -> Option<&mut Shape> {
        match self {
            Self::Program(_) => None,
            Self::Psi(shape, _) | Self::Vote(shape) => Some(shape),
        }
    }

    /// The filter of `psi`. The seed keys its hash, and does not change its size.
    pub(crate) fn bloom(&self, seed: u64) -> Result<Option<Bloom>> {
        match self {
            Self::Psi(shape, sizing) => Ok(Some(Bloom::new(*shape, *sizing, seed)?)),
            _ => Ok(None),
        }
    }

    /// The positions that `psi` or `vote` takes.
    pub(crate) fn positions(&self) -> Result<Option<u64>> {
        let Some(shape) = self.shape() else {
            return Ok(None);
        };
        shape.check()?;
        if shape.parties > MAX_PARTIES {
            return Err(
                Error::new(format!("{} parties are too many", shape.parties))
                    .help(format!("the limit is {MAX_PARTIES}")),
            );
        }
        Ok(Some(
            self.bloom(0)?.map_or(shape.max_items, |bloom| bloom.length),
        ))
    }
}
