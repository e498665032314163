//! Evaluates the shards as a Slurm job array, and joins them.
//!
//! The shards' files are the only state: whichever are absent get submitted.

mod request;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use request::{Resources, array_indices, task_script};

use super::description::hex_digest;
use super::evaluate::Session;
use super::result::{Binding, Header, join};
use super::workspace::{Parts, Workspace, entries};
use super::{Evaluated, Evaluation, Job, Shard};
use crate::{Error, Host, Progress, Result};

/// Slurm's own limit on the size of an array.
const MOST_SHARDS: u32 = 4_000_000;
const FILE_POLL: Duration = Duration::from_millis(500);
const QUEUE_POLL: Duration = Duration::from_secs(5);
const OBSTACLE_POLL: Duration = Duration::from_secs(60);

/// How to submit an evaluation. The nodes must see the same files at the same paths.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slurm {
    /// Tasks in the array.
    pub shards: u32,
    /// The `transom` command that each task runs.
    pub program: PathBuf,
    /// Arguments for `sbatch`. They override the predicted time, memory and cores.
    pub options: Vec<String>,
}

impl Slurm {
    /// With no options for `sbatch`.
    pub fn new(shards: u32, program: impl Into<PathBuf>) -> Self {
        Self {
            shards,
            program: program.into(),
            options: Vec::new(),
        }
    }

    fn check(&self) -> Result<()> {
        if !(1..=MOST_SHARDS).contains(&self.shards) {
            let cause = format!("{} shards make no sense", self.shards);
            return Err(Error::new(cause).help(format!("give --slurm from 1 to {MOST_SHARDS}")));
        }
        let is_ours = |option: &&String| {
            ["-a", "--array", "--wrap"]
                .iter()
                .any(|own| option.starts_with(own))
        };
        match self.options.iter().find(is_ours) {
            Some(option) => Err(Error::new(format!(
                "`{option}` would replace the array of shards"
            ))
            .help("leave it out")),
            None => Ok(()),
        }
    }
}

impl Job {
    /// Submits the shards that are missing, waits for them, and joins them into one result.
    /// `host` gives the most cores to ask for in each task, and the costs to predict with.
    pub fn evaluate_on_slurm(
        &self,
        evaluation: &Evaluation,
        slurm: &Slurm,
        host: &Host,
        progress: &dyn Progress,
    ) -> Result<Evaluated> {
        slurm.check()?;
        let session = Session::open(self, evaluation)?;
        let workspace = Workspace::lock(&evaluation.result, Parts::Shards)?;
        let array = Array {
            job: self,
            slurm,
            binding: &session.binding,
            workspace: &workspace,
        };
        array.await_earlier_tasks(progress);
        let missing = array.missing()?;
        if let Some(evaluated) = session.already_done(&evaluation.result, Shard::WHOLE, host) {
            workspace.clear();
            return Ok(evaluated);
        }
        let mut evaluated = session.summary(Shard::WHOLE, host);
        evaluated.resumed_segments -= missing
            .iter()
            .map(|&shard| array.segments(shard))
            .sum::<u64>();
        if !missing.is_empty() {
            array.submit(&missing, evaluation, host, progress)?;
            array.report_failures()?;
        }
        let header = |shard| Header::of_result(&session.binding, shard);
        let result = header(Shard::WHOLE).create(self, &workspace.folder, &evaluation.result)?;
        let parts = array
            .shards()
            .map(|shard| header(shard).open(self, &array.result(shard)));
        evaluated.bytes = join(result, parts)?;
        workspace.clear();
        Ok(evaluated)
    }
}

struct Array<'a> {
    job: &'a Job,
    slurm: &'a Slurm,
    binding: &'a Binding,
    workspace: &'a Workspace,
}

