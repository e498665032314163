//! The passes that each backend gets, in order.

use transom_ir::{Graph, Program};
use transom_lowering::{Backend, Error};

use crate::cost::{GateCosts, gate_count};
use crate::local::{self, Saturator};
use crate::network::Network;
use crate::{PassReport, check, linear, sums, symmetric};

/// Sizes of a network, in operands. A tiny one is lowered in several forms, a small one gets the
/// widest search, and a large one is not searched again after its linear layers have changed.
const TINY: usize = 4_000;
const SMALL: usize = 16_000;
const LARGE: usize = 200_000;
/// The most shapes of cone that one pass saturates.
const SATURATIONS: usize = 300;

/// One optimised form of a program, checked against its source.
#[derive(Clone)]
pub(crate) struct Form {
    pub program: Program,
    pub passes: Vec<PassReport>,
}

/// The forms worth lowering, the most promising first.
pub(crate) fn forms(source: &Program, backend: Backend) -> Result<Vec<Form>, Error> {
    let mut draft = Draft::new(source);
    let cleaned = draft.clone();
    draft.apply("symmetric functions", symmetric::recognize);
    let selects_by_key = backend == Backend::Tgsw && source.signature.cipher.is_some();
    let rewritten = match backend {
        Backend::Boolean => for_boolean(draft),
        Backend::Shortint | Backend::Tgsw if !selects_by_key => for_shortint(draft),
        _ => return Ok(vec![draft.checked()?]),
    };
    let rival = (cleaned.size() <= TINY && cleaned.graph != rewritten.graph).then_some(cleaned);
    [rewritten]
        .into_iter()
        .chain(rival)
        .map(Draft::checked)
        .collect()
}

fn for_boolean(mut draft: Draft<'_>) -> Draft<'_> {
    let costs = GateCosts::BOOLEAN;
    draft.expand_adders();
    draft.rewrite_locally(costs);
    draft.apply("canonical sums", sums::merge);
    draft.apply_if_cheaper("linear layers", costs, linear::minimize);
    if draft.size() < LARGE {
        draft.rewrite_locally(costs);
    }
    draft.apply("canonical sums", sums::merge);
    draft
}

fn for_shortint(mut draft: Draft<'_>) -> Draft<'_> {
    draft.rewrite_locally(GateCosts::SHORTINT);
    draft.apply("canonical sums", sums::merge);
    draft
}

/// A program on its way through the passes.
#[derive(Clone)]
struct Draft<'a> {
    source: &'a Program,
    network: Network,
    graph: Graph,
    passes: Vec<PassReport>,
}

impl<'a> Draft<'a> {
    fn new(source: &'a Program) -> Self {
        let network = Network::from_graph(&source.graph);
        let mut draft = Self {
            source,
            graph: network.to_graph(&source.graph),
            network,
            passes: Vec::new(),
        };
        draft.report("sharing, folding and pruning", gate_count(&source.graph));
        draft
    }

    fn size(&self) -> usize {
        self.network
            .cells
            .iter()
            .map(|cell| cell.operands.len())
            .sum()
    }

    fn report(&mut self, pass: &'static str, before: u64) {
        let after = gate_count(&self.graph);
        if after != before || self.passes.iter().all(|report| report.pass != pass) {
            self.passes.push(PassReport {
                program: self.source.signature.name.clone(),
                pass,
                unit: "gates",
                before,
                after,
            });
        }
    }

    fn apply(&mut self, name: &'static str, pass: impl FnOnce(&Network) -> Network) {
        let before = gate_count(&self.graph);
        self.network = pass(&self.network);
        self.graph = self.network.to_graph(&self.source.graph);
        self.report(name, before);
    }

    fn apply_if_cheaper(
        &mut self,
        name: &'static str,
        costs: GateCosts,
        pass: impl FnOnce(&Network) -> Network,
    ) {
        self.apply(name, |network| match pass(network) {
            result if costs.network(&result) < costs.network(network) => result,
            _ => network.clone(),
        });
    }

    fn expand_adders(&mut self) {
        let gates = self.graph.without_symmetric();
        self.apply("adder networks", |network| network.reread(&gates));
    }

    fn rewrite_locally(&mut self, costs: GateCosts) {
        let is_small = self.size() <= SMALL;
        let mut saturator = Saturator::new(costs, SATURATIONS);
        self.apply_if_cheaper("resubstitution", costs, |network| {
            local::descend(&sums::split(network), costs, is_small)
        });
        self.apply_if_cheaper("equality saturation", costs, |network| {
            saturator.rewrite(&sums::split(network))
        });
    }

    fn checked(self) -> Result<Form, Error> {
        let program = self.source.with_graph(self.graph);
        program.verify()?;
        if !check::agree(&self.source.graph, &program.graph, &self.network.registers) {
            return Err(Error::InvalidPlan(format!(
                "the optimiser changed the meaning of `{}`, which is a bug in Transom; \
                 -O0 compiles without it",
                program.signature.name
            )));
        }
        let passes = self.passes;
        Ok(Form { program, passes })
    }
}
