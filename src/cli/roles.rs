//! `keygen`, `encrypt`, `eval`, `decrypt` and `match`: the pipeline one role at a time.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;
use transom::job::{self, Data, Evaluation, Job, Outcome, Shard, Slurm};
use transom::workload::{ItemKind, ListOptions};
use transom::{Destination, Error, Inputs, Pipeline, Progress, Result, Task, units};

use super::args::{CompileArgs, HostArgs, InputArgs, TaskArgs};
use super::{Console, Verdict};

#[derive(Subcommand)]
pub enum Role {
    /// Key holder: make a job's public folder and its secret key
    Keygen(Keygen),
    /// Party: encrypt a list, a ballot or a program's inputs for a job
    Encrypt(Encrypt),
    /// Server: evaluate the uploads, resumably, here or on Slurm
    Eval(Eval),
    /// Key holder: decrypt a result, or all its shards
    Decrypt(Decrypt),
    /// Party: find which of its items are in a decrypted output; takes no key
    Match(Match),
}

impl Role {
    pub fn run(self, console: &Console) -> Result<Verdict> {
        match self {
            Self::Keygen(command) => command.run(console),
            Self::Encrypt(command) => command.run(console),
            Self::Eval(command) => command.run(console),
            Self::Decrypt(command) => command.run(console),
            Self::Match(command) => command.run(console),
        }?;
        Ok(Verdict::Passed)
    }
}

/// Prints a role's result. Its JSON starts with the job's identity.
fn report(console: &Console, job: &Job, fields: impl Serialize, text: String) -> Result<()> {
    let mut object = json!({ "job": job.id(), "backend": job.backend() });
    if let (Some(object), serde_json::Value::Object(fields)) =
        (object.as_object_mut(), json!(fields))
    {
        object.extend(fields);
    }
    match text.is_empty() && !console.is_json() {
        true => Ok(()),
        false => console.result(&object, text),
    }
}

/// Takes `--seed` only to say why it is refused.
#[derive(Args)]
struct NoSeed {
    #[arg(long, hide = true)]
    seed: Option<String>,
}

impl NoSeed {
    fn check(&self) -> Result<()> {
        let refusal = Error::new("--seed is for experiments: anybody who guesses it has the keys");
        self.seed
            .as_ref()
            .map_or(Ok(()), |_| Err(refusal.help("leave it out")))
    }
}

#[derive(Args)]
pub struct Keygen {
    #[command(flatten)]
    task: TaskArgs,
    /// psi: what the lists hold [default: ip]
    #[arg(long, value_name = "KIND")]
    items: Option<ItemKind>,
    /// The job's folder, for everybody
    #[arg(short, long, value_name = "JOB")]
    output: PathBuf,
    /// The secret key's file, outside that folder
    #[arg(long, value_name = "KEY")]
    secret: PathBuf,
    /// Positions in a segment, the unit of checkpoints and shards [default: from the cost model]
    #[arg(long, value_name = "N", value_parser = units::parse_count)]
    segment_length: Option<u64>,
    /// The memory that `eval` may take, such as 4GB. A long job with a cipher on bfv is faster
    /// with more [default: what the shortest job takes]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_bytes)]
    max_memory: Option<u64>,
    /// Replace an existing job and secret key
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    seed: NoSeed,
    #[command(flatten)]
    compile: CompileArgs,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    host: HostArgs,
}

impl Keygen {
    fn run(self, console: &Console) -> Result<()> {
        self.seed.check()?;
        let (task, options) = (self.task.task()?, self.compile.options());
        if self.items.is_some() && !matches!(task, Task::Psi(..)) {
            return Err(Error::new("--items is for psi only").help("leave it out"));
        }
        let mut keygen = job::Keygen::new(&self.output, &self.secret);
        keygen.items = self.items.unwrap_or_default();
        keygen.segment_length = self.segment_length;
        keygen.max_memory = self.max_memory;
        keygen.inputs = self.inputs.inputs()?;
        keygen.overwrite = self.force;
        keygen.check_places(&[task.files(&options), self.host.files()].concat())?;

        let host = self.host.host(console)?;
        console.step("compiling", 0.0);
        let pipeline = Pipeline::compile_for(&task, &options, &keygen.inputs)?;
        let job = Job::create(&pipeline, &keygen, &host, console.progress())?;

        let advice = job.cheaper_pipeline(&pipeline, &host);
        advice.iter().for_each(|advice| console.note(advice));
        let prediction = job.predict(Shard::WHOLE, &host);
        let (cost, bytes) = (&prediction.predicted, prediction.predicted.bytes);
        let lines = [
            ("job", format!("{}, in {}", job.id(), self.output.display())),
            ("secret key", self.secret.display().to_string()),
            ("backend", job.backend().to_string()),
            ("parties", job.parties().to_string()),
            ("length", units::count(job.length())),
            ("segments", units::count(job.segments())),
            (
                "predicted time",
                format!(
                    "{} on {} threads",
                    units::seconds(cost.server.seconds),
                    host.threads
                ),
            ),
            ("predicted memory", units::bytes(bytes.peak_memory)),
            ("evaluation keys", units::bytes(bytes.evaluation_keys)),
            ("upload", format!("{} a party", units::bytes(bytes.upload))),
            ("download", units::bytes(bytes.download)),
        ];
        let fields = json!({
            "parties": job.parties(),
            "length": job.length(),
            "segments": job.segments(),
            "parameters": prediction.parameters,
            "predicted": cost,
            "advice": advice,
        });
        report(
            console,
            &job,
            fields,
            lines
                .map(|(name, value)| format!("{name:18}{value}\n"))
                .concat(),
        )
    }
}

