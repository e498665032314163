//! Searches a window for the cheapest small term with the truth table of its root.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::editor::Editor;
use super::tables::{Goal, Tables};
use super::window::{Role, Window};
use super::{Effort, Term};
use crate::cost::GateCosts;
use crate::network::{Gate, Wire};

/// How many of the wires that cover a goal are tried in pairs, and as the first of several gates.
const COVERS_IN_PAIRS: usize = 24;
const COVERS_AS_FIRST: usize = 5;
/// How many wires are tried as operands of multiplexers and majorities.
const WIRES_IN_TRIPLES: usize = 40;

/// A term, with the cost of its new gates and the old gates that it keeps alive.
#[derive(Clone)]
struct Form {
    term: Term,
    gates: u32,
    keeps: u64,
}

/// The cheapest form so far, and the cost that the next must stay below.
struct Best {
    form: Option<Form>,
    limit: u32,
}

/// Which gates a term may still use.
#[derive(Clone, Copy)]
struct Allowance {
    depth: u32,
    /// XOR above further gates has no cheap test that rules operands out, so a term has one at most.
    outer_xor: bool,
    triples: bool,
}

pub(super) struct Search<'a> {
    window: &'a Window,
    costs: GateCosts,
    effort: Effort,
    tables: Tables,
    goal: Goal,
    /// The cost of each member of the root's cone.
    member_costs: Vec<u32>,
    /// The members that a term may read.
    wires: Vec<Wire>,
}

impl<'a> Search<'a> {
    pub fn new(window: &'a Window, editor: &Editor, effort: Effort) -> Self {
        let members = &window.members;
        let tables = Tables::new(window);
        let shunned = match (effort.shuffle, &members[window.root].role) {
            (Some(seed), Role::Gate(_, operands)) => {
                let turned = operands.iter().cycle().skip(seed % operands.len());
                let cells = turned.take(operands.len()).map(|a| a.cell());
                cells.min_by_key(|&index| members[index].keeps == 0)
            }
            _ => None,
        };
        let is_usable = |&index: &usize| !members[index].observes && Some(index) != shunned;
        let below_root = (1..window.root).rev();
        let usable = below_root
            .chain(window.root..members.len())
            .filter(is_usable);
        Self {
            window,
            costs: editor.costs,
            effort,
            goal: tables.root_goal(window, editor),
            tables,
            member_costs: members[..=window.root]
                .iter()
                .map(|m| editor.cost(m.cell))
                .collect(),
            wires: usable.map(Wire::of).collect(),
        }
    }

    pub fn cheaper_root(&self) -> Option<Term> {
        let freed = self.kept_cost(self.window.members[self.window.root].keeps);
        let allowance = Allowance {
            depth: self.effort.depth,
            outer_xor: true,
            triples: true,
        };
        let limit = freed + u32::from(self.effort.shuffle.is_some() && freed > 0);
        Some(self.cheapest(&self.goal, allowance, limit)?.term)
    }

    fn kept_cost(&self, mut keeps: u64) -> u32 {
        let mut cost = 0;
        while keeps != 0 {
            cost += self.member_costs[keeps.trailing_zeros() as usize];
            keeps &= keeps - 1;
        }
        cost
    }

    fn keeps(&self, wire: Wire) -> u64 {
        self.window.members[wire.cell()].keeps
    }

    fn wire(&self, wire: Wire) -> Form {
        Form {
            term: Term::Wire(wire),
            gates: 0,
            keeps: self.keeps(wire),
        }
    }

    fn offer(&self, best: &mut Best, form: Form) {
        let cost = form.gates + self.kept_cost(form.keeps);
        if cost < best.limit {
            (best.form, best.limit) = (Some(form), cost);
        }
    }

    fn offer_gate(&self, best: &mut Best, gate: Gate, operands: &[Form], inverted: bool) {
        let terms: Vec<_> = operands.iter().map(|form| form.term.clone()).collect();
        let form = Form {
            term: Term::gate(gate, terms).invert_if(inverted),
            gates: self.costs.gate(gate) + operands.iter().map(|form| form.gates).sum::<u32>(),
            keeps: operands.iter().fold(0, |all, form| all | form.keeps),
        };
        self.offer(best, form);
    }

    /// Whether a gate on these wires would be the cheapest form so far.
    fn pays(&self, best: &Best, gate: Gate, wires: &[Wire]) -> bool {
        let keeps = wires.iter().fold(0, |all, &wire| all | self.keeps(wire));
        self.costs.gate(gate) + self.kept_cost(keeps) < best.limit
    }

    /// The cheapest form that meets the goal at a cost below `limit`.
    fn cheapest(&self, goal: &Goal, allowance: Allowance, limit: u32) -> Option<Form> {
        let mut best = Best { form: None, limit };
        if let Some(constant) = goal.constant() {
            self.offer(&mut best, self.wire(constant));
            return best.form;
        }
        let goals = [goal, &goal.inverse()];
        let mut covers = goals.map(|goal| self.tables.covers(goal, &self.wires));
        for &wire in covers[0].iter().filter(|&&wire| covers[1].contains(&!wire)) {
            self.offer(&mut best, self.wire(wire));
        }
        if allowance.depth == 0 {
            return best.form;
        }
        self.xors(&mut best, goal);
        for (side, covers) in covers.iter_mut().enumerate() {
            if self.costs.gate(Gate::And) < best.limit {
                covers.sort_by_cached_key(|&c| Reverse(self.tables.excluded(goals[side], c)));
                self.ands(&mut best, goals[side], covers, side == 1);
            }
        }
        if allowance.triples {
            self.multiplexers(&mut best, goal);
            self.majorities(&mut best, goal);
        }
        if allowance.depth > 1 {
            for (side, covers) in covers.iter().enumerate() {
                self.outer_ands(&mut best, goals[side], covers, side == 1, allowance);
            }
            self.outer_xors(&mut best, goal, allowance);
            self.outer_multiplexers(&mut best, goal, allowance);
        }
        best.form
    }

