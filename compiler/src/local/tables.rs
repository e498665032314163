//! The truth tables of a window's members, and the questions that a search asks of them.

use std::sync::LazyLock;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::editor::Editor;
use super::window::{Role, Window};
use crate::network::{Gate, Wire};
use crate::truth::{self, spread};

const MOST_LEAVES: usize = 12;

/// For each number of leaves, their tables one after another. The assignments are shuffled, so that
/// the first word is a fair sample and most wrong guesses fail on it.
static LEAVES: LazyLock<Vec<Vec<u64>>> = LazyLock::new(|| {
    let tables = |leaves| {
        let mut assignments: Vec<_> = (0..64 * truth::words(leaves) as u64).collect();
        assignments.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        let word = |leaf, part: &[u64]| part.iter().fold(0, |word, a| word << 1 | a >> leaf & 1);
        let table = |leaf| assignments.chunks(64).map(move |part| word(leaf, part));
        (0..leaves).flat_map(table).collect()
    };
    (0..=MOST_LEAVES).map(tables).collect()
});

/// Word by word, the assignments where a function must be 1 and those where it must be 0.
pub(super) struct Goal(SmallVec<[[u64; 2]; 16]>);

impl Goal {
    pub fn inverse(&self) -> Self {
        Self(self.0.iter().map(|&[on, off]| [off, on]).collect())
    }

    pub fn constant(&self) -> Option<Wire> {
        let side = (0..2).find(|&side| self.0.iter().all(|word| word[side] == 0))?;
        Some(Wire::ZERO.invert_if(side == 1))
    }

    fn is_met_by(&self, function: impl Fn(usize) -> u64) -> bool {
        let mut words = self.0.iter().enumerate();
        words.all(|(word, &[on, off])| (function(word) ^ on) & (on | off) == 0)
    }
}

#[derive(Clone)]
pub(super) struct Tables {
    words: usize,
    values: Vec<u64>,
}

impl Tables {
    pub fn new(window: &Window) -> Self {
        let words = truth::words(window.leaves);
        let values = vec![0; words * window.members.len()];
        let mut tables = Self { words, values };
        for (index, member) in window.members.iter().enumerate() {
            if let Role::Leaf(leaf) = member.role {
                let table = &LEAVES[window.leaves][leaf * words..][..words];
                tables.values[index * words..][..words].copy_from_slice(table);
            }
            tables.evaluate(index, &member.role);
        }
        tables
    }

    fn evaluate(&mut self, index: usize, role: &Role) {
        if let Role::Gate(gate, operands) = role {
            for word in 0..self.words {
                let value = gate.apply(operands.iter().map(|&a| self.word(a, word)));
                self.values[index * self.words + word] = value;
            }
        }
    }

    #[inline]
    fn word(&self, wire: Wire, word: usize) -> u64 {
        self.values[wire.cell() * self.words + word] ^ spread(wire.is_inverted())
    }

    /// The root's function, wherever a change in it would be seen outside the window.
    pub fn root_goal(&self, window: &Window, editor: &Editor) -> Goal {
        let mut flipped = self.clone();
        let root = &mut flipped.values[window.root * self.words..][..self.words];
        root.iter_mut().for_each(|word| *word = !*word);
        let observers = || {
            window
                .members
                .iter()
                .enumerate()
                .filter(|(_, m)| m.observes)
        };
        let mut inner_reads = vec![0; window.members.len()];
        for (index, member) in observers().skip(1) {
            flipped.evaluate(index, &member.role);
            if let Role::Gate(_, operands) = &member.role {
                operands.iter().for_each(|a| inner_reads[a.cell()] += 1);
            }
        }
        let exits = observers().filter(|&(index, m)| editor.reads(m.cell) > inner_reads[index]);
        let exits: Vec<_> = exits.map(|(index, _)| Wire::of(index)).collect();
        let goal = |word| {
            let changes = exits
                .iter()
                .map(|&a| self.word(a, word) ^ flipped.word(a, word));
            let seen = changes.fold(0, |all, change| all | change);
            let value = self.word(Wire::of(window.root), word);
            [value & seen, !value & seen]
        };
        Goal((0..self.words).map(goal).collect())
    }

    fn derive(&self, goal: &Goal, word: impl Fn(usize, [u64; 2]) -> [u64; 2]) -> Goal {
        Goal(
            goal.0
                .iter()
                .enumerate()
                .map(|(index, &sets)| word(index, sets))
                .collect(),
        )
    }