#[derive(Args)]
pub struct Encrypt {
    /// The job's folder; only its description and public key are needed
    #[arg(long)]
    job: PathBuf,
    /// Which party this is, counting from 1
    #[arg(long, value_name = "N")]
    party: usize,
    /// A list, a ballot, a line for each position of the party's one input, or a cipher's plaintext
    #[arg(value_name = "LIST", required_unless_present = "inputs")]
    file: Option<PathBuf>,
    /// One of the party's inputs to a program, written as for `run`
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = units::parse_assignment, conflicts_with = "file")]
    inputs: Vec<(String, String)>,
    /// The upload, for the server
    #[arg(short, long, value_name = "UPLOAD")]
    output: PathBuf,
    /// Label the upload, so that it fits only an `eval` with the same label
    #[arg(long, value_name = "LABEL")]
    round: Option<String>,
    #[command(flatten)]
    seed: NoSeed,
    #[command(flatten, next_help_heading = "Lists")]
    list_options: ListOptions,
    #[command(flatten)]
    host: HostArgs,
}

impl Encrypt {
    fn run(self, console: &Console) -> Result<()> {
        self.seed.check()?;
        Destination::new(
            &self.output,
            &[self.file.as_slice(), &self.host.files()].concat(),
        )?;
        let (host, job) = (self.host.host(console)?, Job::open(&self.job)?);
        let data = match &self.file {
            Some(file) => job.read_data(self.party, file, &self.list_options)?,
            None => {
                let mut given = self.inputs.iter();
                Data::Inputs(given.try_fold(Inputs::default(), |inputs, (name, value)| {
                    inputs.set(name, value)
                })?)
            }
        };
        let (party, round) = (self.party, self.round.unwrap_or_default());
        let mut fields = json!({ "party": party, "round": round });
        let mut what = "data".to_string();
        if let Data::List(list) = &data {
            list.notes.iter().for_each(|note| console.note(note));
            fields["item_count"] = list.items.len().into();
            what = format!("{} items", units::count(list.items.len() as u64));
        }
        let bytes = job.encrypt(
            party,
            &data,
            &round,
            &self.output,
            &host,
            console.progress(),
        )?;
        fields["bytes"] = bytes.into();
        let text = format!(
            "{}: party {party}'s {what}, for job {}",
            wrote(&self.output, bytes),
            job.id()
        );
        report(console, &job, fields, text)
    }
}

fn wrote(path: &Path, bytes: u64) -> String {
    format!("wrote {} ({})", path.display(), units::bytes(bytes))
}

#[derive(Args)]
pub struct Eval {
    /// The job's folder
    #[arg(long)]
    job: PathBuf,
    /// One upload from each party, in any order
    #[arg(value_name = "UPLOAD", required = true)]
    uploads: Vec<PathBuf>,
    /// The encrypted result. Finished segments wait in RESULT.checkpoint
    #[arg(short, long, value_name = "RESULT")]
    output: PathBuf,
    /// The label that every upload must carry
    #[arg(long, value_name = "LABEL")]
    round: Option<String>,
    /// A public input of the program that the job leaves open, written as for `run`
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = units::parse_assignment)]
    inputs: Vec<(String, String)>,
    /// Evaluate only this shard, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Evaluate as a Slurm array of N shards, wait, and join them; a rerun submits only those missing
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    slurm: Option<u32>,
    /// Options for sbatch, such as `-- --partition=long --account=lab`
    #[arg(last = true, value_name = "SBATCH_OPTION", requires = "slurm")]
    sbatch_options: Vec<String>,
    #[command(flatten)]
    host: HostArgs,
}

