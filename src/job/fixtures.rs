//! Files of format version 1, which every later Transom must still read.
//!
//! Evaluation keys are too large to keep, so each is made again from the seed, for the stored plan.
//! `cargo test --lib write_fixtures -- --ignored` rewrites the files. That hides a break in the
//! format: once a version is released, add a folder for the next one instead.

use std::fs;
use std::path::{Path, PathBuf};

use rand::RngCore;
use transom_runtime::Randomness;

use super::file::{Kind, Writer};
use super::folder::{DESCRIPTION, EVALUATION_KEYS, PUBLIC_KEY};
use super::keygen::generate_keys;
use super::{Data, Evaluation, Job, Keygen, Shard};
use crate::workload::{List, ListOptions, Shape, Sizing};
use crate::{Backend, Host, Options, Pipeline, Task};

const SEED: u64 = 1;
/// One with counter ranges, and one with a nonce for each segment.
const PIPELINES: [(Backend, &str); 2] = [
    (Backend::Shortint, "counting"),
    (Backend::Boolean, "rolling"),
];
const LISTS: [&str; 2] = ["192.0.2.1\n2001:DB8:0::1\n", "2001:db8::1\n192.0.2.2\n"];

fn folder(backend: Backend) -> PathBuf {
    Path::new("tests/deployment/version-1").join(backend.to_string())
}

fn list(party: usize) -> List {
    List::parse(LISTS[party - 1].as_bytes(), &ListOptions::default()).unwrap()
}

fn encrypt(job: &Job, party: usize, upload: &Path) {
    job.encrypt(
        party,
        &Data::List(list(party)),
        "first",
        upload,
        &Host::default(),
        &(),
    )
    .unwrap();
}

fn evaluate(job: &Job, uploads: [PathBuf; 2], result: &Path) {
    let mut evaluation = Evaluation::new(uploads, result);
    evaluation.round = "first".into();
    job.evaluate(&evaluation, Shard::WHOLE, &Host::default(), &())
        .unwrap();
}

fn decrypt(job: &Job, secret: &Path, result: PathBuf, output: &Path) -> Vec<u8> {
    job.decrypt(secret, &[result], output, &Host::default(), &())
        .unwrap();
    fs::read(output).unwrap()
}

/// A copy of a stored job, with its evaluation keys.
fn complete(stored: &Path, copy: &Path) -> Job {
    fs::create_dir(copy).unwrap();
    for name in [DESCRIPTION, PUBLIC_KEY] {
        fs::copy(stored.join(name), copy.join(name)).unwrap();
    }
    let job = Job::open(copy).unwrap();
    let mut random = Randomness::from_seed(SEED);
    assert_eq!(random.next_u64(), job.bloom().unwrap().seed);
    let keys = generate_keys(&job.description, &mut random, &Host::default()).unwrap();
    let mut file =
        Writer::create(&copy.join(EVALUATION_KEYS), Kind::EvaluationKeys, job.id).unwrap();
    file.frame(&keys.evaluation).unwrap();
    file.finish().unwrap();
    job
}

#[test]
fn version_1_files_still_work() {
    for (backend, _) in PIPELINES {
        let scratch = tempfile::tempdir().unwrap();
        let (old, new) = (
            |name| folder(backend).join(name),
            |name| scratch.path().join(name),
        );
        let job = complete(&old("job"), &new("job"));
        assert_eq!(
            job.matches(&old("output"), &list(1)).unwrap(),
            ["2001:db8::1"]
        );
        let output = fs::read(old("output")).unwrap();
        assert_eq!(
            decrypt(&job, &old("secret"), old("result"), &new("output")),
            output
        );

        encrypt(&job, 2, &new("upload2"));
        evaluate(&job, [old("upload1"), new("upload2")], &new("result"));
        assert_eq!(
            decrypt(&job, &old("secret"), new("result"), &new("output")),
            output
        );
    }
}

#[test]
#[ignore = "rewrites the fixtures"]
fn write_fixtures() {
    for (backend, cipher) in PIPELINES {
        fs::create_dir_all(folder(backend)).unwrap();
        let path = |name| folder(backend).join(name);
        let mut options = Options::on(backend);
        options.cipher = Some(format!("tests/deployment/programs.tc:{cipher}"));
        let shape = Shape {
            parties: 2,
            threshold: 2,
            max_items: 2,
        };
        let pipeline = Pipeline::compile(&Task::Psi(shape, Sizing::Threshold), &options).unwrap();
        let mut keygen = Keygen::new(path("job"), path("secret"));
        (keygen.segment_length, keygen.overwrite) = (Some(16), true);
        let mut random = Randomness::from_seed(SEED);
        let job = Job::create_from(&pipeline, &keygen, &mut random, &Host::default(), &()).unwrap();

        encrypt(&job, 1, &path("upload1"));
        encrypt(&job, 2, &path("upload2"));
        evaluate(&job, [path("upload1"), path("upload2")], &path("result"));
        decrypt(&job, &path("secret"), path("result"), &path("output"));
        fs::remove_file(path("upload2")).unwrap();
        fs::remove_file(path("job").join(EVALUATION_KEYS)).unwrap();
    }
}
