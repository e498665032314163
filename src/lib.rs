//! Transom.

pub mod workload;
