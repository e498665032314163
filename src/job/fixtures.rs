//! Files of format version 1, which every later Transom must still read.
//!
//! Only small files are kept. A large key is made again from the seed, and must then have the
//! digest that the stored description names.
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
const LARGEST_FILE: u64 = 48 << 10;
/// Each with its cipher and its most items. `rolling` takes a nonce for each segment, and the others
/// take counter ranges. Sixteen items make a result long enough to be packed.
const PIPELINES: [(Backend, &str, u64); 4] = [
    (Backend::Shortint, "rolling", 16),
    (Backend::Boolean, "counting", 2),
    (Backend::Tgsw, "counting", 2),
    (Backend::Bfv, "affine", 2),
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

/// Copies the stored files, and makes the keys that were too large to store.
fn restore(stored: &Path, copy: &Path) -> Job {
    fs::create_dir(copy.join("job")).unwrap();
    for name in files().filter(|name| stored.join(name).exists()) {
        fs::copy(stored.join(&name), copy.join(&name)).unwrap();
    }
    let job = Job::open(copy.join("job")).unwrap();
    let mut random = Randomness::from_seed(SEED);
    assert_eq!(random.next_u64(), job.bloom().unwrap().seed);
    let keys = generate_keys(&job.description, &mut random, &Host::default()).unwrap();
    for (path, kind, key) in [
        (copy.join("secret"), Kind::SecretKey, &*keys.secret),
        (job.folder.join(PUBLIC_KEY), Kind::PublicKey, &keys.public),
        (
            job.folder.join(EVALUATION_KEYS),
            Kind::EvaluationKeys,
            &keys.evaluation,
        ),
    ] {
        if !path.exists() {
            let mut file = Writer::create(&path, kind, job.id).unwrap();
            file.frame(key).unwrap();
            file.finish().unwrap();
        }
    }
    job
}

fn files() -> impl Iterator<Item = PathBuf> {
    let public = [DESCRIPTION, PUBLIC_KEY, EVALUATION_KEYS].map(|name| Path::new("job").join(name));
    let others = ["secret", "upload1", "result", "output"].map(PathBuf::from);
    public.into_iter().chain(others)
}

#[test]
fn version_1_files_still_work() {
    for (backend, ..) in PIPELINES {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name| scratch.path().join(name);
        let job = restore(&folder(backend), scratch.path());
        let shared = job.matches(&path("output"), &list(1)).unwrap();
        assert_eq!(shared, ["2001:db8::1"], "{backend}");
        let output = fs::read(path("output")).unwrap();
        let decrypted = |result| decrypt(&job, &path("secret"), path(result), &path("output"));
        if path("result").exists() {
            assert_eq!(decrypted("result"), output, "{backend}");
        }

        if !path("upload1").exists() {
            encrypt(&job, 1, &path("upload1"));
        }
        encrypt(&job, 2, &path("upload2"));
        evaluate(&job, [path("upload1"), path("upload2")], &path("new"));
        assert_eq!(decrypted("new"), output, "{backend}");
    }
}

#[test]
#[ignore = "rewrites the fixtures"]
fn write_fixtures() {
    for (backend, cipher, max_items) in PIPELINES {
        fs::remove_dir_all(folder(backend)).ok();
        fs::create_dir_all(folder(backend)).unwrap();
        let path = |name| folder(backend).join(name);
        let mut options = Options::on(backend);
        options.cipher = Some(format!("tests/deployment/programs.tc:{cipher}"));
        let shape = Shape {
            parties: 2,
            threshold: 2,
            max_items,
        };
        let pipeline = Pipeline::compile(&Task::Psi(shape, Sizing::Threshold), &options).unwrap();
        let mut keygen = Keygen::new(path("job"), path("secret"));
        keygen.segment_length = Some(pipeline.length().div_ceil(2));
        let mut random = Randomness::from_seed(SEED);
        let job = Job::create_from(&pipeline, &keygen, &mut random, &Host::default(), &()).unwrap();

        encrypt(&job, 1, &path("upload1"));
        encrypt(&job, 2, &path("upload2"));
        evaluate(&job, [path("upload1"), path("upload2")], &path("result"));
        decrypt(&job, &path("secret"), path("result"), &path("output"));
        fs::remove_file(path("upload2")).unwrap();
        for file in files().map(|name| folder(backend).join(name)) {
            if file.metadata().unwrap().len() > LARGEST_FILE {
                fs::remove_file(file).unwrap();
            }
        }
    }
}
