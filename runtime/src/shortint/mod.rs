//! Runs plans of the `shortint` backend.

use transom_costmodel::shortint::Costs;
use transom_lowering::shortint::Plan;

use crate::{Error, Scheme};

pub(crate) fn scheme(plan: &Plan) -> Result<Box<dyn Scheme + '_>, Error> {
    match *plan {}
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    Ok(Costs::reference())
}
