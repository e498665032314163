//! Regenerates the counterpart of each table in the papers that Transom builds on, as written
//! (`-O0`) and optimised, in Markdown.
//!
//!     cargo run --release --example paper_tables [TABLE...]
//!
//! Counts and accuracy compare exactly. Seconds are predictions for this machine, where it is
//! calibrated, and the published ones come from other machines.

mod ciphers;
mod intersection;

use transom::report::Costs;
use transom::{Host, Options, Pipeline, Profile, Result, Task};

type Table = fn(&Host) -> Result<()>;

const TABLES: [(&str, Table); 7] = [
    ("filters", intersection::filters),
    ("parties", intersection::parties),
    ("threshold", intersection::threshold),
    ("pipelines", intersection::pipelines),
    ("poster", intersection::poster),
    ("chacha", ciphers::chacha),
    ("filip", ciphers::filip),
];

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names = TABLES.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "there is no table `{unknown}`; the tables are: {}",
            names.join(", ")
        );
        std::process::exit(2);
    }
    let host = Host::default().with_profile(Profile::cached()?.unwrap_or_else(Profile::built_in));
    println!("Profile: {}", host.profile.provenance());
    for (name, table) in TABLES {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            table(&host)?;
        }
    }
    Ok(())
}

fn heading(title: &str, columns: &str) {
    println!(
        "\n## {title}\n\n| {columns} |\n|{}",
        "---|".repeat(columns.split('|').count())
    );
}

fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

/// A cell for the program as written and one for it optimised, or the fact of a refusal.
fn both_ways(
    task: &Task,
    options: &Options,
    host: &Host,
    cell: impl Fn(&Costs) -> String,
) -> [String; 2] {
    [false, true].map(|optimize| {
        let mut options = options.clone();
        options.optimize = optimize;
        let pipeline = Pipeline::compile(task, &options);
        pipeline.map_or("refused".into(), |p| cell(&p.predict(host).predicted))
    })
}
