//! What a job costs: its plan's estimates, summed over its segments.

use std::ops::Range;

use serde::Serialize;
use transom_costmodel::{Estimate, Scenario, Stage, StageCost, Stages};

use super::description::Description;
use super::{Job, Shard, file, result, upload};
use crate::Host;
use crate::inputs::info;

/// A job's cost, in the fields of a report's JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    pub parameters: Security,
    pub predicted: Cost,
}

/// The strength of a job's parameters.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Security {
    /// Of the FHE parameters.
    pub security_bits: u32,
    /// What the cipher's file claims.
    pub cipher_security_bits: Option<u32>,
    /// Of one bootstrap or decryption.
    pub log2_failure: f64,
}

/// The server's work on some segments, summed over all parties.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The cipher's set-up, once for each segment.
    pub setup: StageCost,
    pub stream: StageCost,
    pub workload: StageCost,
    /// The sum of the three.
    pub server: StageCost,
    pub bytes: Sizes,
}

/// Sizes in bytes. Predicted ones leave out a round's label and the names of a vote's proposals.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// The largest that a party sends.
    pub upload: u64,
    pub evaluation_keys: u64,
    pub download: u64,
    pub peak_memory: u64,
}

impl Cost {
    pub(super) fn new(stages: Stages<StageCost>, bytes: Sizes) -> Self {
        let Stages {
            setup,
            stream,
            workload,
        } = stages;
        Self {
            setup,
            stream,
            workload,
            server: stages.server(),
            bytes,
        }
    }
}

impl Job {
    /// What evaluating a shard will cost on `host`.
    pub fn predict(&self, shard: Shard, host: &Host) -> Prediction {
        self.description
            .predict(self.description.segments().of_shard(shard), host)
    }
}

impl Description {
    pub fn estimate(&self, length: u64, host: &Host) -> Estimate {
        let scenario = Scenario {
            length,
            threads: host.threads,
        };
        self.plan.estimate(scenario, &host.profile.costs)
    }

    /// The sum of a figure over some segments.
    pub fn total(
        &self,
        segments: Range<u64>,
        host: &Host,
        figure: impl Fn(&Estimate) -> f64,
    ) -> f64 {
        let lengths = self.segments().lengths(segments).into_iter();
        lengths
            .map(|(length, times)| figure(&self.estimate(length, host)) * times as f64)
            .sum()
    }

    /// The work on `times` segments of each length.
    pub fn stages(&self, lengths: Vec<(u64, u64)>, host: &Host) -> Stages<StageCost> {
        let mut total = Stages::<StageCost>::default();
        for (length, times) in lengths {
            let each = self.estimate(length, host).stages;
            for stage in Stage::ALL {
                total[stage].tally += each[stage].tally.times(times);
                total[stage].seconds += each[stage].seconds * times as f64;
            }
        }
        total
    }

    pub fn predict(&self, segments: Range<u64>, host: &Host) -> Prediction {
        let one = self.estimate(self.segments().segment_length, host);
        let download = self.total(segments.clone(), host, |each| each.bytes.download as f64);
        let download = file::size(segments.end - segments.start, download as u64);
        let upload_header = file::header_size(&upload::Header::typical());
        let result_header = file::header_size(&result::Header::typical(self.widths.len()));
        let bytes = Sizes {
            upload: self.upload_bytes(&one, host).saturating_add(upload_header),
            evaluation_keys: file::size(1, one.bytes.evaluation_keys),
            download: download.saturating_add(result_header),
            peak_memory: self.server_memory(host),
        };
        Prediction {
            parameters: Security {
                security_bits: one.security_bits,
                cipher_security_bits: self
                    .cipher
                    .as_ref()
                    .map(|cipher| info(cipher).security_bits),
                log2_failure: one.log2_failure,
            },
            predicted: Cost::new(self.stages(self.segments().lengths(segments), host), bytes),
        }
    }

    /// The peak of `eval`, which holds one segment at a time.
    pub fn server_memory(&self, host: &Host) -> u64 {
        let bytes = self.estimate(self.segments().segment_length, host).bytes;
        (bytes.peak_memory - bytes.client_memory).saturating_add(self.segment_memory())
    }

    /// The process itself, and one segment's scalars.
    pub fn segment_memory(&self) -> u64 {
        const PROCESS: u64 = 11 << 20;
        let bytes_each = (self.widths.iter().sum::<usize>() * size_of::<u64>()) as u64;
        self.segments()
            .segment_length
            .saturating_mul(bytes_each)
            .saturating_add(PROCESS)
    }

    fn upload_bytes(&self, one: &Estimate, host: &Host) -> u64 {
        let encrypted =
            |estimate: &Estimate| estimate.bytes.encrypted.iter().copied().max().unwrap_or(0);
        let count = self.segments().count();
        let symmetric = (0..self.widths.len()).filter_map(|party| self.symmetric(party));
        match symmetric.map(|layout| layout.bytes()).max() {
            Some(bytes) => file::size(2, bytes.saturating_add(encrypted(one))),
            None => file::size(
                count,
                self.total(0..count, host, |each| encrypted(each) as f64) as u64,
            ),
        }
    }
}
