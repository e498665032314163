//! The built-in programs that stand in where a user names none.

use crate::Backend;

/// The circuit of `psi` and `vote`, and its constants for the parties and the threshold.
pub(crate) const THRESHOLD_CIRCUIT: &str = "threshold";
pub(crate) const THRESHOLD_CONSTANTS: [&str; 2] = ["n", "t"];

/// The cipher of `psi` and `vote` on each backend.
pub(crate) fn usual_cipher(backend: Backend) -> Option<&'static str> {
    match backend {
        Backend::Clear => None,
        Backend::Boolean | Backend::Shortint => Some("kreyvium"),
        Backend::Tgsw => Some("filip_144"),
        Backend::Bfv => Some("pasta3"),
    }
}
