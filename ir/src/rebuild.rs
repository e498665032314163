//! Copies a graph node by node, which is how every pass makes its result.

use crate::{Graph, ListId, Node, NodeId, Register};

/// A graph under construction, and what each node of its source has become.
pub struct Rebuild<'a> {
    source: &'a Graph,
    pub target: Graph,
    nodes: Vec<NodeId>,
    lists: Vec<Option<ListId>>,
}

impl<'a> Rebuild<'a> {
    pub fn new(source: &'a Graph) -> Self {
        Self {
            source,
            target: source.empty_like(),
            nodes: vec![NodeId(u32::MAX); source.len()],
            lists: vec![None; source.list_count()],
        }
    }

    /// What a source node has become. It must have been set.
    pub fn get(&self, id: NodeId) -> NodeId {
        self.nodes[id.index()]
    }

    pub fn set(&mut self, id: NodeId, image: NodeId) {
        self.nodes[id.index()] = image;
    }

    /// A source node with its operands and list in terms of the target.
    pub fn translate(&mut self, id: NodeId) -> Node {
        let mut node = self.source[id].clone();
        for operand in node.operands_mut() {
            *operand = self.get(*operand);
        }
        if let Node::Gather { list, .. } | Node::Row { list, .. } = &mut node {
            *list = *self.lists[list.index()].get_or_insert_with(|| {
                let entries = self.source[*list].iter().map(|e| self.nodes[e.index()]);
                self.target.push_list(entries.collect())
            });
        }
        node
    }

    /// Carries a source node over unchanged.
    pub fn copy(&mut self, id: NodeId) {
        let node = self.translate(id);
        let image = self.target.push(node, self.source.origin(id));
        self.set(id, image);
    }

    /// Carries the outputs and registers over.
    pub fn finish(mut self) -> Graph {
        self.target.outputs = self.source.outputs.iter().map(|&id| self.get(id)).collect();
        let registers = self.source.registers.iter().map(|register| Register {
            initial: self.get(register.initial),
            next: self.get(register.next),
        });
        self.target.registers = registers.collect();
        self.target
    }
}
