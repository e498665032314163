//! The values of a window's members on a few assignments, which is all that a search looks at.

use crate::network::Wire;

/// The sampled assignments where a function must be 1, and those where it must be 0.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub on: u128,
    pub off: u128,
}

impl Goal {
    #[inline]
    pub fn inverse(self) -> Self {
        let (on, off) = (self.off, self.on);
        Self { on, off }
    }

    /// The part of the goal where `value` is 1.
    #[inline]
    pub fn given(self, value: u128) -> Self {
        let (on, off) = (self.on & value, self.off & value);
        Self { on, off }
    }

    /// What must be added to `value` to meet the goal.
    pub fn less(self, value: u128) -> Self {
        let change = value & self.care();
        let (on, off) = (self.on ^ change, self.off ^ change);
        Self { on, off }
    }

    #[inline]
    pub fn care(self) -> u128 {
        self.on | self.off
    }

    /// Whether `value` must be inverted to meet the goal, if it meets it either way.
    #[inline]
    pub fn inversion(self, value: u128) -> Option<bool> {
        let value = value & self.care();
        (value == self.on || value == self.off).then_some(value != self.on)
    }
}

pub(super) struct Sample {
    values: Vec<u128>,
    root: Wire,
    care: u128,
    len: usize,
}

impl Sample {
    pub const CAPACITY: usize = u128::BITS as usize;

    pub fn new(members: usize, root: Wire) -> Self {
        Self {
            values: vec![0; members],
            root,
            care: 0,
            len: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.len == Self::CAPACITY
    }

    /// Adds the assignment at one bit of a word of each member's table.
    pub fn push(&mut self, words: impl Iterator<Item = u64>, bit: u32) {
        let place = 1 << self.len;
        for (value, word) in self.values.iter_mut().zip(words) {
            *value |= place & u128::from(word >> bit & 1).wrapping_neg();
        }
        self.care |= place;
        self.len += 1;
    }

    /// Adds the assignments of a whole word, of which those in `care` matter.
    pub fn push_word(&mut self, words: impl Iterator<Item = u64>, care: u64) {
        for (value, word) in self.values.iter_mut().zip(words) {
            *value |= u128::from(word) << self.len;
        }
        self.care |= u128::from(care) << self.len;
        self.len += 64;
    }

    #[inline]
    pub fn value(&self, wire: Wire) -> u128 {
        self.values[wire.cell()] ^ u128::from(wire.is_inverted()).wrapping_neg()
    }

    pub fn goal(&self) -> Goal {
        let on = self.value(self.root);
        Goal { on, off: !on }.given(self.care)
    }
}
