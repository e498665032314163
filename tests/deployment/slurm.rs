//! `eval --slurm` against the real Slurm that `.ci/with-slurm` starts.

use std::fs;
use std::io::Write;

use crate::site::{EVAL, Site, json};

#[test]
fn failed_shards_are_reported_and_only_they_are_submitted_again() {
    if std::env::var_os("TRANSOM_TEST_SLURM").is_none() {
        // Unlike `eprintln!`, this is not captured.
        let message =
            "SKIPPED: the Slurm test has no Slurm; `.ci/with-slurm cargo test` starts one";
        return writeln!(std::io::stderr(), "{message}").unwrap();
    }
    let site = Site::with_uploads("--cipher none --segment-length 8");
    fs::create_dir(site.path("it's 100%")).unwrap();
    let eval = |sbatch: &str| {
        let mut command = site.command(&format!("{EVAL} --slurm 3 --threads 1"));
        command
            .args(["-o", "it's 100%/result", "--", sbatch])
            .output()
            .unwrap()
    };
    let refusal = json(&eval("--partition=absent"), 2);
    assert!(
        refusal["errors"][0]["message"]
            .as_str()
            .unwrap()
            .contains("partition")
    );

    let obstacle = "it's 100%/result.shards/shard-2-of-3.checkpoint";
    site.write(obstacle, "not a folder");
    let errors = json(&eval("--partition=p"), 2)["errors"].clone();
    assert_eq!(errors.as_array().unwrap().len(), 1);
    assert!(
        errors[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("shard 2/3 failed: error"),
        "{errors}"
    );

    fs::remove_file(site.path(obstacle)).unwrap();
    let rerun = eval("--partition=p");
    json(&rerun, 0);
    let said = String::from_utf8(rerun.stderr).unwrap();
    assert!(
        ["--array=2 ", "--time=", "--mem="]
            .iter()
            .all(|option| said.contains(option)),
        "{said}"
    );
    assert_eq!(site.names("it's 100%", ""), ["result"]);
    fs::rename(site.path("it's 100%/result"), site.path("result")).unwrap();
    site.assert_intersects("result");
}
