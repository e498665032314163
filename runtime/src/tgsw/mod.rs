//! Runs plans of the `tgsw` backend.

use transom_costmodel::tgsw::Costs;
use transom_lowering::tgsw::Plan;

use crate::{Error, Scheme};

pub(crate) fn scheme(plan: &Plan) -> Result<Box<dyn Scheme + '_>, Error> {
    match *plan {}
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    Ok(Costs::reference())
}
