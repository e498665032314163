//! Measures this machine's operations.

use transom_costmodel::{Machine, Profile};

use crate::stopwatch::Stopwatch;
use crate::{Error, bfv, boolean, shortint, tgsw};

/// Keys and ciphertexts of every backend, made once so that timing them again takes a moment.
pub struct Rig {
    boolean: boolean::Rig,
    shortint: shortint::Rig,
    tgsw: tgsw::Rig,
    bfv: bfv::Rig,
}

impl Rig {
    /// Also times the key holder's and the parties' operations, once.
    pub fn new() -> Result<Self, Error> {
        // First, since it frees the most of what it makes.
        let bfv = bfv::Rig::new()?;
        Ok(Self {
            bfv,
            boolean: boolean::Rig::new()?,
            shortint: shortint::Rig::new()?,
            tgsw: tgsw::Rig::new(),
        })
    }

    /// Times each of the server's operations once more, with every thread of the pool busy as in
    /// a run, and returns the costs over all of `watch`'s rounds. `public_work` is left at its
    /// reference value: measuring it takes a program.
    pub fn measure(&self, machine: Machine, watch: &mut Stopwatch) -> Profile {
        watch.next_round();
        Profile {
            machine,
            boolean: self.boolean.measure(watch),
            shortint: self.shortint.measure(watch),
            tgsw: self.tgsw.measure(watch),
            bfv: self.bfv.measure(watch),
            ..Profile::reference()
        }
    }
}
