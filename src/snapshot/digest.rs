//! A digest of programs as they are written, which comments, layout and file names do not change.

use transom_ir::{Frame, ListId, Matrix, Mode, Phase, Pipeline, Program};
use transom_runtime::Randomness;

use crate::{Error, Inputs, Result, inputs};

/// The public part is sampled over the steps that yield this many scalars.
const SAMPLED_SCALARS: u64 = 64;

pub(super) fn digest(source: &Pipeline) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for program in source.programs() {
        add_graph(&mut hasher, program)?;
        add_frames(&mut hasher, program)?;
    }
    Ok(hasher.finalize().to_hex()[..32].into())
}

fn add(hasher: &mut blake3::Hasher, value: &impl serde::Serialize) -> Result<()> {
    let bytes = postcard::to_stdvec(value).map_err(|error| Error::new(error.to_string()))?;
    hasher.update(&bytes);
    Ok(())
}

fn add_graph(hasher: &mut blake3::Hasher, program: &Program) -> Result<()> {
    let (graph, signature) = (&program.graph, &program.signature);
    let nodes: Vec<_> = graph.iter().map(|(_, node)| node).collect();
    let lists: Vec<_> = (0..graph.list_count())
        .map(|list| &graph[ListId(list as u32)])
        .collect();
    add(
        hasher,
        &(nodes, lists, graph.prime, &graph.registers, &graph.outputs),
    )?;
    for port in signature.inputs.iter().chain(&signature.outputs) {
        add(
            hasher,
            &(port.element, port.length, port.visibility, port.phase),
        )?;
    }
    let Some(cipher) = &signature.cipher else {
        return Ok(());
    };
    add(
        hasher,
        &(cipher.bit_order, cipher.counter_start, cipher.counter_end),
    )?;
    match &cipher.mode {
        Mode::Keystream => Ok(()),
        Mode::Block { encrypt } => add_graph(hasher, encrypt),
    }
}

/// The public program counts by what it computes from fixed inputs. Its code holds line numbers,
/// and may be compiled better some day.
fn add_frames(hasher: &mut blake3::Hasher, program: &Program) -> Result<()> {
    let (signature, random) = (&program.signature, &mut Randomness::from_seed(0));
    let mut steps = signature.steps_for(SAMPLED_SCALARS);
    let (mut run, blocks) = match &signature.cipher {
        Some(cipher) => {
            let first = cipher.counter_start;
            steps = u128::from(steps).min(cipher.counter_end.saturating_sub(first.into())) as u64;
            let run = program
                .public
                .start(&inputs::draw_nonce(program, first, random)?, first)?;
            let ports = (0..steps).flat_map(|_| signature.public_ports(Phase::Step));
            (run, inputs::draw(ports, random))
        }
        None => (
            program.public.start(&[], 0)?,
            Inputs::default().public(program, steps, random)?,
        ),
    };
    add_frame(hasher, run.setup())?;
    let width = signature.public_scalars(Phase::Step);
    for step in 0..steps as usize {
        add_frame(hasher, &run.step(&blocks[step * width..][..width])?)?;
    }
    Ok(())
}

fn add_frame(hasher: &mut blake3::Hasher, frame: &Frame) -> Result<()> {
    add(hasher, &frame.scalars)?;
    frame
        .matrices
        .iter()
        .try_for_each(|matrix| match &**matrix {
            Matrix::Bits { words, .. } => add(hasher, words),
            Matrix::Elements { entries, .. } => add(hasher, entries),
        })
}