impl Eval {
    fn run(self, console: &Console) -> Result<()> {
        Destination::new(&self.output, &self.host.files())?;
        let (host, job) = (self.host.host(console)?, Job::open(&self.job)?);
        let mut evaluation = Evaluation::new(self.uploads, &self.output);
        evaluation.round = self.round.unwrap_or_default();
        evaluation.inputs = self.inputs;
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let shards = u64::from(self.slurm.unwrap_or(shard.count()));
        if shards > job.segments() {
            console.note(format!(
                "only {} of the {shards} shards can have work, one segment each; \
                 `keygen --segment-length` cuts a job finer",
                job.segments()
            ));
        }
        let evaluated = match self.slurm {
            None => job.evaluate(&evaluation, shard, &host, console.progress())?,
            Some(shards) => {
                let program =
                    std::env::current_exe().map_err(|error| Error::io("transom", error))?;
                let mut slurm = Slurm::new(shards, program);
                slurm.options = self.sbatch_options;
                job.evaluate_on_slurm(&evaluation, &slurm, &host, console.progress())?
            }
        };
        let mut text = format!(
            "{}: {} of the job's {} segments",
            wrote(&self.output, evaluated.bytes),
            evaluated.segments,
            job.segments()
        );
        if evaluated.resumed_segments > 0 {
            text += &format!(
                ", {} of them resumed from an earlier run",
                evaluated.resumed_segments
            );
        } else if let Some(measured) = &evaluated.measured {
            let [measured, predicted] = [measured, &evaluated.prediction.predicted]
                .map(|cost| units::seconds(cost.server.seconds));
            text += &format!(", in {measured} (predicted {predicted})");
        }
        report(console, &job, evaluated, text)
    }
}

#[derive(Args)]
pub struct Decrypt {
    /// The job's folder; only its description is needed
    #[arg(long)]
    job: PathBuf,
    /// The secret key's file
    #[arg(long, value_name = "KEY")]
    secret: PathBuf,
    /// The result, or all its shards in any order
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    /// The decrypted output, for `match`
    #[arg(short, long, value_name = "OUTPUT")]
    output: PathBuf,
    #[command(flatten)]
    host: HostArgs,
}

impl Decrypt {
    fn run(self, console: &Console) -> Result<()> {
        Destination::new(&self.output, &self.host.files())?;
        let (host, job) = (self.host.host(console)?, Job::open(&self.job)?);
        let outcome = job.decrypt(
            &self.secret,
            &self.results,
            &self.output,
            &host,
            console.progress(),
        )?;
        if job.item_kind().is_none() {
            return print_outcome(console, &job, &outcome);
        }
        note_round(console, &outcome.round);
        let (folder, output) = (self.job.display(), self.output.display());
        let text = format!(
            "wrote {output}; each party can now run: transom match --job {folder} {output} LIST"
        );
        report(console, &job, outcome, text)
    }
}

fn note_round(console: &Console, round: &str) {
    if !round.is_empty() {
        console.note(format!("this is round `{}`", round.escape_debug()));
    }
}

fn print_outcome(console: &Console, job: &Job, outcome: &Outcome) -> Result<()> {
    note_round(console, &outcome.round);
    let port = |(name, values): &(String, Vec<String>)| format!("{name}: {}\n", values.join(" "));
    let text = match &outcome.passed {
        Some(passed) if passed.is_empty() => "no proposal passed".into(),
        Some(passed) => passed
            .iter()
            .map(|name| format!("passed: {name}\n"))
            .collect(),
        None if outcome.ports.is_empty() => outcome.output.to_string(),
        None => outcome.ports.iter().map(port).collect(),
    };
    report(console, job, outcome, text)
}

#[derive(Args)]
pub struct Match {
    /// The job's folder; only its description is needed
    #[arg(long)]
    job: PathBuf,
    /// What `decrypt` wrote. That of a vote or a program is printed
    output: PathBuf,
    /// psi: this party's list
    list: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Lists")]
    list_options: ListOptions,
}

impl Match {
    fn run(self, console: &Console) -> Result<()> {
        let job = Job::open(&self.job)?;
        let list = match (&self.list, job.item_kind()) {
            (Some(path), _) => job.read_list(path, &self.list_options)?,
            (None, None) => return print_outcome(console, &job, &job.outcome(&self.output)?),
            (None, Some(_)) => {
                return Err(
                    Error::new("there is no list to match").help("give it after the output")
                );
            }
        };
        list.notes.iter().for_each(|note| console.note(note));
        let items = job.matches(&self.output, &list)?;
        console.note(format!(
            "{} of {} items are shared",
            items.len(),
            list.items.len()
        ));
        report(console, &job, json!({ "items": items }), items.join("\n"))
    }
}
