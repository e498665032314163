//! The meaning of a program: evaluation in the clear.

use crate::{Frame, Graph, Mode, Node, NodeId, Phase, Program, PublicError, Slot, field};

/// Scalars for a program's ports. The step's are given step after step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs<'a> {
    pub key: &'a [u64],
    pub nonce: &'a [u64],
    pub counter: u64,
    pub secret: &'a [u64],
    pub public: &'a [u64],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    #[error(transparent)]
    Public(#[from] PublicError),
    #[error("{what} has {found} scalars, but {expected} are needed")]
    Length {
        what: &'static str,
        expected: usize,
        found: usize,
    },
}

impl Program {
    /// The outputs of `steps` steps, one step after another.
    pub fn evaluate(&self, inputs: &Inputs<'_>, steps: usize) -> Result<Vec<u64>, EvalError> {
        let secret_width = self.signature.secret_scalars(Phase::Step);
        let public_width = self.signature.public_scalars(Phase::Step);
        for (what, given, expected) in [
            (
                "the key",
                inputs.key,
                self.signature.secret_scalars(Phase::Setup),
            ),
            (
                "the nonce",
                inputs.nonce,
                self.signature.public_scalars(Phase::Setup),
            ),
            ("the secret input", inputs.secret, secret_width * steps),
            ("the public input", inputs.public, public_width * steps),
        ] {
            if given.len() != expected {
                return Err(EvalError::Length {
                    what,
                    expected,
                    found: given.len(),
                });
            }
        }
        let graph = &self.graph;
        let mut public = self.public.start(inputs.nonce, inputs.counter)?;
        let mut values = vec![0; graph.len()];
        let (setup_nodes, step_nodes): (Vec<_>, Vec<_>) = graph
            .iter()
            .map(|(id, _)| id)
            .partition(|&id| graph.phase(id) == Phase::Setup);
        let scope = Scope {
            secret: inputs.key,
            frames: [public.setup(); 2],
            state: &[],
        };
        scope.evaluate(graph, &setup_nodes, &mut values);
        let mut state: Vec<_> = graph
            .registers
            .iter()
            .map(|r| values[r.initial.index()])
            .collect();
        let mut outputs = Vec::with_capacity(steps * graph.outputs.len());
        for step in 0..steps {
            let frame = public.step(&inputs.public[step * public_width..][..public_width])?;
            let secret = &inputs.secret[step * secret_width..][..secret_width];
            let scope = Scope {
                secret,
                frames: [public.setup(), &frame],
                state: &state,
            };
            scope.evaluate(graph, &step_nodes, &mut values);
            outputs.extend(graph.outputs.iter().map(|id| values[id.index()]));
            for (value, register) in state.iter_mut().zip(&graph.registers) {
                *value = values[register.next.index()];
            }
        }
        Ok(outputs)
    }

    /// A client's symmetric encryption. A block mode pads the plaintext with zeros to whole blocks.
    pub fn encrypt(
        &self,
        key: &[u64],
        nonce: &[u64],
        counter: u64,
        plaintext: &[u64],
    ) -> Result<Vec<u64>, EvalError> {
        let steps = self.signature.steps_for(plaintext.len() as u64) as usize;
        let inputs = Inputs {
            key,
            nonce,
            counter,
            ..Inputs::default()
        };
        if let Some(Mode::Block { encrypt }) = self.signature.cipher.as_ref().map(|c| &c.mode) {
            let mut padded = plaintext.to_vec();
            padded.resize(steps * self.signature.output_scalars(), 0);
            return encrypt.evaluate(
                &Inputs {
                    secret: &padded,
                    ..inputs
                },
                steps,
            );
        }
        let modulus = self
            .signature
            .outputs
            .first()
            .map_or(2, |port| port.element.modulus());
        let keystream = self.evaluate(&inputs, steps)?;
        Ok(plaintext
            .iter()
            .zip(keystream)
            .map(|(&p, k)| field::add(p, k, modulus))
            .collect())
    }
}

struct Scope<'a> {
    secret: &'a [u64],
    frames: [&'a Frame; 2],
    state: &'a [u64],
}

impl Scope<'_> {
    fn scalar(&self, slot: Slot) -> u64 {
        self.frames[slot.phase as usize].scalars[slot.index as usize]
    }

    fn evaluate(&self, graph: &Graph, nodes: &[NodeId], values: &mut [u64]) {
        for &id in nodes {
            let value = |id: &NodeId| values[id.index()];
            let operands = graph[id].operands().iter().map(value);
            let modulus = graph.modulus(graph.sort(id));
            values[id.index()] = match &graph[id] {
                Node::Constant(_, constant) => *constant,
                Node::Input(_, slot) => self.secret[slot.index as usize],
                Node::Public(_, slot) => self.scalar(*slot),
                Node::State(_, register) => self.state[*register as usize],
                Node::Not(a) => value(a) ^ 1,
                Node::Xor(_) => operands.fold(0, |a, b| a ^ b),
                Node::And(_) => operands.fold(1, |a, b| a & b),
                Node::Or(_) => operands.fold(0, |a, b| a | b),
                Node::Mux([select, one, zero]) => {
                    value(if value(select) == 1 { one } else { zero })
                }
                Node::Symmetric { table, .. } => table[operands.sum::<u64>() as usize].into(),
                Node::Gather { list, index } => value(&graph[*list][self.scalar(*index) as usize]),
                Node::Row { list, matrix, row } => {
                    let matrix =
                        &self.frames[matrix.phase as usize].matrices[matrix.index as usize];
                    graph[*list]
                        .iter()
                        .enumerate()
                        .fold(0, |sum, (column, entry)| {
                            let term = field::mul(
                                matrix.get(*row as usize, column),
                                value(entry),
                                modulus,
                            );
                            field::add(sum, term, modulus)
                        })
                }
                Node::Add(_) => operands.fold(0, |a, b| field::add(a, b, modulus)),
                Node::Mul(_) => operands.fold(1, |a, b| field::mul(a, b, modulus)),
                Node::Neg(a) => field::neg(value(a), modulus),
                Node::Lift(a) => value(a),
            };
        }
    }
}
