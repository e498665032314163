//! Equality saturation, on the cone of one gate at a time.
//!
//! A cone has few leaves, so each class knows its truth table as one word, and classes with
//! equal tables merge. Saturation stops on counts, never on time. Ciphers repeat themselves, so the
//! answer for each shape of cone is remembered.

mod extract;
mod rules;

use std::time::Duration;

use egg::{EGraph, Id, Rewrite, Runner, SimpleScheduler};
use rustc_hash::FxHashMap;

use super::window::Role;
use super::{Order, Term, sweep};
use crate::cost::GateCosts;
use crate::network::{Gate, Network, Wire};
use rules::{Logic, TruthTables};

const LEAVES: usize = 5;
/// Resubstitution finds all there is in a cone with fewer gates of its own.
const FEWEST_OWN_GATES: u32 = 3;
const ITERATIONS: usize = 4;
const NODES: usize = 200;

/// A cone's members, each with whether only the root needs it.
type Shape = Vec<(Role, bool)>;

pub(crate) struct Saturator {
    costs: GateCosts,
    rules: Vec<Rewrite<Logic, TruthTables>>,
    /// The cheapest term found for each shape, and its cost.
    known: FxHashMap<Shape, (Term, u32)>,
    most_shapes: usize,
}

impl Saturator {
    /// Cones of further shapes are left alone once `most_shapes` have been saturated.
    pub fn new(costs: GateCosts, most_shapes: usize) -> Self {
        Self {
            costs,
            rules: rules::rules(),
            known: FxHashMap::default(),
            most_shapes,
        }
    }

    pub fn rewrite(&mut self, network: &Network) -> Network {
        sweep(
            network,
            self.costs,
            Order::InputsFirst,
            |editor, window, root| {
                window.cut(editor, root, LEAVES);
                let members = &window.members;
                if members[window.root].keeps.count_ones() < FEWEST_OWN_GATES {
                    return None;
                }
                let own = members.iter().filter(|member| member.keeps != 0);
                let freed = own.map(|member| editor.cost(member.cell)).sum();
                let shape = members.iter().map(|m| (m.role.clone(), m.keeps != 0));
                let (term, cost) = self.cheapest(shape.collect())?;
                (cost < freed).then_some(term)
            },
        )
    }

    fn cheapest(&mut self, shape: Shape) -> Option<(Term, u32)> {
        if let Some(known) = self.known.get(&shape) {
            return Some(known.clone());
        } else if self.known.len() >= self.most_shapes {
            return None;
        }
        let (egraph, classes) = seed(&shape);
        let runner: Runner<_, _> = Runner::new(TruthTables::default())
            .with_egraph(egraph)
            .with_scheduler(SimpleScheduler)
            .with_iter_limit(ITERATIONS)
            .with_node_limit(NODES)
            .with_time_limit(Duration::MAX)
            .run(&self.rules);
        let members = classes.iter().zip(&shape).enumerate();
        let free = members.filter(|(_, (_, (_, is_own)))| !is_own);
        let free = free.map(|(index, (&class, _))| (class, Wire::of(index)));
        let found = extract::cheapest(&runner.egraph, *classes.last()?, free, self.costs)?;
        self.known.insert(shape, found.clone());
        Some(found)
    }
}

/// The e-graph of a cone, and the class of each member.
fn seed(shape: &Shape) -> (EGraph<Logic, TruthTables>, Vec<Id>) {
    let mut egraph = EGraph::default();
    let mut classes: Vec<Id> = Vec::new();
    for (role, _) in shape {
        let node = match role {
            Role::Zero => Logic::Zero,
            Role::Leaf(leaf) => Logic::Leaf(*leaf),
            Role::Gate(gate, operands) => {
                let mut class = |index: usize| match operands[index] {
                    wire if wire.is_inverted() => egraph.add(Logic::Not(classes[wire.cell()])),
                    wire => classes[wire.cell()],
                };
                match gate {
                    Gate::And => Logic::And([class(0), class(1)]),
                    Gate::Xor => Logic::Xor([class(0), class(1)]),
                    Gate::Mux => Logic::Mux([class(0), class(1), class(2)]),
                    Gate::Majority => Logic::Majority([class(0), class(1), class(2)]),
                }
            }
        };
        classes.push(egraph.add(node));
    }
    egraph.rebuild();
    (egraph, classes)
}
