//! The noise in each step of a circuit, in the units of the cost model.

use libm::log2;
use transom_costmodel::bfv::{Parameters, add_coherent, add_independent};

use super::{Circuit, Op};

const NONE: f64 = f64::NEG_INFINITY;

/// How noise passes through one circuit.
pub(super) struct Model<'a> {
    parameters: &'a Parameters,
    is_independent: Vec<bool>,
    /// Whether every plaintext has one value in all its slots.
    has_constants: bool,
}

/// Whether each step's noise comes only from dot products that reach no other reader. Their
/// plaintexts make it independent of any other noise.
fn independence(circuit: &Circuit) -> Vec<bool> {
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

impl<'a> Model<'a> {
    pub fn new(circuit: &Circuit, parameters: &'a Parameters, has_constants: bool) -> Self {
        Self {
            parameters,
            is_independent: independence(circuit),
            has_constants,
        }
    }

    /// What an operation makes of its operands' noise.
    ///
    /// Terms of a sum and factors of a product may share a source, so they add coherently. The terms
    /// of a dot product are each multiplied by another plaintext, and so are independent.
    pub fn amplified(&self, op: &Op, noise: impl Fn(usize) -> f64) -> f64 {
        let Self {
            parameters,
            is_independent,
            has_constants,
        } = self;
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
                largest
                    + match has_constants {
                        true => parameters.constant_dot_gain(terms.len()),
                        false => parameters.dot_gain(terms.len()),
                    }
            }
            Op::Relinearize(operand)
            | Op::Rotate { operand, .. }
            | Op::Switch(operand)
            | Op::Spread(operand) => noise(*operand),
        }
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
    has_constants: bool,
    input: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let (parts, model) = (
        circuit.parts(),
        Model::new(circuit, parameters, has_constants),
    );
    let noises = circuit.fold(|step, noises: &[f64]| match step.op {
        Op::Input(index) => input(index),
        ref op => add_independent(
            model.amplified(op, |operand| noises[operand]),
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
