//! Reads Bristol Fashion, BLIF and AIGER netlists; writes Bristol Fashion, BLIF and Graphviz.
//!
//! Reading keeps every gate as written, and the order and names of the ports. Wires named `a[0]`,
//! `a[1]`, … in a row form the word `a`. Each input port is the secret of one party.

mod aiger;
mod blif;
mod bristol;
mod dot;
mod export;
mod import;

use crate::Program;

pub use dot::write_dot;

/// The most gates, or wires of any kind, in a netlist that is read.
pub const MAX_GATES: usize = 1 << 24;
/// The most input bits, and the most output bits, in a netlist that is read.
pub const MAX_PORT_BITS: usize = 1 << 20;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bristol,
    Blif,
    AsciiAiger,
    BinaryAiger,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct NetlistError {
    /// Counted from 1. `None` where no one line is at fault.
    pub line: Option<u32>,
    pub message: String,
}

impl NetlistError {
    fn new(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }

    fn at(line: u32, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            message: message.into(),
        }
    }
}

/// The format that a file's first words announce. No `.tc` source begins like a netlist.
pub fn detect(bytes: &[u8]) -> Option<Format> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    match lines.find(|line| !line.is_empty() && !line.starts_with(b"#"))? {
        [b'a', b'a', b'g', b' ', ..] => Some(Format::AsciiAiger),
        [b'a', b'i', b'g', b' ', ..] => Some(Format::BinaryAiger),
        [b'.', b'a'..=b'z', ..] => Some(Format::Blif),
        [b'0'..=b'9', ..] => Some(Format::Bristol),
        _ => None,
    }
}

/// Reads a combinational netlist in any of the formats as a circuit called `name`.
pub fn read(name: &str, bytes: &[u8]) -> Result<Program, NetlistError> {
    let format = detect(bytes).ok_or_else(|| {
        NetlistError::new("this is not a netlist in Bristol Fashion, BLIF or AIGER")
    })?;
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let netlist = match format {
        Format::Bristol => bristol::parse(&String::from_utf8_lossy(bytes)),
        Format::Blif => blif::parse(&String::from_utf8_lossy(bytes)),
        Format::AsciiAiger => aiger::parse_ascii(&String::from_utf8_lossy(bytes)),
        Format::BinaryAiger => aiger::parse_binary(bytes),
    }?;
    netlist.into_program(name)
}

/// A bit program in Bristol Fashion. A cipher becomes the circuit of its set-up and first step.
pub fn write_bristol(program: &Program) -> Result<String, NetlistError> {
    Ok(bristol::write(&export::Gates::new(program)?))
}

/// A bit program in BLIF. A cipher becomes the circuit of its set-up and first step.
pub fn write_blif(program: &Program) -> Result<String, NetlistError> {
    let gates = export::Gates::new(program)?;
    Ok(blif::write(&program.signature.name, &gates))
}

/// The lines of a text that have words, without `#` comments, each with its number.
fn numbered_lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text.lines().map(|line| match line.split_once('#') {
        Some((code, _)) => code.trim(),
        None => line.trim(),
    });
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

fn within_limit(count: usize, limit: usize, what: &str, line: u32) -> Result<(), NetlistError> {
    if count > limit {
        let message = format!("{count} {what} are more than the limit of {limit}");
        return Err(NetlistError::at(line, message));
    }
    Ok(())
}
