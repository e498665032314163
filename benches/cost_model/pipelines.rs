//! Calibrates, and then sets predicted against measured cost on every backend.
//!
//! Each run is a process of its own, since peak memory is a high-water mark. None of these
//! programs takes part in the calibration.

use serde_json::Value;
use transom::units::{bytes, seconds};

use crate::{Check, Result, Transom, error, number};

const PIPELINES: [&str; 14] = [
    "threshold --backend boolean -D n=20 -D t=10 --length 5",
    "threshold_sop --backend boolean -O0 -D n=5 -D t=3 --length 12",
    "examples/circuits/comparison.tc --backend boolean -D bits=64",
    "trivium --backend shortint --length 128",
    "threshold --backend shortint -D n=9 -D t=5 --length 600",
    "threshold --backend shortint -D n=20 -D t=10 --length 20 --precision 1 --threads 1",
    "examples/circuits/maximum.tc --backend shortint --length 15",
    "filip_1216 --backend tgsw --length 256",
    "filip_1280 --backend tgsw --length 256",
    "threshold --backend tgsw --cipher filip_1280 --length 64",
    "pasta4 --backend bfv --length 4096",
    "hera5 --backend bfv --length 4096",
    "masta4 --backend bfv --length 5e4",
    "threshold --backend bfv -D n=12 -D t=6 --length 1e6",
];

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

pub fn check(transom: &Transom) -> Result<Vec<Check>> {
    let calibration = transom.time("calibrate", 180.0)?;
    println!(
        "| `transom run` | Server, predicted | Measured | Error | Memory, predicted | Measured | Error |"
    );
    println!("|---|---|---|---|---|---|---|");
    let (mut reports, mut errors) = (Vec::new(), Vec::new());
    for pipeline in PIPELINES {
        let report = transom.json(&format!("run {pipeline}"))?;
        let time = pair(&report, "server", "seconds")?;
        let memory = pair(&report, "bytes", "peak_memory")?;
        println!(
            "| `{pipeline}` | {} | {:+.1}% | {} | {:+.1}% |",
            time.map(seconds).join(" | "),
            error(time),
            memory.map(|size| bytes(size as u64)).join(" | "),
            error(memory),
        );
        errors.push(error(time).abs());
        reports.push(report);
    }
    println!("\nProfile: {}\n", reports[0]["profile"]);
    errors.sort_by(f64::total_cmp);
    let last = errors.len() - 1;
    let median = f64::midpoint(errors[last / 2], errors[last.div_ceil(2)]);
    let memory = worst(&reports, &["bytes"], &["peak_memory"])?;
    Ok(vec![
        Check::new(
            "Counts, worst error, %",
            worst(&reports, &STAGES, &COUNTS)?,
            0.0,
        ),
        Check::new("Server seconds, median error, %", median, 15.0),
        Check::new("Server seconds, worst error, %", errors[last], 35.0),
        Check::new(
            "Bytes, worst error, %",
            worst(&reports, &["bytes"], &SIZES)?,
            1.0,
        ),
        Check::new("Peak memory, worst error, %", memory, 30.0),
        calibration,
    ])
}
