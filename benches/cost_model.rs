//! Calibrates, and then sets predicted against measured cost for pipelines on every backend.
//!
//! `cargo bench --bench cost_model [WORD]` takes a few minutes of an otherwise idle machine, and
//! runs only the pipelines that mention WORD. Each run is a process of its own, since peak memory
//! is a high-water mark. None of these programs takes part in the calibration.

use std::error::Error;
use std::process::{Command, ExitCode, Stdio};

use serde_json::Value;
use transom::units;

const PIPELINES: [&str; 12] = [
    "threshold --backend boolean -D n=20 -D t=10 --length 10",
    "threshold_sop --backend boolean -O0 -D n=5 -D t=3 --length 30",
    "trivium --backend shortint --length 256",
    "threshold --backend shortint -D n=9 -D t=5 --length 500",
    "threshold --backend shortint -D n=20 -D t=10 --length 20 --precision 1 --threads 1",
    "filip_1216 --backend tgsw --length 256",
    "filip_1280 --backend tgsw --length 256",
    "threshold --backend tgsw --cipher filip_1280 --length 64",
    "pasta4 --backend bfv --length 4096",
    "hera5 --backend bfv --length 4096",
    "masta4 --backend bfv --length 4096",
    "threshold --backend bfv -D n=12 -D t=6 --length 200000",
];

fn transom(arguments: &str, profile: &str) -> Result<Value, Box<dyn Error>> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_transom"));
    command
        .args(arguments.split(' '))
        .args(["--profile", profile, "--json"]);
    let output = command.stderr(Stdio::null()).output()?;
    let object: Value = serde_json::from_slice(&output.stdout)?;
    match output.status.success() {
        true => Ok(object),
        false => Err(format!("`{arguments}` failed: {}", object["errors"]).into()),
    }
}

/// A figure as predicted and as measured.
fn pair(report: &Value, group: &str, field: &str) -> [f64; 2] {
    ["predicted", "measured"].map(|side| report[side][group][field].as_f64().unwrap_or(f64::NAN))
}

fn error([predicted, measured]: [f64; 2]) -> f64 {
    if predicted == measured {
        0.0
    } else {
        100.0 * (predicted / measured - 1.0)
    }
}

/// The worst error among some figures, in percent.
fn worst(report: &Value, groups: &[&str], fields: &[&str]) -> f64 {
    let pairs = groups
        .iter()
        .flat_map(|group| fields.iter().map(|field| pair(report, group, field)));
    pairs.map(|pair| error(pair).abs()).fold(0.0, f64::max)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let word = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    let folder = tempfile::tempdir()?;
    let profile = folder.path().join("profile.json").display().to_string();
    let start = std::time::Instant::now();
    let machine = &transom("calibrate", &profile)?["profile"];
    println!(
        "Calibrated in {}: {machine}\n",
        units::seconds(start.elapsed().as_secs_f64())
    );
    println!(
        "| `transom run` | Server, predicted | Measured | Error | Upload | Bytes, worst error | Memory, predicted | Measured | Error |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");

    let mut errors: [Vec<f64>; 4] = Default::default();
    for pipeline in PIPELINES
        .iter()
        .filter(|p| word.as_ref().is_none_or(|word| p.contains(word)))
    {
        let report = transom(&format!("run {pipeline}"), &profile)?;
        let (seconds, memory) = (
            pair(&report, "server", "seconds"),
            pair(&report, "bytes", "peak_memory"),
        );
        let counts = [
            "bootstraps",
            "external_products",
            "multiplications",
            "depth",
        ];
        let counts = worst(&report, &["setup", "stream", "workload"], &counts);
        let bytes = worst(
            &report,
            &["bytes"],
            &["upload", "public_key", "evaluation_keys", "download"],
        );
        println!(
            "| `{pipeline}` | {} | {} | {:+.1}% | {} | {bytes:.2}% | {} | {} | {:+.1}% |",
            units::seconds(seconds[0]),
            units::seconds(seconds[1]),
            error(seconds),
            units::bytes(pair(&report, "bytes", "upload")[1] as u64),
            units::bytes(memory[0] as u64),
            units::bytes(memory[1] as u64),
            error(memory),
        );
        for (all, error) in errors
            .iter_mut()
            .zip([counts, error(seconds), bytes, error(memory)])
        {
            all.push(error.abs());
        }
    }

    println!(
        "\n| Error | Median | Worst | Bound on the median | On the worst |\n|---|---|---|---|---|"
    );
    let bounds = [
        ("Counts", 0.0, 0.0),
        ("Server seconds", 15.0, 35.0),
        ("Bytes", 1.0, 1.0),
        ("Peak memory", 30.0, 30.0),
    ];
    let mut is_within = true;
    for (mut all, (name, median_bound, worst_bound)) in errors.into_iter().zip(bounds) {
        all.sort_by(f64::total_cmp);
        let worst = *all.last().ok_or("no pipeline mentions that word")?;
        let median = f64::midpoint(all[(all.len() - 1) / 2], all[all.len() / 2]);
        println!("| {name} | {median:.1}% | {worst:.1}% | {median_bound}% | {worst_bound}% |");
        is_within &= median <= median_bound && worst <= worst_bound;
    }
    Ok(ExitCode::from(u8::from(!is_within)))
}
