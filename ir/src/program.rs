//! A cipher or a circuit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Graph, PublicProgram, Signature};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub signature: Signature,
    pub public: Arc<PublicProgram>,
    pub graph: Graph,
}

impl Program {
    /// The same program with its secret part rewritten.
    pub fn with_graph(&self, graph: Graph) -> Self {
        Self {
            signature: self.signature.clone(),
            public: Arc::clone(&self.public),
            graph,
        }
    }

    /// Whether any step can be computed without those before it, as in counter mode.
    pub fn is_seekable(&self) -> bool {
        self.graph.registers.is_empty() && self.public.is_seekable()
    }
}
