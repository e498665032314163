//! Bootstraps for public benchmark circuits, beside those that Carpov's mapper reports.
//!
//! `cargo bench --bench mapper -- FOLDER`, where FOLDER holds the EPFL suite as AIGER files and the
//! Bristol Fashion `aes_128.txt`. Every plan is simulated against its source on random inputs.

use std::path::Path;
use std::time::Instant;

use transom::{Backend, Host, Objective, Options, Pipeline, Result, RunOptions};

/// At precision 2 and 3, from ssmiler/tfhe_fbs_map at commit 0cf215a.
const REPORTED: [(&str, [u64; 2]); 10] = [
    ("adder.aig", [510, 256]),
    ("bar.aig", [2056, 1664]),
    ("max.aig", [1715, 1187]),
    ("sin.aig", [2754, 2222]),
    ("cavlc.aig", [433, 271]),
    ("ctrl.aig", [100, 65]),
    ("i2c.aig", [788, 543]),
    ("int2float.aig", [135, 81]),
    ("router.aig", [114, 80]),
    ("aes_128.txt", [23_467, 18_420]),
];

const POSITIONS: u64 = 64;

fn bootstraps(circuit: &Path, precision: u32) -> Result<u64> {
    let mut options = Options::on(Backend::Shortint);
    (options.minimize, options.precision, options.length) =
        (Objective::Bootstraps, Some(precision), Some(POSITIONS));
    let mut simulation = RunOptions::default();
    simulation.simulate = true;
    let pipeline = Pipeline::compile(&circuit.to_string_lossy().as_ref().into(), &options)?;
    let report = pipeline.run(&simulation, &Host::default(), &())?;
    assert!(
        report.is_correct(),
        "{} was mapped wrongly",
        circuit.display()
    );
    Ok(report.predicted.workload.bootstraps / POSITIONS)
}

fn main() -> Result<()> {
    let Some(folder) = std::env::args()
        .skip(1)
        .find(|argument| Path::new(argument).is_dir())
    else {
        println!(
            "skipped: give the folder of the circuits, as in `cargo bench --bench mapper -- FOLDER`"
        );
        return Ok(());
    };
    for (column, precision) in [2, 3].into_iter().enumerate() {
        println!(
            "{:<16} {:>8} {:>8} {:>6} {:>8}",
            format!("precision {precision}"),
            "reported",
            "ours",
            "ratio",
            "seconds"
        );
        let mut product = 1.0;
        for (name, reported) in REPORTED {
            let clock = Instant::now();
            let ours = bootstraps(&Path::new(&folder).join(name), precision)?;
            let ratio = ours as f64 / reported[column] as f64;
            println!(
                "{name:<16} {:>8} {ours:>8} {ratio:>6.2} {:>8.1}",
                reported[column],
                clock.elapsed().as_secs_f64()
            );
            product *= ratio;
        }
        println!(
            "geometric mean {:>26.2}\n",
            product.powf(1.0 / REPORTED.len() as f64)
        );
    }
    Ok(())
}
