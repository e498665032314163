//! What the three readers share: gates on numbered wires, in any order, become a program.

use std::sync::Arc;

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::NetlistError;
use crate::{
    Element, Graph, Node, NodeId, Operands, OriginId, Owner, Phase, Port, Program, PublicProgram,
    Signature, Slot, Sort, Visibility,
};

pub(super) type Wire = u32;

#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub wire: Wire,
    pub inverted: bool,
}

impl From<Wire> for Literal {
    fn from(wire: Wire) -> Self {
        let inverted = false;
        Self { wire, inverted }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operator {
    And,
    Or,
    Xor,
}

pub(super) struct Gate {
    pub line: u32,
    pub operator: Operator,
    pub operands: SmallVec<[Literal; 2]>,
    pub output: Literal,
}

/// One bit of a port.
pub(super) struct Pin {
    pub line: u32,
    pub name: String,
    pub literal: Literal,
}

#[derive(Default)]
pub(super) struct Netlist {
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    pub gates: Vec<Gate>,
    /// For messages, in a format whose wires have names.
    pub wire_names: Vec<String>,
}

impl Netlist {
    pub fn into_program(self, name: &str) -> Result<Program, NetlistError> {
        if self.outputs.is_empty() {
            return Err(NetlistError::new("the netlist has no outputs"));
        }
        let mut builder = Builder::default();
        let order = self.gate_order()?;
        for (index, pin) in (0..).zip(&self.inputs) {
            let phase = Phase::Step;
            let input = builder.push(Node::Input(Sort::Bit, Slot { phase, index }));
            builder.wires.insert(pin.literal.wire, input);
        }
        for index in order {
            builder.gate(&self.gates[index]);
        }
        let outputs = self.outputs.iter().map(|pin| builder.read(pin.literal));
        builder.graph.outputs = outputs.collect();
        let mut inputs = ports(&self.inputs)?;
        for (party, port) in (0..).zip(&mut inputs) {
            port.visibility = Visibility::Secret(Owner::Party(party));
        }
        Ok(Program {
            signature: Signature {
                name: name.into(),
                inputs,
                outputs: ports(&self.outputs)?,
                cipher: None,
            },
            public: Arc::new(PublicProgram::passthrough(0, 0)),
            graph: builder.graph,
        })
    }

    fn blame(&self, line: u32, wire: Wire, problem: &str) -> NetlistError {
        let message = match self.wire_names.get(wire as usize) {
            Some(name) => format!("wire `{name}` {problem}"),
            None => format!("wire {wire} {problem}"),
        };
        NetlistError::at(line, message)
    }

    /// The gate that drives each wire; `None` for an input.
    fn drivers(&self) -> Result<FxHashMap<Wire, Option<u32>>, NetlistError> {
        let inputs = self.inputs.iter().map(|pin| (pin.line, pin.literal, None));
        let gates = (0..).zip(&self.gates);
        let mut drivers = FxHashMap::default();
        for (line, literal, driver) in inputs.chain(gates.map(|(i, g)| (g.line, g.output, Some(i))))
        {
            if drivers.insert(literal.wire, driver).is_some() {
                return Err(self.blame(line, literal.wire, "is driven twice"));
            }
        }
        Ok(drivers)
    }

    /// The file's order if each gate follows its operands, and a topological order otherwise.
    fn gate_order(&self) -> Result<Vec<usize>, NetlistError> {
        let drivers = self.drivers()?;
        let driver = |line, literal: Literal| {
            let undriven = || self.blame(line, literal.wire, "is read, but nothing drives it");
            drivers.get(&literal.wire).copied().ok_or_else(undriven)
        };
        let mut edges = Vec::new();
        for (reader, gate) in (0u32..).zip(&self.gates) {
            for &operand in &gate.operands {
                edges.extend(driver(gate.line, operand)?.map(|source| (source, reader)));
            }
        }
        for pin in &self.outputs {
            driver(pin.line, pin.literal)?;
        }
        if edges.iter().all(|(source, reader)| source < reader) {
            return Ok((0..self.gates.len()).collect());
        }
        let mut dependencies = DiGraph::<(), ()>::with_capacity(self.gates.len(), edges.len());
        for _ in &self.gates {
            dependencies.add_node(());
        }
        dependencies.extend_with_edges(edges);
        let order = toposort(&dependencies, None).map_err(|cycle| {
            let gate = &self.gates[cycle.node_id().index()];
            self.blame(gate.line, gate.output.wire, "is part of a cycle")
        })?;
        Ok(order.into_iter().map(|gate| gate.index()).collect())
    }
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    wires: FxHashMap<Wire, NodeId>,
    inverses: FxHashMap<NodeId, NodeId>,
}

impl Builder {
    fn push(&mut self, node: Node) -> NodeId {
        self.graph.push(node, OriginId::UNKNOWN)
    }

    fn invert_if(&mut self, inverted: bool, id: NodeId) -> NodeId {
        if !inverted {
            return id;
        }
        let push = || self.graph.push(Node::Not(id), OriginId::UNKNOWN);
        *self.inverses.entry(id).or_insert_with(push)
    }

    fn read(&mut self, literal: Literal) -> NodeId {
        self.invert_if(literal.inverted, self.wires[&literal.wire])
    }

    fn gate(&mut self, gate: &Gate) {
        let operands: Operands = gate.operands.iter().map(|&a| self.read(a)).collect();
        let id = match (gate.operator, operands.len()) {
            (Operator::And, 0) => self.push(Node::Constant(Sort::Bit, 1)),
            (_, 0) => self.push(Node::Constant(Sort::Bit, 0)),
            (_, 1) => operands[0],
            (Operator::And, _) => self.push(Node::And(operands)),
            (Operator::Or, _) => self.push(Node::Or(operands)),
            (Operator::Xor, _) => self.push(Node::Xor(operands)),
        };
        let id = self.invert_if(gate.output.inverted, id);
        self.wires.insert(gate.output.wire, id);
    }
}

/// Joins each run `a[0]`, `a[1]`, … into a word, unless another port is called `a`.
fn ports(pins: &[Pin]) -> Result<Vec<Port>, NetlistError> {
    let mut names = FxHashSet::default();
    if let Some(pin) = pins.iter().find(|pin| !names.insert(pin.name.as_str())) {
        let message = format!("two ports are called `{}`", pin.name);
        return Err(NetlistError::at(pin.line, message));
    }
    let mut ports = Vec::new();
    let mut rest = pins;
    while let Some(first) = rest.first() {
        let stem = first.name.strip_suffix("[0]");
        let (name, element) = match stem.filter(|stem| !stem.is_empty() && !names.contains(stem)) {
            Some(stem) => {
                let bits = rest.iter().enumerate();
                let width = bits.take_while(|(i, pin)| pin.name == format!("{stem}[{i}]"));
                (stem, Element::Word(width.count() as u32))
            }
            None => (first.name.as_str(), Element::Bit),
        };
        rest = &rest[element.scalars()..];
        ports.push(Port {
            name: name.into(),
            element,
            length: None,
            visibility: Visibility::Secret(Owner::Party(0)),
            phase: Phase::Step,
        });
    }
    Ok(ports)
}
