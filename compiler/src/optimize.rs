//! The passes that each backend gets, in order.

use transom_ir::{Graph, Program};
use transom_lowering::{Backend, Error};

use crate::cost::{GateCosts, gate_count};
use crate::local::{self, Saturator};
use crate::network::Network;
use crate::{PassReport, check, linear, sums, symmetric};

/// Up to this many cells, a program gets the widest search and is lowered in several forms.
const SMALL: usize = 8_000;
/// Beyond this many, local rewriting runs once.
const LARGE: usize = 100_000;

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
    let mut drafts = match backend {
        Backend::Boolean => vec![for_boolean(draft)],
        Backend::Tgsw if source.signature.cipher.is_some() => vec![draft],
        Backend::Shortint | Backend::Tgsw => for_shortint(draft),
        Backend::Clear | Backend::Bfv => vec![draft],
    };
    if cleaned.is_small() && matches!(backend, Backend::Boolean | Backend::Shortint) {
        drafts.push(cleaned);
    }
    let mut forms: Vec<Form> = Vec::new();
    for draft in drafts {
        if forms.iter().all(|form| form.program.graph != draft.graph) {
            forms.push(draft.checked()?);
        }
    }
    Ok(forms)
}

fn for_boolean(mut draft: Draft<'_>) -> Draft<'_> {
    let costs = GateCosts::BOOLEAN;
    draft.expand_adders();
    draft.rewrite_locally(costs);
    draft.apply("canonical sums", sums::merge);
    draft.apply_if_cheaper("linear layers", costs, linear::minimize);
    if draft.network.cells.len() < LARGE {
        draft.rewrite_locally(costs);
    }
    draft.apply("canonical sums", sums::merge);
    draft
}

fn for_shortint(mut draft: Draft<'_>) -> Vec<Draft<'_>> {
    draft.rewrite_locally(GateCosts::SHORTINT);
    draft.apply("canonical sums", sums::merge);
    vec![draft]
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

    fn is_small(&self) -> bool {
        self.network
            .cells
            .iter()
            .map(|cell| cell.operands.len())
            .sum::<usize>()
            <= 2 * SMALL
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
        let is_small = self.is_small();
        let mut saturator = Saturator::new(costs, if is_small { 400 } else { 200 });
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
