//! Measures this machine's operations.

use transom_costmodel::{Machine, Profile};

use crate::{Error, bfv, boolean, shortint, tgsw};

/// Times each backend with every thread of the pool busy, as in a run. `starting` is told each
/// backend's name. `public_work` is left at its reference value: measuring it takes a program.
pub fn calibrate(machine: Machine, mut starting: impl FnMut(&str)) -> Result<Profile, Error> {
    starting("boolean");
    let boolean = boolean::calibrate()?;
    starting("shortint");
    let shortint = shortint::calibrate()?;
    starting("tgsw");
    let tgsw = tgsw::calibrate()?;
    starting("bfv");
    let bfv = bfv::calibrate()?;
    Ok(Profile {
        machine,
        boolean,
        shortint,
        tgsw,
        bfv,
        ..Profile::reference()
    })
}
