//! Which step runs next. The runtime and the estimate follow the same rule: the earliest that is ready.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Circuit, Op};

/// So many dot products of the same ciphertexts make one task, which reads those from memory once.
pub const DOTS_TOGETHER: usize = 4;

/// A step, with any that accompany it, in one of several runs of a circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    pub run: usize,
    pub step: usize,
}

#[derive(Clone, Copy)]
struct Counts {
    missing_operands: usize,
    /// Being an output counts as a reader that never finishes.
    unfinished_readers: usize,
}

pub struct Agenda<'a> {
    circuit: &'a Circuit,
    readers: Vec<SmallVec<[usize; 2]>>,
    /// The steps of the task that each step leads, if any.
    members: Vec<SmallVec<[usize; DOTS_TOGETHER]>>,
    counts: Vec<Vec<Counts>>,
    ready: BinaryHeap<Reverse<Task>>,
}

impl<'a> Agenda<'a> {
    pub fn new(circuit: &'a Circuit, runs: usize) -> Self {
        let mut readers = vec![SmallVec::new(); circuit.steps.len()];
        let mut counts: Vec<Counts> = Vec::new();
        let mut ready = BinaryHeap::new();
        let mut members = vec![SmallVec::new(); circuit.steps.len()];
        let mut leaders = FxHashMap::default();
        for (step, op) in circuit.steps.iter().map(|step| &step.op).enumerate() {
            let operands = op.operands();
            let mut leader = step;
            if let Op::Dot(_) = op {
                let latest = leaders.entry(operands.clone()).or_insert(step);
                if members[*latest].len() == DOTS_TOGETHER {
                    *latest = step;
                }
                leader = *latest;
            }
            members[leader].push(step);
            for &operand in &operands {
                readers[operand].extend((leader == step).then_some(step));
                counts[operand].unfinished_readers += 1;
            }
            if operands.is_empty() {
                ready.extend((0..runs).map(|run| Reverse(Task { run, step })));
            }
            counts.push(Counts {
                missing_operands: operands.len(),
                unfinished_readers: 0,
            });
        }
        for &output in &circuit.outputs {
            counts[output].unfinished_readers += 1;
        }
        Self {
            circuit,
            readers,
            members,
            counts: vec![counts; runs],
            ready,
        }
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn start(&mut self) -> Option<Task> {
        self.ready.pop().map(|task| task.0)
    }

    /// They all have the same operands.
    pub fn steps(&self, task: Task) -> SmallVec<[usize; DOTS_TOGETHER]> {
        self.members[task.step].clone()
    }

    /// Returns the steps of the task's run whose values nothing needs any more.
    pub fn finish(&mut self, task: Task) -> SmallVec<[usize; 4]> {
        let (run, mut spent) = (task.run, smallvec![]);
        let counts = &mut self.counts[run];
        for &step in &self.members[task.step] {
            for &reader in &self.readers[step] {
                counts[reader].missing_operands -= 1;
                if counts[reader].missing_operands == 0 {
                    self.ready.push(Reverse(Task { run, step: reader }));
                }
            }
            for operand in self.circuit.steps[step].op.operands() {
                counts[operand].unfinished_readers -= 1;
                if counts[operand].unfinished_readers == 0 {
                    spent.push(operand);
                }
            }
            if counts[step].unfinished_readers == 0 {
                spent.push(step);
            }
        }
        spent
    }
}
