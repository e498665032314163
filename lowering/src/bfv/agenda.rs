//! Which step runs next. The runtime and the estimate follow the same rule: the earliest that is ready.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::Circuit;

/// One step in one of several runs of a circuit.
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
    counts: Vec<Vec<Counts>>,
    ready: BinaryHeap<Reverse<Task>>,
}

impl<'a> Agenda<'a> {
    pub fn new(circuit: &'a Circuit, runs: usize) -> Self {
        let mut readers = vec![SmallVec::new(); circuit.steps.len()];
        let mut counts: Vec<Counts> = Vec::new();
        let mut ready = BinaryHeap::new();
        for (step, operands) in circuit
            .steps
            .iter()
            .map(|step| step.op.operands())
            .enumerate()
        {
            for &operand in &operands {
                readers[operand].push(step);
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

    /// Returns the steps of the task's run whose values nothing needs any more.
    pub fn finish(&mut self, Task { run, step }: Task) -> SmallVec<[usize; 4]> {
        let counts = &mut self.counts[run];
        for &reader in &self.readers[step] {
            counts[reader].missing_operands -= 1;
            if counts[reader].missing_operands == 0 {
                self.ready.push(Reverse(Task { run, step: reader }));
            }
        }
        let mut spent = self.circuit.steps[step].op.operands();
        spent.retain(|&mut operand| {
            counts[operand].unfinished_readers -= 1;
            counts[operand].unfinished_readers == 0
        });
        if counts[step].unfinished_readers == 0 {
            spent.push(step);
        }
        spent
    }
}
