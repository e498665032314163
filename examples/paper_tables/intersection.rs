//! The tables of Ras's thesis "Transieve" (TU Delft, 2026), and of the poster on AES beside it.

use transom::report::Costs;
use transom::sweep::{Sweep, SweepOptions};
use transom::units::{bytes, count, seconds};
use transom::workload::{Bloom, Shape, Sizing};
use transom::{Backend, Error, Host, Options, Pipeline, Result, Task};

use crate::{both_ways, heading, row};

fn shape(parties: usize, threshold: usize, max_items: u64) -> Shape {
    Shape {
        parties,
        threshold,
        max_items,
    }
}

fn psi(parties: usize, threshold: usize, max_items: u64) -> Task {
    Task::Psi(shape(parties, threshold, max_items), Sizing::PerFilter)
}

fn behind(cipher: &str, backend: Backend) -> Options {
    let mut options = Options::on(backend);
    options.cipher = Some(cipher.into());
    options
}

/// One row for each value, with the false items that the thesis found, where it gives them.
fn accuracy(title: &str, task: &Task, vary: &str, published: &[&str], host: &Host) -> Result<()> {
    let mut options = SweepOptions::new(vary.parse().map_err(Error::new)?);
    options.half_threshold = options.variable.name == "parties";
    let sweep = Sweep::of(task, &Options::on(Backend::Clear), &options, host, &())?;
    heading(
        title,
        &format!(
            "{} | Filter length | False items, published | Measured | Predicted",
            sweep.variable
        ),
    );
    for (index, point) in sweep.points.iter().enumerate() {
        let Some(accuracy) = &point.accuracy else {
            continue;
        };
        row(&[
            &point.value.to_string(),
            &count(accuracy.filter_length),
            published.get(index).unwrap_or(&""),
            &count(accuracy.false_items),
            &count(accuracy.predicted_false_items.round() as u64),
        ]);
    }
    Ok(())
}

pub fn filters(host: &Host) -> Result<()> {
    let published = ["2", "46", "166", "595", "2,667", "9,868"];
    accuracy(
        "Set size, at N = 3 and T = 2",
        &psi(3, 2, 1),
        "max-items=10..=1e6:x10",
        &published,
        host,
    )
}

pub fn parties(host: &Host) -> Result<()> {
    let task = psi(20, 10, 1_000_000);
    accuracy(
        "Threshold, at N = 20 and S = 10^6",
        &task,
        "threshold=2,10,11,12",
        &["19,999,268", "8,976", "27", "0"],
        host,
    )?;
    accuracy(
        "Common items, at T = 10",
        &task,
        "common=100..=1e5:x10",
        &["8,982", "8,800", "8,088", "3,119"],
        host,
    )?;
    accuracy("Parties, at T = ⌈N/2⌉", &task, "parties=2..=20", &[], host)
}

pub fn threshold(host: &Host) -> Result<()> {
    heading(
        "The threshold as an OR of ANDs",
        "N, T | Gates, published | As written | Optimised | BFV depth, published | As written | Optimised",
    );
    for (n, t, gates, depth) in [
        (3, 2, "5", "3"),
        (10, 5, "1,259", "11"),
        (12, 6, "5,543", "13"),
        // The thesis ran no more than 12 parties on BFV.
        (20, 10, "1,847,559", ""),
    ] {
        let cells = |backend, figure: fn(&Costs) -> u64| {
            let options = Options::on(backend).define("n", n).define("t", t);
            both_ways(&"threshold_sop".into(), &options, host, |costs| {
                count(figure(costs))
            })
            .join(" | ")
        };
        row(&[
            &format!("{n}, {t}"),
            gates,
            &cells(Backend::Boolean, |costs| costs.server.bootstraps),
            depth,
            &match depth {
                "" => " | ".into(),
                _ => cells(Backend::Bfv, |costs| costs.server.depth),
            },
        ]);
    }
    Ok(())
}

pub fn pipelines(host: &Host) -> Result<()> {
    const THREADS: usize = 16;
    let shape = shape(3, 2, 1_000_000);
    let bits = (Bloom::new(shape, Sizing::PerFilter, 0)?.length * shape.parties as u64) as f64;
    let (task, host) = (
        Task::Psi(shape, Sizing::PerFilter),
        host.clone().with_threads(THREADS)?,
    );
    heading(
        "Keystream time for one bit on 16 cores, and one party's upload, at S = 10^6",
        "Pipeline | Published | As written | Optimised",
    );
    for (cipher, backend, published) in [
        ("pasta3", Backend::Bfv, "4.11 ms, 58.8 MiB"),
        ("kreyvium", Backend::Boolean, "313 ms, 3.83 MiB"),
        ("kreyvium", Backend::Shortint, ""),
        ("grain128a", Backend::Boolean, "1,083 ms, 3.83 MiB"),
        ("aes128", Backend::Boolean, "4,107 ms, 3.83 MiB"),
        ("aes128", Backend::Shortint, "4,695 ms, 5.44 MiB"),
        ("rasta_525_5", Backend::Shortint, "18,500 ms"),
        ("rasta_525_5", Backend::Boolean, "about 30,000 ms"),
        ("none", Backend::Boolean, "87.30 GiB"),
        ("none", Backend::Bfv, "943 MiB"),
    ] {
        let cell = |costs: &Costs| {
            format!(
                "{}, {}",
                seconds(costs.stream.seconds / bits),
                bytes(costs.bytes.upload)
            )
        };
        let [written, optimised] = both_ways(&task, &behind(cipher, backend), &host, cell);
        row(&[
            &format!("{cipher} on {backend}"),
            published,
            &written,
            &optimised,
        ]);
    }
    Ok(())
}

pub fn poster(host: &Host) -> Result<()> {
    heading(
        "AES decryption against Kreyvium on boolean (published: level in time between S = 25 and 50; direct FHE uploads 50.4 times as much at S = 500)",
        "S | Filter length | aes128_cbc, as written | Optimised | kreyvium, as written | Optimised | Upload | Direct FHE, compact | Raw",
    );
    let mut pipelines = Vec::new();
    for cipher in ["aes128_cbc", "kreyvium"] {
        for optimize in [false, true] {
            let mut options = behind(cipher, Backend::Boolean);
            options.optimize = optimize;
            pipelines.push(Pipeline::compile(&psi(3, 2, 500), &options)?);
        }
    }
    for items in [10, 25, 50, 75, 100, 200, 500] {
        let length = Bloom::new(shape(3, 2, items), Sizing::PerFilter, 0)?.length;
        let (mut cells, mut sizes) = (vec![count(items), count(length)], Vec::new());
        for pipeline in &pipelines {
            let report = pipeline.with_length(length)?.cost(host);
            cells.push(seconds(report.predicted.server.seconds));
            sizes = vec![report.predicted.bytes.upload];
            sizes.extend(report.direct.iter().flat_map(|d| [d.upload, d.upload_raw]));
        }
        cells.extend(sizes.into_iter().map(bytes));
        row(&[&cells.join(" | ")]);
    }
    Ok(())
}
