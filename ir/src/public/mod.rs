//! The public part of a program, which runs in the clear.

mod frame;

pub use frame::{Frame, Matrix};
use serde::{Deserialize, Serialize};

/// A failed assertion, such as an invalid nonce, or an exceeded limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PublicError {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

/// Turns the public inputs and the step's number into frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublicProgram {}

impl PublicProgram {
    /// The program whose frames are its inputs, with this many scalars in each phase.
    pub fn passthrough(_setup: usize, _step: usize) -> Self {
        Self {}
    }

    /// Runs the set-up. `counter` is the number of the first step.
    pub fn start(&self, inputs: &[u64], _counter: u64) -> Result<PublicRun<'_>, PublicError> {
        Ok(PublicRun {
            _program: self,
            setup: Frame {
                scalars: inputs.to_vec(),
                matrices: vec![],
            },
        })
    }

    /// Whether a step's frame depends on no earlier step.
    pub fn is_seekable(&self) -> bool {
        true
    }
}

/// A running public program. Clone and [`PublicRun::skip`] a seekable one to spread it over threads.
#[derive(Clone, Debug)]
pub struct PublicRun<'a> {
    _program: &'a PublicProgram,
    setup: Frame,
}

impl PublicRun<'_> {
    pub fn setup(&self) -> &Frame {
        &self.setup
    }

    /// Runs the next step on its public inputs.
    pub fn step(&mut self, inputs: &[u64]) -> Result<Frame, PublicError> {
        Ok(Frame {
            scalars: inputs.to_vec(),
            matrices: vec![],
        })
    }

    /// Passes over steps of a seekable program, at no cost.
    pub fn skip(&mut self, _steps: u64) {}

    /// The work done so far: the same on every machine, in units of about a nanosecond.
    pub fn work(&self) -> u64 {
        0
    }
}
