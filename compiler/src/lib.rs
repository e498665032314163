//! Transom's optimiser and compilation driver.

mod driver;
mod field;

pub use driver::{Compiled, PassReport, compile};
