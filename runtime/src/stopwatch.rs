//! Times the same operations round after round.
//!
//! A shared machine changes its speed from one second to the next. Short rounds let every operation
//! meet the same mix of speeds as a long run does, so that their times can also be subtracted.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Each thread repeats a quick operation for this long.
const SAMPLE: Duration = Duration::from_millis(3);

/// One timing in this many is left out, from the slow end.
const TRIMMED: usize = 8;

/// Knows an operation by its place in the round, so every round must time the same ones in the
/// same order. Each method returns the typical seconds over all rounds so far.
#[derive(Default)]
pub struct Stopwatch {
    timings: Vec<Vec<f64>>,
    place: usize,
}

impl Stopwatch {
    pub(crate) fn next_round(&mut self) {
        self.place = 0;
    }

    /// Takes a time that the caller measured.
    pub fn record(&mut self, seconds: f64) -> f64 {
        if self.place == self.timings.len() {
            self.timings.push(Vec::new());
        }
        let timings = &mut self.timings[self.place];
        self.place += 1;
        timings.insert(timings.partition_point(|&other| other < seconds), seconds);
        let kept = &timings[..timings.len() - (timings.len() + TRIMMED / 2) / TRIMMED];
        kept.iter().sum::<f64>() / kept.len() as f64
    }

    /// One call on each thread, up to the slowest, as in a wave of gates.
    pub(crate) fn in_a_wave<T>(&mut self, work: impl Fn() -> T + Sync) -> f64 {
        let wave = || rayon::broadcast(|_| drop(black_box(work())));
        self.record(timed(wave).1)
    }

    /// One call among many, where a thread that is done takes the next.
    pub(crate) fn in_a_queue<T>(&mut self, work: impl Fn() -> T + Sync) -> f64 {
        self.record(on_every_thread(work))
    }
}

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// The seconds of one call, at the mean rate of the threads.
pub(crate) fn on_every_thread<T>(work: impl Fn() -> T + Sync) -> f64 {
    let rates = rayon::broadcast(|_| {
        let (start, mut calls) = (Instant::now(), 0.0);
        while calls == 0.0 || start.elapsed() < SAMPLE {
            drop(black_box(work()));
            calls += 1.0;
        }
        calls / start.elapsed().as_secs_f64()
    });
    rates.len() as f64 / rates.iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_gives_its_own_mean_without_a_rare_stall() {
        let mut watch = Stopwatch::default();
        let rounds = [1.0, 100.0, 3.0, 1.0, 3.0, 1.0, 3.0, 2.0].map(|seconds| {
            watch.next_round();
            [watch.record(seconds), watch.record(7.0)]
        });
        assert_eq!(rounds[0], [1.0, 7.0]);
        assert_eq!(rounds[7], [2.0, 7.0]);
    }
}
