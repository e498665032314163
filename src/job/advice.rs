//! Points to a pipeline that would do a job in a fraction of the time.

use super::{Job, Shard};
use crate::options::NO_CIPHER;
use crate::{CompareOptions, Comparison, Host, Pipeline, units};

/// How many times faster a pipeline must be, uploading included, to be worth a word.
const FAR_CHEAPER: f64 = 2.0;
/// Shorter jobs are not worth compiling their rivals for.
const SHORTEST_SECONDS: f64 = 10.0;

impl Job {
    /// Advice in words, if direct FHE or some backend's usual cipher is far cheaper than
    /// `pipeline`, which this job was made from.
    pub fn cheaper_pipeline(&self, pipeline: &Pipeline, host: &Host) -> Option<String> {
        let compare = CompareOptions::usual();
        let cost = self.predict(Shard::WHOLE, host).predicted;
        let seconds = cost.server.seconds + cost.bytes.upload as f64 * 8.0 / compare.bandwidth;
        // A lone cipher is the point of its job, and no option replaces it.
        if seconds < SHORTEST_SECONDS || self.description.circuit().is_none() {
            return None;
        }
        let mut options = pipeline.options.clone();
        (options.backend, options.cipher, options.length) = (None, None, Some(self.length()));
        (options.precision, options.parameters, options.optimize) = (None, None, true);
        options
            .constants
            .retain(|(name, _)| !name.starts_with("cipher."));

        let rivals = Comparison::of(&pipeline.task, &options, &compare, host, &())
            .ok()?
            .pipelines;
        let cheaper = || {
            rivals
                .iter()
                .filter(|rival| rival.total_seconds * FAR_CHEAPER <= seconds)
        };
        // Direct FHE is often the fastest, but its upload may be why a cipher was chosen.
        let transciphered = cheaper().find(|rival| rival.cipher.is_some());
        let fastest = cheaper().next().filter(|rival| rival.cipher.is_none());
        let lines = fastest.into_iter().chain(transciphered).map(|rival| {
            format!(
                "far cheaper: --backend {} --cipher {} is predicted to take {}, with an upload of {}\n",
                rival.backend,
                rival.cipher.as_deref().unwrap_or(NO_CIPHER),
                units::seconds(rival.seconds),
                units::bytes(rival.predicted.bytes.upload),
            )
        });
        let advice: String = lines.collect();
        (!advice.is_empty()).then(|| advice + "`transom compare` ranks every pipeline")
    }
}
