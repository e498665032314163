//! Adds cells in one normal form each, folding constants and repeated operands.

use smallvec::smallvec;
use transom_ir::{Node, OriginId};

use super::{Gate, Kind, Network, Wire, Wires};

pub(super) const MAJORITY: [bool; 4] = [false, false, true, true];

impl Network {
    pub fn add(&mut self, kind: Kind, mut operands: Wires, origin: OriginId) -> Wire {
        match &kind {
            Kind::Zero => return Wire::ZERO,
            Kind::Gate(gate) => return self.gate(*gate, operands, origin),
            Kind::Symmetric(table) => return self.symmetric(operands, table, origin),
            Kind::Other(node) if matches!(**node, Node::Add(_) | Node::Mul(_)) => {
                if let [only] = operands[..] {
                    return only;
                }
                operands.sort_unstable();
            }
            Kind::List | Kind::Other(_) => {}
        }
        self.shared(kind, operands, origin)
    }

    pub fn gate(&mut self, gate: Gate, operands: Wires, origin: OriginId) -> Wire {
        match gate {
            Gate::And => self.and(operands, origin),
            Gate::Xor => self.xor(operands, origin),
            Gate::Mux => self.mux([operands[0], operands[1], operands[2]], origin),
            Gate::Majority => self.symmetric(operands, &MAJORITY, origin),
        }
    }

    fn shared(&mut self, kind: Kind, operands: Wires, origin: OriginId) -> Wire {
        let key = (kind, operands);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let wire = self.push(key.0.clone(), key.1.clone(), origin);
        self.known.insert(key, wire);
        wire
    }

    fn and(&mut self, mut operands: Wires, origin: OriginId) -> Wire {
        operands.retain(|a| *a != Wire::ONE);
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [] => Wire::ONE,
            [only] | [only @ Wire::ZERO, ..] => only,
            _ if operands.windows(2).any(|pair| pair[0] == !pair[1]) => Wire::ZERO,
            _ => self.shared(Kind::Gate(Gate::And), operands, origin),
        }
    }

    pub fn or(&mut self, operands: &[Wire], origin: OriginId) -> Wire {
        !self.and(operands.iter().map(|&a| !a).collect(), origin)
    }

    fn xor(&mut self, mut operands: Wires, origin: OriginId) -> Wire {
        operands.sort_unstable();
        let (mut terms, mut inverted) = (Wires::new(), false);
        for operand in operands {
            inverted ^= operand.is_inverted();
            if terms.last() == Some(&operand.plain()) {
                terms.pop();
            } else if operand.plain() != Wire::ZERO {
                terms.push(operand.plain());
            }
        }
        let sum = match terms[..] {
            [] => Wire::ZERO,
            [only] => only,
            _ => self.shared(Kind::Gate(Gate::Xor), terms, origin),
        };
        sum.invert_if(inverted)
    }

    fn mux(&mut self, [select, one, zero]: [Wire; 3], origin: OriginId) -> Wire {
        if select.is_inverted() {
            return self.mux([!select, zero, one], origin);
        }
        let given = |arm: Wire, value: Wire| match arm.plain() == select {
            true => value.invert_if(arm.is_inverted()),
            false => arm,
        };
        match (given(one, Wire::ONE), given(zero, Wire::ZERO)) {
            _ if select == Wire::ZERO => zero,
            (one, zero) if one == zero => zero,
            (one, zero) if one == !zero => self.xor(smallvec![select, zero], origin),
            (one, Wire::ZERO) => self.and(smallvec![select, one], origin),
            (one, Wire::ONE) => self.or(&[!select, one], origin),
            (Wire::ZERO, zero) => self.and(smallvec![!select, zero], origin),
            (Wire::ONE, zero) => self.or(&[select, zero], origin),
            (one, zero) => {
                let inverted = one.is_inverted();
                let operands = smallvec![select, one.plain(), zero.invert_if(inverted)];
                self.shared(Kind::Gate(Gate::Mux), operands, origin)
                    .invert_if(inverted)
            }
        }
    }

    /// In normal form at most half of the operands are inverted, and the table starts with 0.
    pub fn symmetric(&mut self, operands: Wires, table: &[bool], origin: OriginId) -> Wire {
        let (mut operands, known_ones) = without_known(operands);
        let count = operands.len();
        let mut table: Vec<_> = table[known_ones..=known_ones + count].into();
        if 2 * operands.iter().filter(|a| a.is_inverted()).count() > count {
            operands.iter_mut().for_each(|a| *a = !*a);
            table.reverse();
        }
        let inverted = table[0];
        table.iter_mut().for_each(|entry| *entry ^= inverted);
        let is = |function: &dyn Fn(usize) -> bool| (0..=count).all(|w| table[w] == function(w));
        let wire = if is(&|_| false) {
            Wire::ZERO
        } else if is(&|ones| ones % 2 == 1) {
            self.xor(operands, origin)
        } else if is(&|ones| ones == count) {
            self.and(operands, origin)
        } else if is(&|ones| ones > 0) {
            self.or(&operands, origin)
        } else if table != MAJORITY {
            self.shared(Kind::Symmetric(table.into()), operands, origin)
        } else if operands[0] == operands[1] || operands[1] == operands[2] {
            operands[1]
        } else {
            self.shared(Kind::Gate(Gate::Majority), operands, origin)
        };
        wire.invert_if(inverted)
    }
}

/// The sorted operands without constants and complementary pairs, and how many ones those make.
fn without_known(mut operands: Wires) -> (Wires, usize) {
    operands.sort_unstable();
    let (mut unknown, mut ones) = (Wires::new(), 0);
    for operand in operands {
        if operand.plain() == Wire::ZERO {
            ones += usize::from(operand == Wire::ONE);
        } else if unknown.last() == Some(&!operand) {
            unknown.pop();
            ones += 1;
        } else {
            unknown.push(operand);
        }
    }
    (unknown, ones)
}
