//! The sweeps of resubstitution that a network gets, by its size.

use super::{Effort, Order, resubstitute};
use crate::cost::GateCosts;
use crate::network::Network;

/// Recovers the plain gates of an AND-inverter netlist.
const QUICK: Effort = Effort {
    leaves: 4,
    neighbours: 12,
    observers: 0,
    depth: 1,
    shuffle: None,
    order: Order::InputsFirst,
};
const PLAIN: Effort = Effort {
    leaves: 7,
    neighbours: 32,
    depth: 2,
    ..QUICK
};
const TOP_DOWN: Effort = Effort {
    depth: 3,
    order: Order::OutputsFirst,
    ..PLAIN
};
const WIDE: Effort = Effort {
    leaves: 10,
    neighbours: 64,
    observers: 32,
    depth: 3,
    ..QUICK
};

/// A round is a shuffle and a sweep. Smaller networks get more, up to this many cells in all.
const CELLS_IN_ROUNDS: usize = 4000;
const MOST_ROUNDS: usize = 8;
/// Rounds end when this many in a row have gained nothing.
const PATIENCE: usize = 2;

pub(crate) fn descend(network: &Network, costs: GateCosts, is_small: bool) -> Network {
    let sweeps = |network: &Network, [first, second]: [Effort; 2]| {
        resubstitute(&resubstitute(network, costs, first), costs, second)
    };
    if !is_small {
        return sweeps(network, [QUICK, PLAIN]);
    }
    let (up, down) = rayon::join(
        || sweeps(network, [QUICK, PLAIN]),
        || sweeps(network, [TOP_DOWN, PLAIN]),
    );
    let mut best = std::cmp::min_by_key(up, down, |network| costs.network(network));
    best = resubstitute(&best, costs, WIDE);
    let (mut current, mut idle) = (best.clone(), 0);
    for round in 0..MOST_ROUNDS.min(CELLS_IN_ROUNDS / best.cells.len()) {
        let shuffle = Effort {
            shuffle: Some(round),
            ..WIDE
        };
        current = sweeps(&current, [shuffle, WIDE]);
        idle += 1;
        if costs.network(&current) < costs.network(&best) {
            (best, idle) = (current.clone(), 0);
        } else if idle == PATIENCE {
            break;
        }
    }
    best
}
