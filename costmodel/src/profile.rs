//! What operations cost on one machine.

use serde::{Deserialize, Serialize};

use crate::{bfv, boolean, shortint, tgsw};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    pub threads: usize,
    pub build: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub machine: Machine,
    /// Seconds for one unit of a public program's work.
    pub public_work: f64,
    /// Seconds for the system to supply one byte of memory that the process has not used before.
    pub fresh_byte: f64,
    pub boolean: boolean::Costs,
    pub shortint: shortint::Costs,
    pub tgsw: tgsw::Costs,
    pub bfv: bfv::Costs,
}

impl Profile {
    /// The fixed profile against which the compiler makes every choice, so that plans are the same
    /// on all machines.
    pub fn reference() -> Self {
        Self {
            machine: Machine {
                cpu: "AMD EPYC (Zen 3, AVX2)".into(),
                threads: 2,
                build: "release".into(),
            },
            public_work: 1e-9,
            fresh_byte: 5e-10,
            boolean: boolean::Costs::reference(),
            shortint: shortint::Costs::reference(),
            tgsw: tgsw::Costs::reference(),
            bfv: bfv::Costs::reference(),
        }
    }
}
