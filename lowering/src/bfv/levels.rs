//! Gives every step the fewest limbs that will do.
//!
//! Walking back from the results, each step learns how much noise it may have. It gets as few
//! limbs as keep what it adds by itself a `slack` of bits below that, and no fewer than its
//! readers. This is a guess: the forward noise bound decides whether it is kept.

use rustc_hash::FxHashMap;
use transom_costmodel::Stage;
use transom_costmodel::bfv::Parameters;

use super::{Circuit, Circuits, Op, noise};

/// What the readers of a ciphertext need of it.
#[derive(Clone, Copy, Debug)]
struct Demand {
    noise: f64,
    limbs: usize,
}

impl Demand {
    const NONE: Self = Self {
        noise: f64::INFINITY,
        limbs: 1,
    };

    fn and(self, other: Self) -> Self {
        Self {
            noise: self.noise.min(other.noise),
            limbs: self.limbs.max(other.limbs),
        }
    }
}

pub(super) struct Leveller {
    /// With the longest chain that may be used.
    pub parameters: Parameters,
    pub public_key: bool,
    pub log2_failure: f64,
    pub slack: f64,
}

impl Leveller {
    /// The drafts with limbs, switches and spreads, and the chain that they need.
    pub fn level(&self, drafts: &Circuits) -> (Circuits, Parameters) {
        let parameters = &self.parameters;
        let allowed = parameters.noise_limit() - parameters.tail(self.log2_failure) - 0.5;
        let download = self.fewest(|limbs| parameters.rounding_noise(2, limbs) + 2.0 <= allowed);
        let result = Demand {
            noise: allowed,
            limbs: download,
        };
        let mut wanted = Vec::new();
        let mut stages = Vec::new();
        for (stage, draft) in drafts.iter().rev() {
            // The stream's outputs each feed any input of the workload, the set-up's only one.
            let outputs = if stages.is_empty() {
                vec![result; draft.outputs.len()]
            } else if stage == Stage::Stream {
                vec![wanted.iter().copied().fold(result, Demand::and); draft.outputs.len()]
            } else {
                wanted.resize(draft.outputs.len(), Demand::NONE);
                wanted
            };
            let limbs;
            (limbs, wanted) = self.assign(draft, &outputs);
            stages.push((limbs, outputs));
        }
        let upload = wanted.into_iter().fold(result, Demand::and);
        let fresh = |limbs| parameters.fresh_noise(self.public_key, limbs) + 1.0 <= upload.noise;
        let needed = stages.iter().flat_map(|(limbs, _)| limbs).copied().max();
        let top = self
            .fewest(fresh)
            .max(upload.limbs)
            .max(needed.unwrap_or(1));
        let mut provided = vec![top];
        let circuits = drafts.map(|draft| {
            let (limbs, outputs) = stages.pop().unwrap_or_default();
            let outputs: Vec<_> = outputs.iter().map(|demand| demand.limbs).collect();
            let input = |index: usize| *provided.get(index).or(provided.first()).unwrap_or(&top);
            let circuit = materialize(draft, &limbs, input, &outputs);
            provided = outputs;
            circuit
        });
        (
            circuits,
            Parameters {
                limbs: top,
                ..*parameters
            },
        )
    }

    fn fewest(&self, suffices: impl Fn(usize) -> bool) -> usize {
        let most = self.parameters.limbs;
        (1..most).find(|&limbs| suffices(limbs)).unwrap_or(most)
    }

    /// The limbs of each step, and the demand on each input.
    fn assign(&self, draft: &Circuit, outputs: &[Demand]) -> (Vec<usize>, Vec<Demand>) {
        let parameters = &self.parameters;
        let (parts, model) = (draft.parts(), noise::Model::new(draft, parameters, false));
        let mut demands = vec![Demand::NONE; draft.steps.len()];
        let mut inputs = vec![Demand::NONE; draft.input_count()];
        for (&output, &demand) in draft.outputs.iter().zip(outputs) {
            demands[output] = demands[output].and(demand);
        }
        for (index, step) in draft.steps.iter().enumerate().rev() {
            let Demand {
                noise: allowed,
                limbs: least,
            } = demands[index];
            if let Op::Input(input) = step.op {
                inputs[input] = inputs[input].and(demands[index]);
                continue;
            }
            let operands = step.op.operands();
            let incoming = allowed - model.amplified(&step.op, |_| 0.0);
            let operand_parts = operands.iter().map(|&a| parts[a]).max().unwrap_or(2);
            let switches_keys = step.op.tally().key_switches > 0;
            let limbs = self.fewest(|limbs| {
                limbs >= least
                    && (limbs > 1 || !switches_keys)
                    && noise::added(&step.op, parameters, parts[index], limbs) + self.slack
                        <= allowed
                    && parameters.rounding_noise(operand_parts, limbs) + self.slack <= incoming
            });
            demands[index].limbs = limbs;
            for operand in operands {
                demands[operand] = demands[operand].and(Demand {
                    noise: incoming,
                    limbs,
                });
            }
        }
        (demands.iter().map(|demand| demand.limbs).collect(), inputs)
    }
}

/// Inserts a switch or a spread before the first step that needs it.
fn materialize(
    draft: &Circuit,
    limbs: &[usize],
    input_limbs: impl Fn(usize) -> usize,
    output_limbs: &[usize],
) -> Circuit {
    let mut circuit = draft.empty_like();
    let mut forms = FxHashMap::default();
    let mut convert = |circuit: &mut Circuit, mut place: usize, limbs: usize, spread: bool| {
        let origin = circuit.steps[place].origin;
        let switch = circuit.steps[place].limbs > limbs;
        for (is_spread, is_needed) in [(false, switch), (true, spread)] {
            if is_needed {
                let op = if is_spread {
                    Op::Spread(place)
                } else {
                    Op::Switch(place)
                };
                let form = forms.entry((place, limbs, is_spread));
                place = *form.or_insert_with(|| circuit.push(op, limbs, origin));
            }
        }
        place
    };
    let mut places = Vec::with_capacity(draft.steps.len());
    for (step, &assigned) in draft.steps.iter().zip(limbs) {
        let limbs = match step.op {
            Op::Input(index) => input_limbs(index),
            _ => assigned,
        };
        let spread = matches!(step.op, Op::Dot(_));
        let op = step
            .op
            .map_operands(|a| convert(&mut circuit, places[a], limbs, spread));
        places.push(circuit.push(op, limbs, step.origin));
    }
    for (&output, &limbs) in draft.outputs.iter().zip(output_limbs) {
        let place = convert(&mut circuit, places[output], limbs, false);
        circuit.outputs.push(place);
    }
    circuit
}
