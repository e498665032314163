//! The noise in each step of a circuit, in the units of the cost model.

use libm::log2;
use transom_costmodel::bfv::{Parameters, add_coherent, add_independent};

use super::{Circuit, Op};

const NONE: f64 = f64::NEG_INFINITY;

/// Whether each step's noise comes only from dot products that reach no other reader. Their
/// plaintexts make it independent of any other noise.
pub(super) fn independence(circuit: &Circuit) -> Vec<bool> {
    let mut readers = vec![0usize; circuit.steps.len()];
    for operand in circuit.steps.iter().flat_map(|step| step.op.operands()) {
        readers[operand] += 1;
    }
    circuit.fold(|step, earlier: &[bool]| {
        readers[earlier.len()] == 1
            && match step.op {
                Op::Dot(_) => true,
                Op::Input(_) | Op::Multiply(..) => false,
                ref op => op.operands().into_iter().all(|operand| earlier[operand]),
            }
    })
}

/// What an operation makes of its operands' noise.
///
/// Terms of a sum and factors of a product may share a source, so they add coherently. The terms
/// of a dot product are each multiplied by another plaintext, and so are independent.
pub(super) fn amplified(
    op: &Op,
    parameters: &Parameters,
    is_independent: &[bool],
    noise: impl Fn(usize) -> f64,
) -> f64 {
    match op {
        Op::Input(_) => NONE,
        Op::Sum { terms, .. } => {
            let noises = |independent: bool| {
                let terms = terms
                    .iter()
                    .filter(move |term| is_independent[term.1] == independent);
                terms.map(|&(c, operand)| noise(operand) + log2(c.unsigned_abs() as f64))
            };
            noises(true).fold(noises(false).fold(NONE, add_coherent), add_independent)
        }
        Op::Multiply(a, b) => add_coherent(noise(*a), noise(*b)) + parameters.product_gain(),
        Op::Dot(terms) => {
            let largest = terms.iter().map(|term| noise(term.1)).fold(NONE, f64::max);
            largest + log2(terms.len() as f64) / 2.0 + parameters.plaintext_gain()
        }
        Op::Relinearize(operand)
        | Op::Rotate { operand, .. }
        | Op::Switch(operand)
        | Op::Spread(operand) => noise(*operand),
    }
}

/// The noise that an operation adds by itself, when its result has this many parts and limbs.
pub(super) fn added(op: &Op, parameters: &Parameters, parts: usize, limbs: usize) -> f64 {
    match op {
        Op::Input(_) | Op::Spread(_) | Op::Dot(_) => NONE,
        Op::Sum { .. } => parameters.rounding_noise(1, limbs),
        Op::Multiply(..) | Op::Switch(_) => parameters.rounding_noise(parts, limbs),
        Op::Relinearize(_) | Op::Rotate { .. } => parameters.key_switch_noise(limbs),
    }
}

/// The noise of each output.
pub(super) fn of_outputs(
    circuit: &Circuit,
    parameters: &Parameters,
    input: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let (parts, is_independent) = (circuit.parts(), independence(circuit));
    let noises = circuit.fold(|step, noises: &[f64]| match step.op {
        Op::Input(index) => input(index),
        ref op => add_independent(
            amplified(op, parameters, &is_independent, |operand| noises[operand]),
            added(op, parameters, parts[noises.len()], step.limbs),
        ),
    });
    circuit
        .outputs
        .iter()
        .map(|&output| noises[output])
        .collect()
}

pub(super) fn worst(noises: &[f64]) -> f64 {
    noises.iter().copied().fold(NONE, f64::max)
}
