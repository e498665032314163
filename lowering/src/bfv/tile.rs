//! An array of residues that is little wider than their prime.

use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) enum Width {
    Narrow = 17,
    Word = 32,
    Wide = 64,
}

impl Width {
    pub fn of(prime: u64) -> Self {
        let fits = |&width: &Self| prime >> width as u32 == 0;
        let mut widths = [Self::Narrow, Self::Word].into_iter();
        widths.find(fits).unwrap_or(Self::Wide)
    }

    pub fn bytes(self, values: u64) -> u64 {
        (values * self as u64).div_ceil(8)
    }
}

pub(super) enum Tile {
    /// The usual prime, 65537, needs its seventeenth bit for one residue only.
    Narrow {
        low: Vec<u16>,
        high: Vec<u64>,
    },
    Word(Vec<u32>),
    Wide(Vec<u64>),
}

impl Tile {
    pub fn zeros(width: Width, count: usize) -> Self {
        match width {
            Width::Narrow => Self::Narrow {
                low: vec![0; count],
                high: vec![0; count.div_ceil(64)],
            },
            Width::Word => Self::Word(vec![0; count]),
            Width::Wide => Self::Wide(vec![0; count]),
        }
    }

    /// Sets places that are still zero.
    #[inline]
    pub fn write(&mut self, start: usize, values: impl Iterator<Item = u64>) {
        match self {
            Self::Narrow { low, high } => {
                for (index, (place, value)) in (start..).zip(low[start..].iter_mut().zip(values)) {
                    *place = value as u16;
                    if value >> 16 != 0 {
                        high[index / 64] |= 1 << (index % 64);
                    }
                }
            }
            Self::Word(words) => (words[start..].iter_mut().zip(values))
                .for_each(|(place, value)| *place = value as u32),
            Self::Wide(words) => {
                (words[start..].iter_mut().zip(values)).for_each(|(place, value)| *place = value);
            }
        }
    }

    #[inline]
    pub fn append_to(&self, values: &mut Vec<u64>, range: Range<usize>) {
        match self {
            Self::Narrow { low, high } => {
                let lows = low[range.clone()].iter().map(|&low| u64::from(low));
                let nearby = &high[range.start / 64..range.end.div_ceil(64)];
                if nearby.iter().all(|&word| word == 0) {
                    values.extend(lows);
                } else {
                    let bits = range.map(|index| high[index / 64] >> (index % 64) & 1);
                    values.extend(lows.zip(bits).map(|(low, bit)| bit << 16 | low));
                }
            }
            Self::Word(words) => values.extend(words[range].iter().map(|&word| u64::from(word))),
            Self::Wide(words) => values.extend_from_slice(&words[range]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_gives_back_any_range_of_its_residues() {
        for prime in [65_537, 114_689, 147_457, (1 << 32) - 5, (1 << 60) - 93] {
            let value = |index| match index {
                0 | 63 | 64 | 199 => prime - 1,
                _ => index * 331,
            };
            let values: Vec<u64> = (0..200).map(value).collect();
            let mut tile = Tile::zeros(Width::of(prime), values.len());
            tile.write(60, values[60..].iter().copied());
            tile.write(0, values[..60].iter().copied());
            for range in [0..200, 1..63, 63..65, 128..192, 199..200] {
                let mut read = Vec::new();
                tile.append_to(&mut read, range.clone());
                assert_eq!(read, values[range], "{prime}");
            }
        }
    }
}
