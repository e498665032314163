//! Decrypted scalars, as a user reads them.

use std::fmt;

use serde::Serialize;
use transom_ir::{BitOrder, Element, Signature};

use crate::inputs::{format_value, to_hex};

/// Everything that a run yielded, position after position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Output {
    /// Bits as hex. A cipher's fill each byte in its own order, and a circuit's from the lowest
    /// bit, so a word is little-endian. Zeros fill the last byte.
    Hex(String),
    /// Elements of a prime field.
    Elements(Vec<u64>),
}

impl Output {
    pub(crate) fn new(signature: &Signature, scalars: &[u64]) -> Self {
        let mut elements = signature.outputs.iter().map(|port| port.element);
        if elements.any(|element| matches!(element, Element::Prime(_))) {
            return Self::Elements(scalars.to_vec());
        }
        let order = signature.cipher.as_ref().map(|cipher| cipher.bit_order);
        Self::Hex(to_hex(scalars, order.unwrap_or(BitOrder::LsbFirst)))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hex(hex) => f.write_str(hex),
            Self::Elements(elements) => {
                let elements: Vec<_> = elements.iter().map(u64::to_string).collect();
                f.write_str(&elements.join(","))
            }
        }
    }
}

/// Each output port's value at each position, written as `--input` takes it. Long runs have none.
pub(crate) fn by_port(signature: &Signature, scalars: &[u64]) -> Vec<(String, Vec<String>)> {
    const MOST_VALUES: usize = 1 << 16;
    let positions = scalars.chunks_exact(signature.output_scalars().max(1));
    if signature.cipher.is_some() || positions.len() * signature.outputs.len() > MOST_VALUES {
        return Vec::new();
    }
    let mut start = 0;
    let ports = signature.outputs.iter().map(|port| {
        let range = start..start + port.scalars();
        start = range.end;
        let values = positions
            .clone()
            .map(|position| format_value(port, &position[range.clone()]));
        (port.name.clone(), values.collect())
    });
    ports.collect()
}
