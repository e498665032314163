//! The `transom` command and its library, end to end.

mod library;
mod manners;
mod programs;
mod runs;
mod snapshots;
mod support;
mod surveys;
