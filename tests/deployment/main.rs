//! Real inputs, separate roles, damaged files and interrupted runs.

mod ballots;
mod bloom;
mod lists;