    fn ands(&self, best: &mut Best, goal: &Goal, covers: &[Wire], inverted: bool) {
        let covers = &covers[..covers.len().min(COVERS_IN_PAIRS)];
        for (index, &a) in covers.iter().enumerate() {
            for &b in &covers[..index] {
                if self.tables.meets(goal, Gate::And, [a, b]) && self.pays(best, Gate::And, &[a, b])
                {
                    self.offer_gate(best, Gate::And, &[self.wire(a), self.wire(b)], inverted);
                }
            }
        }
    }

    fn xors(&self, best: &mut Best, goal: &Goal) {
        if self.costs.gate(Gate::Xor) >= best.limit {
            return;
        }
        self.tables.for_likely_xors(goal, &self.wires, |a, b| {
            for a in [a, !a] {
                if self.pays(best, Gate::Xor, &[a, b]) && self.tables.meets(goal, Gate::Xor, [a, b])
                {
                    self.offer_gate(best, Gate::Xor, &[self.wire(a), self.wire(b)], false);
                }
            }
        });
    }

    fn nearest_wires(&self) -> &[Wire] {
        &self.wires[..self.wires.len().min(WIRES_IN_TRIPLES)]
    }

    /// The wire that meets a goal and keeps least alive.
    fn matching_wire(&self, goal: &Goal) -> Option<Wire> {
        let matches = self.tables.matches(goal, &self.wires);
        matches.min_by_key(|&wire| self.kept_cost(self.keeps(wire)))
    }

    fn multiplexers(&self, best: &mut Best, goal: &Goal) {
        for &select in self.nearest_wires() {
            let arm = |select| self.matching_wire(&self.tables.given(goal, select));
            if self.pays(best, Gate::Mux, &[select])
                && let Some(one) = arm(select)
                && let Some(zero) = arm(!select)
            {
                self.offer_gate(
                    best,
                    Gate::Mux,
                    &[select, one, zero].map(|a| self.wire(a)),
                    false,
                );
            }
        }
    }

    fn majorities(&self, best: &mut Best, goal: &Goal) {
        let wires = self.nearest_wires();
        for (index, &a) in wires.iter().enumerate() {
            if !self.pays(best, Gate::Majority, &[a]) {
                continue;
            }
            for &b in &wires[..index] {
                for pair @ [a, b] in [[a, b], [a, !b], [!a, b], [!a, !b]] {
                    if let Some(rest) = self.tables.where_split(goal, pair)
                        && self.pays(best, Gate::Majority, &pair)
                        && let Some(c) = self.matching_wire(&rest)
                    {
                        self.offer_gate(
                            best,
                            Gate::Majority,
                            &[a, b, c].map(|a| self.wire(a)),
                            false,
                        );
                    }
                }
            }
        }
    }

    /// What is left to spend on further gates under a gate that reads `wire`, if that buys any.
    fn change(&self, best: &Best, gate: Gate, wire: Wire) -> Option<u32> {
        let cheapest = self.costs.gate(Gate::Xor).min(self.costs.gate(Gate::And));
        let change = best.limit.checked_sub(self.costs.gate(gate))?;
        (change > cheapest + self.kept_cost(self.keeps(wire))).then_some(change)
    }

    fn outer_ands(
        &self,
        best: &mut Best,
        goal: &Goal,
        covers: &[Wire],
        inverted: bool,
        allowance: Allowance,
    ) {
        let inner = Allowance {
            depth: allowance.depth - 1,
            outer_xor: false,
            triples: false,
        };
        for &cover in covers.iter().take(COVERS_AS_FIRST) {
            if let Some(limit) = self.change(best, Gate::And, cover)
                && let Some(rest) = self.cheapest(&self.tables.given(goal, cover), inner, limit)
            {
                self.offer_gate(best, Gate::And, &[self.wire(cover), rest], inverted);
            }
        }
    }

    fn outer_xors(&self, best: &mut Best, goal: &Goal, allowance: Allowance) {
        let inner = Allowance {
            depth: allowance.depth - 1,
            outer_xor: false,
            triples: false,
        };
        for &wire in self.wires.iter().filter(|_| allowance.outer_xor) {
            if let Some(limit) = self.change(best, Gate::Xor, wire)
                && let Some(rest) = self.cheapest(&self.tables.xored(goal, wire), inner, limit)
            {
                self.offer_gate(best, Gate::Xor, &[self.wire(wire), rest], false);
            }
        }
    }

    /// Shannon's expansion by a leaf, with one gate for each arm.
    fn outer_multiplexers(&self, best: &mut Best, goal: &Goal, allowance: Allowance) {
        let inner = Allowance {
            depth: 1,
            outer_xor: false,
            triples: true,
        };
        let is_leaf = |wire: &&Wire| matches!(self.window.members[wire.cell()].role, Role::Leaf(_));
        let selects: SmallVec<[Wire; 16]> = self.wires.iter().filter(is_leaf).copied().collect();
        for select in selects.into_iter().filter(|_| allowance.triples) {
            let arm = |select, limit| self.cheapest(&self.tables.given(goal, select), inner, limit);
            if let Some(limit) = self.change(best, Gate::Mux, select)
                && let Some(one) = arm(select, limit)
                && let Some(zero) = arm(!select, limit - one.gates)
            {
                self.offer_gate(best, Gate::Mux, &[self.wire(select), one, zero], false);
            }
        }
    }
}
