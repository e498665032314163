//! Shortest addition chains.

/// Beyond this the search takes too long.
const MAX_EXPONENT: u64 = 512;

/// For each power after the first, the earlier power that its predecessor is multiplied by, counted
/// from the first. Chains of this form are the shortest for every exponent below 12,509.
pub(super) fn shortest(exponent: u64) -> Option<Vec<usize>> {
    if !(1..=MAX_EXPONENT).contains(&exponent) {
        return None;
    }
    (exponent.ilog2()..).find_map(|length| extend(&mut vec![1], exponent, length))
}

fn extend(powers: &mut Vec<u64>, target: u64, steps_left: u32) -> Option<Vec<usize>> {
    let last = *powers.last()?;
    if last == target {
        return Some(Vec::new());
    }
    if last > target || last << steps_left < target {
        return None;
    }
    (0..powers.len()).rev().find_map(|earlier| {
        powers.push(last + powers[earlier]);
        let rest = extend(powers, target, steps_left - 1);
        powers.pop();
        Some([vec![earlier], rest?].concat())
    })
}
