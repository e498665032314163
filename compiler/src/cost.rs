//! What a backend pays for each gate, as a guide to rewriting. The final choice among rewritten
//! forms is by the estimates of their plans.

use transom_ir::{Graph, Node};

use crate::network::{Cell, Gate, Network};

#[derive(Clone, Copy, Debug)]
pub(crate) struct GateCosts {
    and: u32,
    xor: u32,
    mux: u32,
    majority: u32,
}

impl GateCosts {
    /// Bootstraps. A majority is a multiplexer on an XOR.
    pub const BOOLEAN: Self = Self {
        and: 1,
        xor: 1,
        mux: 2,
        majority: 3,
    };

    /// XOR is an addition, and is charged only for the change of scale that it may need.
    pub const SHORTINT: Self = Self {
        and: 6,
        xor: 1,
        mux: 8,
        majority: 7,
    };

    /// Of a gate on secret operands: two for AND and XOR, three for the others.
    pub fn gate(&self, gate: Gate) -> u32 {
        match gate {
            Gate::And => self.and,
            Gate::Xor => self.xor,
            Gate::Mux => self.mux,
            Gate::Majority => self.majority,
        }
    }

    /// Public operands are free, and a cell that is no gate costs nothing that a rewrite can save.
    pub fn cell(&self, network: &Network, cell: &Cell) -> u32 {
        let secret = cell.operands.iter().filter(|&&a| network.cell(a).secret);
        match (cell.gate(), secret.count() as u32) {
            (None, _) | (_, 0 | 1) => 0,
            (Some(Gate::Mux), _) if !network.cell(cell.operands[0]).secret => 0,
            (Some(Gate::Mux | Gate::Majority), 2) => self.and,
            (Some(gate @ (Gate::Mux | Gate::Majority)), _) => self.gate(gate),
            (Some(gate), secret) => (secret - 1) * self.gate(gate),
        }
    }

    pub fn network(&self, network: &Network) -> u64 {
        let costs = network.cells.iter().map(|cell| self.cell(network, cell));
        costs.map(u64::from).sum()
    }
}

/// The size of the set-up and one step, in operations on two secret values: a node on `n` of them
/// counts `n - 1`.
pub(crate) fn gate_count(graph: &Graph) -> u64 {
    let gates = |node: &Node| match node {
        Node::Mux([select, ..]) if !graph.is_secret(*select) => 0,
        _ => node
            .operands()
            .iter()
            .filter(|&&a| graph.is_secret(a))
            .skip(1)
            .count() as u64,
    };
    graph.iter().map(|(_, node)| gates(node)).sum()
}
