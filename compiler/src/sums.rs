//! The two shapes of long XORs and ANDs: one cell for a whole sum, or a chain of pairs.

use smallvec::smallvec;
use transom_ir::Phase;

use crate::network::{Cell, Gate, Network, Wire, Wires};

/// A longer XOR is a row of a dense matrix, in which local rewriting would find nothing.
const LONGEST_SPLIT_XOR: usize = 16;

fn is_associative(cell: &Cell) -> bool {
    matches!(cell.gate(), Some(Gate::And | Gate::Xor))
}

/// Makes sums and products canonical. Each takes in the parts that nothing else reads, so that
/// equal terms cancel, and then hands its set-up terms to a cell of the set-up.
pub(crate) fn merge(network: &Network) -> Network {
    let reads = network.reads();
    let mut absorbed = vec![false; network.cells.len()];
    let mut terms = vec![Wires::new(); network.cells.len()];
    for (index, cell) in network.cells.iter().enumerate().rev() {
        if is_associative(cell) && !absorbed[index] {
            terms[index] = network.flattened(index, |part| {
                absorbed[part] = reads[part] == 1;
                absorbed[part]
            });
        }
    }
    network.rebuild(|target, index, images| {
        let cell = &network.cells[index];
        let gate = cell.gate().filter(|_| is_associative(cell))?;
        let terms = terms[index].iter().map(|term| term.through(images));
        let (early, mut late): (Wires, Wires) = terms.partition(|&term| {
            let term = target.cell(term);
            term.secret && term.phase == Phase::Setup && cell.phase == Phase::Step
        });
        late.push(target.gate(gate, early, cell.origin));
        Some(target.gate(gate, late, cell.origin))
    })
}

/// Splits sums and products into pairs: set-up terms first, and public ones last.
pub(crate) fn split(network: &Network) -> Network {
    network.rebuild(|target, index, images| {
        let cell = &network.cells[index];
        let gate = cell.gate().filter(|_| is_associative(cell))?;
        if gate == Gate::Xor && cell.operands.len() > LONGEST_SPLIT_XOR {
            return None;
        }
        let mut terms: Wires = cell.operands.iter().map(|a| a.through(images)).collect();
        terms.sort_by_key(|&term| (!target.cell(term).secret, target.cell(term).phase));
        let pair = |a: Wire, b| target.gate(gate, smallvec![a, b], cell.origin);
        terms.into_iter().reduce(pair)
    })
}
