//! Calibrates, and then sets predicted against measured cost on every backend.
//!
//! Each run is a process of its own, since peak memory is a high-water mark. None of these
//! programs takes part in the calibration.

use serde_json::Value;
use transom::units::{bytes, seconds};

use crate::{Check, Result, Transom, error, number};

const PIPELINES: [&str; 14] = [
    "threshold --backend boolean -D n=20 -D t=10 --length 12",
    "threshold_sop --backend boolean -O0 -D n=5 -D t=3 --length 30",
    "examples/circuits/comparison.tc --backend boolean -D bits=64 --length 4",
    "trivium --backend shortint --length 128",
    "threshold --backend shortint -D n=9 -D t=5 --length 600",
    "threshold --backend shortint -D n=20 -D t=10 --length 40 --precision 1 --threads 1",
    "examples/circuits/maximum.tc --backend shortint --length 15",
    "filip_1216 --backend tgsw --length 256",
    "filip_1280 --backend tgsw --length 256",
    "threshold --backend tgsw --cipher filip_1280 --length 64",
    "pasta4 --backend bfv --length 4096",
    "hera5 --backend bfv --length 4096",
    "masta4 --backend bfv --length 5e4",
    "threshold --backend bfv -D n=12 -D t=6 --length 1e6",
];

/// Passes over all pipelines. A pipeline's time is its median, since machines drift.
const PASSES: usize = 3;

const STAGES: [&str; 3] = ["setup", "stream", "workload"];
const COUNTS: [&str; 6] = [
    "bootstraps",
    "external_products",
    "multiplications",
    "depth",
    "key_switches",
    "plaintext_products",
];
const SIZES: [&str; 5] = [
    "upload",
    "secret_key",
    "public_key",
    "evaluation_keys",
    "download",
];

/// A figure as predicted and as measured.
fn pair(report: &Value, group: &str, field: &str) -> Result<[f64; 2]> {
    let side = |side: &str| number(&report[side][group][field]);
    Ok([side("predicted")?, side("measured")?])
}

fn worst(reports: &[Value], groups: &[&str], fields: &[&str]) -> Result<f64> {
    let mut worst = 0.0_f64;
    for report in reports {
        for group in groups {
            for field in fields {
                worst = worst.max(error(pair(report, group, field)?).abs());
            }
        }
    }
    Ok(worst)
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// The server's predicted seconds, the median of the measured ones, and their spread in percent.
fn server_seconds<'a>(runs: impl Iterator<Item = &'a Value>) -> Result<([f64; 2], f64)> {
    let pairs = runs.map(|report| pair(report, "server", "seconds"));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    let mut measured: Vec<_> = pairs.iter().map(|&[_, measured]| measured).collect();
    let typical = median(&mut measured);
    let spread = error([measured[measured.len() - 1], measured[0]]);
    Ok(([pairs[0][0], typical], spread))
}

pub fn check(transom: &Transom) -> Result<Vec<Check>> {
    let calibration = transom.time("calibrate", 180.0)?;
    let runs = PIPELINES.repeat(PASSES).into_iter();
    let reports = runs.map(|pipeline| transom.json(&format!("run {pipeline}")));
    let reports = reports.collect::<Result<Vec<_>>>()?;
    println!(
        "| `transom run` | Server, predicted | Measured | Error | Spread | Memory, predicted | Measured | Error |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let mut errors = Vec::new();
    for (index, pipeline) in PIPELINES.into_iter().enumerate() {
        let (time, spread) = server_seconds(reports[index..].iter().step_by(PIPELINES.len()))?;
        let memory = pair(&reports[index], "bytes", "peak_memory")?;
        println!(
            "| `{pipeline}` | {} | {:+.1}% | {spread:.0}% | {} | {:+.1}% |",
            time.map(seconds).join(" | "),
            error(time),
            memory.map(|size| bytes(size as u64)).join(" | "),
            error(memory),
        );
        errors.push(error(time).abs());
    }
    println!("\nProfile: {}\n", reports[0]["profile"]);
    let typical = median(&mut errors);
    let worst_run = worst(&reports, &["server"], &["seconds"])?;
    let memory = worst(&reports, &["bytes"], &["peak_memory"])?;
    Ok(vec![
        Check::new(
            "Counts, worst error, %",
            worst(&reports, &STAGES, &COUNTS)?,
            0.0,
        ),
        Check::new("Server seconds, median error, %", typical, 15.0),
        Check::new("Server seconds, worst error in any run, %", worst_run, 35.0),
        Check::new(
            "Bytes, worst error, %",
            worst(&reports, &["bytes"], &SIZES)?,
            1.0,
        ),
        Check::new("Peak memory, worst error, %", memory, 30.0),
        calibration,
    ])
}
