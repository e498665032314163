//! Runs plans of the `bfv` backend.

use transom_costmodel::bfv::Costs;
use transom_lowering::bfv::Plan;

use crate::{Error, Scheme};

pub(crate) fn scheme(plan: &Plan) -> Result<Box<dyn Scheme + '_>, Error> {
    match *plan {}
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    Ok(Costs::reference())
}