    /// The part of a goal where `wire` is 1.
    pub fn given(&self, goal: &Goal, wire: Wire) -> Goal {
        self.derive(goal, |word, [on, off]| {
            let value = self.word(wire, word);
            [on & value, off & value]
        })
    }

    /// What must be added to `wire` to meet a goal.
    pub fn xored(&self, goal: &Goal, wire: Wire) -> Goal {
        self.derive(goal, |word, [on, off]| {
            let change = self.word(wire, word) & (on | off);
            [on ^ change, off ^ change]
        })
    }

    /// The part of a goal where two wires differ, if they meet it wherever they agree.
    #[inline]
    pub fn where_split(&self, goal: &Goal, [a, b]: [Wire; 2]) -> Option<Goal> {
        for (word, &[on, off]) in goal.0.iter().enumerate() {
            let (a, b) = (self.word(a, word), self.word(b, word));
            if a & b & off | !(a | b) & on != 0 {
                return None;
            }
        }
        Some(self.derive(goal, |word, [on, off]| {
            let split = self.word(a, word) ^ self.word(b, word);
            [on & split, off & split]
        }))
    }

    /// The wires, or their complements, that are 1 wherever the goal must be.
    pub fn covers(&self, goal: &Goal, wires: &[Wire]) -> SmallVec<[Wire; 32]> {
        let mut covers = SmallVec::new();
        let first = goal.0[0][0];
        for &wire in wires {
            let head = self.word(wire, 0) & first;
            if head == first || head == 0 {
                let is_cover = |&wire: &Wire| {
                    let mut words = goal.0.iter().enumerate();
                    words.all(|(word, [on, _])| on & !self.word(wire, word) == 0)
                };
                covers.extend([wire, !wire].into_iter().filter(is_cover));
            }
        }
        covers
    }

    /// How many of the goal's zeros an AND with `wire` takes care of.
    pub fn excluded(&self, goal: &Goal, wire: Wire) -> u32 {
        let words = goal.0.iter().enumerate();
        words
            .map(|(word, [_, off])| (off & !self.word(wire, word)).count_ones())
            .sum()
    }

    /// The wires, or their complements, that meet a goal.
    pub fn matches(&self, goal: &Goal, wires: &[Wire]) -> impl Iterator<Item = Wire> {
        let [on, off] = goal.0[0];
        wires.iter().filter_map(move |&wire| {
            let wrong = (self.word(wire, 0) ^ on) & (on | off);
            if wrong != 0 && wrong != on | off {
                return None;
            }
            let meets = |&wire: &Wire| goal.is_met_by(|word| self.word(wire, word));
            [wire, !wire].into_iter().find(meets)
        })
    }

    /// Whether an AND or an XOR of two wires meets a goal.
    pub fn meets(&self, goal: &Goal, gate: Gate, [a, b]: [Wire; 2]) -> bool {
        goal.is_met_by(|word| match gate {
            Gate::And => self.word(a, word) & self.word(b, word),
            _ => self.word(a, word) ^ self.word(b, word),
        })
    }

    /// Visits each pair of wires whose XOR, or its complement, meets the first word of a goal.
    pub fn for_likely_xors(&self, goal: &Goal, wires: &[Wire], mut visit: impl FnMut(Wire, Wire)) {
        const NONE: u16 = u16::MAX;
        let [on, off] = goal.0[0];
        let care = on | off;
        let lowest = care & care.wrapping_neg();
        let up_to_complement = |word: u64| (word ^ spread(word & lowest != 0)) & care;
        let bucket = |key: u64| (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
        let mut latest = [NONE; 256];
        let mut chains: SmallVec<[(u64, u16); 128]> = SmallVec::new();
        for &wire in wires {
            let key = up_to_complement(self.word(wire, 0));
            let wanted = key ^ up_to_complement(on);
            let mut earlier = latest[bucket(wanted)];
            while earlier != NONE {
                let (key, next) = chains[usize::from(earlier)];
                if key == wanted {
                    visit(wire, wires[usize::from(earlier)]);
                }
                earlier = next;
            }
            let next = std::mem::replace(&mut latest[bucket(key)], chains.len() as u16);
            chains.push((key, next));
        }
    }
}
