//! Costs of the `shortint` backend.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Costs {}

impl Costs {
    pub fn reference() -> Self {
        Self {}
    }
}
