//! Counts and times taken where the runtime calls the FHE library.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use transom_costmodel::{Stage, StageCost, Stages, Tally};

#[derive(Default)]
struct Readings {
    stages: Stages<StageCost>,
    packing_seconds: f64,
}

/// Another thread may read it during a run, to show progress.
#[derive(Default)]
pub struct Meter(Mutex<Readings>);

impl Meter {
    pub fn count(&self, stage: Stage, tally: Tally) {
        self.readings().stages[stage].tally += tally;
    }

    pub fn add_seconds(&self, stage: Stage, seconds: f64) {
        self.readings().stages[stage].seconds += seconds;
    }

    /// Charges the wall time of `work` to a stage.
    pub fn time<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add_seconds(stage, start.elapsed().as_secs_f64());
        result
    }

    /// Charges the wall time of `work` to packing for download.
    pub fn time_packing<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.readings().packing_seconds += start.elapsed().as_secs_f64();
        result
    }

    pub fn stages(&self) -> Stages<StageCost> {
        self.readings().stages
    }

    pub fn packing_seconds(&self) -> f64 {
        self.readings().packing_seconds
    }

    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
