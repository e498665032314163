//! What `sbatch` is asked for: the tasks, their script and their resources.

use std::path::Path;
use std::process::Command;

use super::Slurm;
use crate::job::file::resolve;
use crate::job::{Evaluation, Job, Shard};
use crate::{Error, Host, Result};

/// Room for a slower node. A task that still runs out of time keeps its checkpoints.
const TIME_FACTOR: f64 = 2.0;
const EXTRA_MINUTES: u64 = 5;
const MEMORY_FACTOR: f64 = 1.5;
const EXTRA_MEGABYTES: u64 = 128;

pub(super) struct Resources {
    pub seconds: f64,
    cores: usize,
    /// `None` where the nodes declare no memory, as Slurm then refuses any request for it.
    megabytes: Option<u64>,
}

impl Resources {
    /// `users` are the user's own options for `sbatch`.
    pub fn predict(job: &Job, shard: Shard, host: &Host, users: &[String]) -> Result<Self> {
        let (node_cores, node_megabytes) = largest_node().unwrap_or((u64::MAX, u64::MAX));
        let cores = chosen_cores(users).unwrap_or((host.threads as u64).min(node_cores) as usize);
        let cost = job
            .predict(shard, &host.clone().with_threads(cores)?)
            .predicted;
        let needed = cost.bytes.peak_memory.div_ceil(1 << 20);
        let ample = (needed as f64 * MEMORY_FACTOR) as u64 + EXTRA_MEGABYTES;
        Ok(Self {
            seconds: cost.server.seconds,
            cores,
            megabytes: (node_megabytes > 1).then(|| ample.min(node_megabytes).max(needed)),
        })
    }

    /// Later options win, but the ways to ask for memory exclude each other.
    pub fn arguments(&self, users: &[String]) -> Vec<String> {
        let minutes =
            ((self.seconds * TIME_FACTOR / 60.0).ceil() as u64).saturating_add(EXTRA_MINUTES);
        let memory = self
            .megabytes
            .filter(|_| !users.iter().any(|option| option.starts_with("--mem-per")));
        let always = [
            format!("--cpus-per-task={}", self.cores),
            format!("--time={minutes}"),
        ];
        always
            .into_iter()
            .chain(memory.map(|megabytes| format!("--mem={megabytes}M")))
            .collect()
    }
}

/// The value of the last `-c` or `--cpus-per-task`, which the time then has to allow for.
fn chosen_cores(options: &[String]) -> Option<usize> {
    (0..options.len()).rev().find_map(|index| {
        let names = ["--cpus-per-task=", "--cpus-per-task", "-c"];
        let mut values = names.iter().filter_map(|n| options[index].strip_prefix(n));
        match values.next()? {
            "" => options.get(index + 1)?.parse().ok(),
            value => value.parse().ok(),
        }
    })
}

/// The most cores and the most megabytes that any node has.
fn largest_node() -> Option<(u64, u64)> {
    let sinfo = Command::new("sinfo")
        .args(["--noheader", "--exact", "--format=%c %m"])
        .output()
        .ok()?;
    let node = |line: &str| {
        let (cores, megabytes) = line.trim().split_once(' ')?;
        Some((cores.parse().ok()?, megabytes.parse().ok()?))
    };
    let nodes = str::from_utf8(&sinfo.stdout).ok()?.lines().filter_map(node);
    nodes.reduce(|a: (u64, u64), b| (a.0.max(b.0), a.1.max(b.1)))
}

/// Such as `1-3,7`.
pub(super) fn array_indices(shards: &[Shard]) -> String {
    let runs = shards
        .chunk_by(|a, b| a.index + 1 == b.index)
        .map(|run| match run {
            [first, .., last] => format!("{}-{}", first.index, last.index),
            _ => run[0].index.to_string(),
        });
    runs.collect::<Vec<_>>().join(",")
}

/// Each task writes its shard to `stem` followed by `I-of-N`.
pub(super) fn task_script(
    job: &Job,
    evaluation: &Evaluation,
    slurm: &Slurm,
    stem: &Path,
) -> Result<String> {
    let count = slurm.shards;
    let mut words = vec![
        format!("exec {} eval", quote_path(&slurm.program)?),
        format!("--job {}", quote_path(&job.folder)?),
        format!("--shard \"$SLURM_ARRAY_TASK_ID/{count}\""),
        "--threads \"${SLURM_CPUS_PER_TASK:-1}\"".into(),
        format!(
            "-o {}\"$SLURM_ARRAY_TASK_ID-of-{count}\"",
            quote_path(stem)?
        ),
        format!("--round={}", quote(&evaluation.round)),
    ];
    for (name, value) in &evaluation.inputs {
        words.push(match value.strip_prefix('@') {
            Some(file) => format!("--input={}=@{}", quote(name), quote_path(Path::new(file))?),
            None => format!("--input={}={}", quote(name), quote(value)),
        });
    }
    for upload in &evaluation.uploads {
        words.push(quote_path(upload)?);
    }
    Ok(format!("#!/bin/sh\n{}\n", words.join(" \\\n    ")))
}

fn quote_path(path: &Path) -> Result<String> {
    let unfit = || Error::new("a path for Slurm must be UTF-8").in_file(path);
    resolve(path)?.to_str().map(quote).ok_or_else(unfit)
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cores_are_found_in_every_spelling() {
        let cores = |line: &str| chosen_cores(&Vec::from_iter(line.split(' ').map(String::from)));
        for line in [
            "-c4",
            "-c 4",
            "--cpus-per-task 4",
            "-c2 --cpus-per-task=4 -pa",
        ] {
            assert_eq!(cores(line), Some(4), "{line}");
        }
        assert_eq!(cores("--comment=4 -p 4"), None);
    }
}