impl Array<'_> {
    fn shards(&self) -> impl Iterator<Item = Shard> {
        (1..=self.slurm.shards).map(|index| Shard {
            index,
            count: self.slurm.shards,
        })
    }

    fn segments(&self, shard: Shard) -> u64 {
        let segments = self.job.description.segments().of_shard(shard);
        segments.end - segments.start
    }

    fn result(&self, shard: Shard) -> PathBuf {
        self.workspace
            .path(format!("{}-of-{}", shard.index, shard.count))
    }

    fn log(&self, shard: Shard) -> PathBuf {
        self.result(shard).with_added_extension("log")
    }

    /// The same for every run with this result, so that a rerun finds the tasks of the last.
    fn name(&self) -> String {
        format!(
            "transom-{}",
            &hex_digest(self.workspace.folder.as_os_str().as_encoded_bytes())[..12]
        )
    }

    fn missing(&self) -> Result<Vec<Shard>> {
        let mut missing = Vec::new();
        for shard in self.shards() {
            let header = Header::of_result(self.binding, shard);
            if self
                .workspace
                .finished(self.job, &self.result(shard), &header)?
                .is_none()
            {
                missing.push(shard);
            }
        }
        Ok(missing)
    }

    /// The state of each task that has not ended, and Slurm's reason for it.
    fn queue(&self) -> Option<Vec<String>> {
        let queue = Command::new("squeue")
            .args(["--noheader", "--format=%T %r", "--name", &self.name()])
            .output()
            .ok()?;
        let lines = str::from_utf8(&queue.stdout).ok()?.lines();
        Some(lines.map(|line| line.trim().to_owned()).collect())
    }

    /// Why no task runs. Some reasons, such as a partition's time limit, never pass.
    fn obstacle(&self) -> Option<String> {
        let tasks = self.queue()?;
        let reasons = tasks.iter().map(|task| task.strip_prefix("PENDING "));
        let reasons = reasons.collect::<Option<Vec<_>>>()?;
        let reason = reasons.into_iter().find(|&reason| reason != "None")?;
        Some(reason.to_owned())
    }

    fn await_earlier_tasks(&self, progress: &dyn Progress) {
        let name = self.name();
        let are_queued = || self.queue().is_some_and(|tasks| !tasks.is_empty());
        if self.workspace.path("task.sh").exists() && are_queued() {
            progress.note(&format!(
                "waiting for an earlier run's tasks; `scancel --name {name}` stops them"
            ));
            while are_queued() {
                std::thread::sleep(QUEUE_POLL);
            }
        }
    }

    fn submit(
        &self,
        shards: &[Shard],
        evaluation: &Evaluation,
        host: &Host,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (script, log) = (
            self.workspace.path("task.sh"),
            self.workspace.path("sbatch.log"),
        );
        let stem = self.workspace.path("");
        let text = task_script(self.job, evaluation, self.slurm, &stem)?;
        fs::write(&script, text).map_err(|error| Error::io(&script, error))?;
        // A task that never starts must not be blamed for the last one's failure.
        for &shard in shards {
            fs::remove_file(self.log(shard)).ok();
        }
        let longest = shards
            .iter()
            .copied()
            .rev()
            .max_by_key(|&shard| self.segments(shard));
        let longest = longest.unwrap_or(Shard::WHOLE);
        let resources = Resources::predict(self.job, longest, host, &self.slurm.options)?;
        let logs = stem.display().to_string().replace('%', "%%");
        let mut arguments = vec![
            format!("--array={}", array_indices(shards)),
            format!("--job-name={}", self.name()),
        ];
        arguments.extend(resources.arguments(&self.slurm.options));
        progress.note(&format!(
            "submitting {} of {} shards: sbatch {}",
            shards.len(),
            self.slurm.shards,
            [&arguments[..], &self.slurm.options].concat().join(" ")
        ));

        let mut sbatch = Command::new("sbatch");
        sbatch.args([
            "--wait",
            "--parsable",
            &format!("--output={logs}%a-of-{}.log", self.slurm.shards),
        ]);
        sbatch
            .args(arguments)
            .args(&self.slurm.options)
            .arg(&script);
        progress.step("waiting for Slurm", resources.seconds);
        self.wait(sbatch, &log, progress)?;
        let said = fs::read_to_string(&log).unwrap_or_default();
        let has_job_id = said
            .lines()
            .any(|line| line.starts_with(|c: char| c.is_ascii_digit()));
        if !has_job_id && !self.is_finished() {
            let cause = format!("sbatch did not take the job: {}", said.trim());
            return Err(Error::new(cause).help("give sbatch its options after `--`"));
        }
        Ok(())
    }

    /// `sbatch --wait` looks at the queue only twice a minute, so the files are watched too.
    fn wait(&self, mut sbatch: Command, log: &Path, progress: &dyn Progress) -> Result<()> {
        let output = File::create(log).and_then(|file| Ok((file.try_clone()?, file)));
        let (stdout, stderr) = output.map_err(|error| Error::io(log, error))?;
        let mut child = sbatch
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr)
            .spawn()
            .map_err(|error| {
                Error::new(format!("cannot run sbatch: {error}"))
                    .help("run this where Slurm is installed, or run each --shard I/N yourself")
            })?;
        let (mut next_look, mut told) = (Instant::now() + QUEUE_POLL, None);
        while matches!(child.try_wait(), Ok(None)) && !self.is_finished() {
            if Instant::now() >= next_look {
                next_look = Instant::now() + OBSTACLE_POLL;
                if let Some(reason) = self.obstacle().filter(|new| told.as_ref() != Some(new)) {
                    progress.note(&format!(
                        "no task is running, and Slurm gives the reason `{reason}`; \
                         `scancel --name {}` withdraws them",
                        self.name()
                    ));
                    told = Some(reason);
                }
            }
            let done: u64 = self.shards().map(|shard| self.segments_done(shard)).sum();
            progress.advance(done as f64 / self.job.segments() as f64);
            std::thread::sleep(FILE_POLL);
        }
        child.kill().ok();
        child
            .wait()
            .map(drop)
            .map_err(|error| Error::io(log, error))
    }

    fn checkpoints(&self, shard: Shard) -> PathBuf {
        Parts::Segments
            .folder(&self.result(shard))
            .unwrap_or_default()
    }

    fn is_finished(&self) -> bool {
        self.shards()
            .all(|shard| self.result(shard).exists() && !self.checkpoints(shard).exists())
    }

    fn segments_done(&self, shard: Shard) -> u64 {
        match self.result(shard).exists() {
            true => self.segments(shard),
            false => entries(&self.checkpoints(shard), Parts::Segments.prefix()).count() as u64,
        }
    }

    fn report_failures(&self) -> Result<()> {
        let failure = |shard: Shard| {
            let log = self.log(shard);
            let text = fs::read_to_string(&log).unwrap_or_default();
            let cause = text
                .lines()
                .rfind(|line| line.contains("error"))
                .or(text.lines().last());
            Error::new(format!(
                "shard {shard} failed: {}",
                cause.unwrap_or("it left no message, and may never have started")
            ))
            .in_file(log)
        };
        let failed = self.missing()?;
        match failed.is_empty() {
            true => Ok(()),
            false => Err(Error::join(failed.into_iter().map(failure))
                .help("the same command submits only the failed shards, and they resume from their checkpoints")),
        }
    }
}
