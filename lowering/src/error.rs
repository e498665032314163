//! Why there is no plan, or no result from one.

use transom_ir::{EvalError, PublicError, VerifyError};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The backend cannot take this program or option. The text gives the reason.
    #[error("{0}")]
    Unsupported(String),
    /// No secure parameters meet the failure bound. The text says what did not fit.
    #[error("{0}")]
    Infeasible(String),
    #[error("invalid plan: {0}")]
    InvalidPlan(String),
    #[error(transparent)]
    InvalidProgram(#[from] VerifyError),
    #[error(transparent)]
    Evaluation(#[from] EvalError),
}

impl From<PublicError> for Error {
    fn from(error: PublicError) -> Self {
        Self::Evaluation(error.into())
    }
}
