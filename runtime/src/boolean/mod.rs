//! Runs plans of the `boolean` backend.

use transom_costmodel::boolean::Costs;
use transom_lowering::boolean::Plan;

use crate::{Error, Scheme};

pub(crate) fn scheme(plan: &Plan) -> Result<Box<dyn Scheme + '_>, Error> {
    match *plan {}
}

pub(crate) fn calibrate() -> Result<Costs, Error> {
    Ok(Costs::reference())
}
