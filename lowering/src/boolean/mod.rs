//! Plans of the `boolean` backend.

use serde::{Deserialize, Serialize};
use transom_costmodel::{Estimate, Profile, Scenario};
use transom_ir::{Pipeline, Segment};

use crate::{BackendPlan, Error, Options};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Plan {}

pub fn lower(_pipeline: &Pipeline, _options: &Options) -> Result<Plan, Error> {
    Err(Error::Unsupported(
        "the boolean backend is not built".into(),
    ))
}

impl BackendPlan for Plan {
    fn verify(&self) -> Result<(), Error> {
        match *self {}
    }

    fn simulate(&self, _: &Segment, _: &[Vec<u64>]) -> Result<Vec<u64>, Error> {
        match *self {}
    }

    fn estimate(&self, _: Scenario, _: &Profile) -> Estimate {
        match *self {}
    }
}
