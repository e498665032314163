//! Registers seen as delay lines.
//!
//! A register that only takes over another's value continues that register's line. If nothing reads
//! a line less than `k` steps behind its source, then `k` steps can be evaluated side by side.

use super::Run;
use crate::{Node, NodeId};

struct Line {
    source: NodeId,
    length: usize,
    /// The last `length` values of the source, oldest first, then room for 64 more.
    bits: Vec<u64>,
}

impl Line {
    fn read(&self, offset: usize) -> u64 {
        let word = |index: usize| u128::from(self.bits.get(index).copied().unwrap_or(0));
        ((word(offset / 64) | word(offset / 64 + 1) << 64) >> (offset % 64)) as u64
    }

    fn push(&mut self, values: u64, count: usize) {
        let fresh = u128::from(values & u64::MAX >> (64 - count)) << (self.length % 64);
        self.bits[self.length / 64] |= fresh as u64;
        self.bits[self.length / 64 + 1] |= (fresh >> 64) as u64;
        for word in 0..self.bits.len() {
            self.bits[word] = self.read(64 * word + count);
        }
    }
}

struct Tap {
    node: NodeId,
    line: usize,
    delay: usize,
}

pub(super) struct DelayLines {
    lines: Vec<Line>,
    taps: Vec<Tap>,
}

impl DelayLines {
    /// `values` holds the set-up's nodes.
    pub(super) fn new(run: &Run<'_>, values: &[u64]) -> Self {
        let graph = run.graph;
        let mut read = vec![false; graph.len()];
        let mut places = vec![(0, 0); graph.registers.len()];
        let mut lines = Vec::new();
        for chain in chains(run) {
            let mut bits = vec![0; chain.len() / 64 + 2];
            for (position, &register) in chain.iter().rev().enumerate() {
                let initial = values[graph.registers[register].initial.index()] & 1;
                bits[position / 64] |= initial << (position % 64);
                places[register] = (lines.len(), chain.len() - position);
            }
            let (source, length) = (graph.registers[chain[0]].next, chain.len());
            read[source.index()] = true;
            lines.push(Line {
                source,
                length,
                bits,
            });
        }
        let lists = (0..graph.list_count()).flat_map(|list| &graph[crate::ListId(list as u32)]);
        let operands = graph.iter().flat_map(|(_, node)| node.operands());
        for id in operands.chain(lists).chain(&graph.outputs) {
            read[id.index()] = true;
        }
        let taps = run.states().filter(|(node, _)| read[node.index()]);
        let taps = taps.map(|(node, register)| {
            let (line, delay) = places[register];
            Tap { node, line, delay }
        });
        let taps = taps.collect();
        Self { lines, taps }
    }

    /// How many steps are independent of each other, up to 64.
    pub(super) fn lanes(&self) -> usize {
        self.taps.iter().map(|tap| tap.delay).fold(64, usize::min)
    }

    pub(super) fn read(&self, values: &mut [u64]) {
        for tap in &self.taps {
            let line = &self.lines[tap.line];
            values[tap.node.index()] = line.read(line.length - tap.delay);
        }
    }

    pub(super) fn push(&mut self, values: &[u64], lanes: usize) {
        for line in &mut self.lines {
            line.push(values[line.source.index()], lanes);
        }
    }
}

/// Splits the registers into runs in which each takes over the value of the one before.
fn chains(run: &Run<'_>) -> Vec<Vec<usize>> {
    let registers = &run.graph.registers;
    let mut successors = vec![None; registers.len()];
    let mut heads = Vec::new();
    for (index, register) in registers.iter().enumerate() {
        match run.graph[register.next] {
            Node::State(_, from) if successors[from as usize].is_none() => {
                successors[from as usize] = Some(index);
            }
            _ => heads.push(index),
        }
    }
    // Whatever no head reaches lies on a ring, which may be cut anywhere.
    let mut taken = vec![false; registers.len()];
    (heads.into_iter().chain(0..registers.len()))
        .map(|head| {
            std::iter::successors(Some(head), |&register| successors[register])
                .take_while(|&register| !std::mem::replace(&mut taken[register], true))
                .collect::<Vec<_>>()
        })
        .filter(|chain| !chain.is_empty())
        .collect()
}
