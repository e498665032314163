//! Transom's backend plans, with their verifiers and simulators.
//!
//! A plan is plain data and the single truth about a run: the estimate is a fold over the same plan
//! that the runtime executes. This crate knows no keys, threads or files.

pub mod bfv;
pub mod boolean;
pub mod dataflow;
mod error;
mod memo;
mod options;
mod plan;
pub mod shortint;
pub mod tgsw;

pub use error::Error;
pub use memo::Memo;
pub use options::{Backend, Objective, Options, TgswEvaluation, Uploader};
pub use plan::{Attribution, BackendPlan, Plan};
