//! The two traits of [`tfhe::transciphering`], for any cipher over bits.

mod circuit;
mod client;
mod keystream;
mod raw;
mod session;
mod stock_key;

pub use circuit::Circuit;
pub use client::Client;
pub use raw::stream_ciphertext;
pub use session::Session;
pub use stock_key::StockKey;
