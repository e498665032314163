//! From a formula to a multiplexer network.
//!
//! Each output is split into the terms of its outermost XOR. A symmetric term becomes a rotation
//! and any other a decision diagram, which for a monomial is a chain. Terms share no gates, so that
//! their errors are independent.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use transom_costmodel::tgsw::DEGREE;
use transom_ir::{Node, NodeId, OriginId};

use super::diagram::{Decision, Diagram};
use super::formula::Formula;
use super::network::{Gate, GateId, Network, Style, Tap};
use super::wiring::WireId;

pub(super) const MAX_GATES: usize = 1 << 16;
const DIAGRAM_BUDGET: usize = 8 * MAX_GATES;

/// The network, or where the formula outgrew the limit.
pub(super) fn synthesize(formula: &Formula, style: Style) -> Result<Network, OriginId> {
    let mut builder = Builder {
        formula,
        style,
        network: Network::default(),
        known_taps: FxHashMap::default(),
        origin: OriginId::UNKNOWN,
    };
    for &output in &formula.graph.outputs {
        let gate = builder.output(output).ok_or(builder.origin)?;
        builder.network.outputs.push(gate);
    }
    Ok(builder.network)
}

struct Builder<'a> {
    formula: &'a Formula,
    style: Style,
    network: Network,
    known_taps: FxHashMap<WireId, Tap>,
    origin: OriginId,
}

impl Builder<'_> {
    /// Builds the output term by term, or as one diagram if that takes fewer products.
    fn output(&mut self, root: NodeId) -> Option<GateId> {
        let start = self.network.gates.len();
        let (terms, negated) = self.terms(root);
        let several = terms.len() > 1;
        let sum = self.sum(terms)?;
        let sum = if negated { self.not(sum) } else { sum };
        let products = self.products_since(start);
        let budget = DIAGRAM_BUDGET.min(32 * products);
        if several
            && let Some(whole) = Diagram::of(&self.formula.graph, root, budget)
            && whole.decisions.len() < products
        {
            self.network.gates.truncate(start);
            self.origin = self.formula.graph.origin(root);
            return Some(self.diagram(&whole, None));
        }
        Some(sum)
    }

    fn products_since(&self, start: usize) -> usize {
        let gates = self.network.gates[start..].iter();
        gates.map(|(gate, _)| gate.selectors().len()).sum()
    }

    /// The nodes whose XOR is `root` or, if the flag is set, its negation.
    fn terms(&self, root: NodeId) -> (Vec<NodeId>, bool) {
        let (mut terms, mut negated) = (Vec::new(), false);
        let mut odd = BTreeSet::from([root]);
        while let Some(id) = odd.pop_last() {
            let node = &self.formula.graph[id];
            if !matches!(node, Node::Xor(_) | Node::Not(_)) {
                terms.push(id);
                continue;
            }
            negated ^= matches!(node, Node::Not(_));
            for &operand in node.operands() {
                if !odd.remove(&operand) {
                    odd.insert(operand);
                }
            }
        }
        terms.reverse();
        (terms, negated)
    }

    fn sum(&mut self, mut terms: Vec<NodeId>) -> Option<GateId> {
        let formula = self.formula;
        let mut sum = None;
        if self.style == Style::Sums {
            let wires = terms.iter().filter_map(|&term| formula.wire(term));
            let taps: Vec<_> = wires.map(|wire| self.tap(wire)).collect();
            terms.retain(|&term| formula.wire(term).is_none());
            sum = (!taps.is_empty()).then(|| self.push(Gate::Parity(taps)));
        }
        // A rotation can only start a chain, so the longest goes first.
        terms.sort_by_key(|&term| {
            std::cmp::Reverse(self.rotation(term).map_or(0, |(wires, _)| wires.len()))
        });
        for term in terms {
            self.origin = formula.graph.origin(term);
            sum = Some(match sum {
                Some(sum) if self.style == Style::Sums => {
                    let term = self.term(term, None)?;
                    self.push(Gate::Xor([sum, term]))
                }
                sum => self.term(term, sum)?,
            });
            if self.network.gates.len() > MAX_GATES {
                return None;
            }
        }
        Some(sum.unwrap_or_else(|| self.push(Gate::Constant(false))))
    }

    /// The wires and table of a symmetric term that is best evaluated by rotating its table.
    fn rotation(&self, term: NodeId) -> Option<(Vec<WireId>, Box<[bool]>)> {
        let Node::Symmetric { operands, table } = &self.formula.graph[term] else {
            return None;
        };
        let wires = operands.iter().map(|&id| self.formula.wire(id));
        let wires = wires.collect::<Option<_>>()?;
        (self.style >= Style::Chains && (3..DEGREE).contains(&operands.len()))
            .then(|| (wires, table.clone()))
    }

    /// The XOR of a term and `onto`.
    fn term(&mut self, term: NodeId, onto: Option<GateId>) -> Option<GateId> {
        if let (Some((wires, table)), None) = (self.rotation(term), onto) {
            let taps = wires.into_iter().map(|wire| self.tap(wire)).collect();
            return Some(self.push(Gate::Count(taps, table)));
        }
        let diagram = Diagram::of(&self.formula.graph, term, DIAGRAM_BUDGET)?;
        Some(self.diagram(&diagram, onto))
    }

    /// The XOR of a diagram and `onto`, which takes the place of the diagram's zero.
    fn diagram(&mut self, diagram: &Diagram, onto: Option<GateId>) -> GateId {
        let zero = onto.unwrap_or_else(|| self.push(Gate::Constant(false)));
        let mut gates = vec![zero, self.not(zero)];
        for &Decision { wire, one, zero } in &diagram.decisions {
            let tap = self.tap(wire);
            let values = [one, zero].map(|branch| gates[branch as usize]);
            let of_constants = onto.is_none() && one.max(zero) <= 1;
            gates.push(if !self.formula.wiring.facts(wire).secret {
                self.push(Gate::Choose(values, tap))
            } else if of_constants && self.style >= Style::Chains {
                let bit = self.push(Gate::Parity(vec![tap]));
                if one == 1 { bit } else { self.not(bit) }
            } else {
                self.push(Gate::Mux(values, tap))
            });
        }
        gates[diagram.root as usize]
    }

    fn not(&mut self, operand: GateId) -> GateId {
        self.push(Gate::Not(operand))
    }

    fn tap(&mut self, wire: WireId) -> Tap {
        let taps = &mut self.network.taps;
        *self.known_taps.entry(wire).or_insert_with(|| {
            taps.push(wire);
            taps.len() as Tap - 1
        })
    }

    fn push(&mut self, gate: Gate) -> GateId {
        self.network.gates.push((gate, self.origin));
        self.network.gates.len() as GateId - 1
    }
}
