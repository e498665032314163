//! The noise in each step of a circuit, in the units of the cost model.

use libm::log2;
use transom_costmodel::bfv::{Parameters, add_coherent, add_independent};

use super::{Circuit, Op};

const NONE: f64 = f64::NEG_INFINITY;

/// What an operation makes of its operands' noise.
///
/// Terms of a sum and factors of a product may share a source, so they add coherently. The terms
/// of a dot product are each multiplied by another plaintext, and so are independent.
pub(super) fn amplified(op: &Op, parameters: &Parameters, noise: impl Fn(usize) -> f64) -> f64 {
    match op {
        Op::Input(_) => NONE,
        Op::Sum { terms, .. } => terms
            .iter()
            .map(|&(c, operand)| noise(operand) + log2(c.unsigned_abs() as f64))
            .fold(NONE, add_coherent),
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
    let parts = circuit.parts();
    let noises = circuit.fold(|step, noises: &[f64]| match step.op {
        Op::Input(index) => input(index),
        ref op => add_independent(
            amplified(op, parameters, |operand| noises[operand]),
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
