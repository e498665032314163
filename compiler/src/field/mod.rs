//! Depth-aware rewriting for `bfv`.

use transom_ir::Pipeline;
use transom_lowering::{Error, Options};

/// Equivalent forms of a pipeline, for the driver to lower and choose among.
pub(crate) fn candidates(pipeline: &Pipeline, _options: &Options) -> Result<Vec<Pipeline>, Error> {
    Ok(vec![pipeline.clone()])
}
