//! From programs to a plan.

use transom_ir::Pipeline;
use transom_lowering::{Backend, Error, Options, Plan};

/// What one pass did to one program.
#[derive(Clone, Debug, PartialEq)]
pub struct PassReport {
    pub program: String,
    pub pass: &'static str,
    /// What `before` and `after` count.
    pub unit: &'static str,
    pub before: u64,
    pub after: u64,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub optimized: Pipeline,
    /// `None` for the clear backend.
    pub plan: Option<Plan>,
    pub passes: Vec<PassReport>,
}

pub fn compile(pipeline: &Pipeline, options: &Options) -> Result<Compiled, Error> {
    for program in pipeline.programs() {
        program.verify()?;
    }
    let optimized = crate::field::candidates(pipeline, options)?.remove(0);
    let plan = (options.backend != Backend::Clear).then(|| Plan::lower(&optimized, options));
    Ok(Compiled {
        optimized,
        plan: plan.transpose()?,
        passes: Vec::new(),
    })
}
