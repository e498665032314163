//! The language and its library, through the crate's public interface.

mod vectors;
