//! Each role in a process of its own, on every backend and kind of workload.

use std::fs;

use serde_json::json;

use crate::site::{EVAL, SMALL_PSI, Site};

fn intersects_in_shards(options: &str, shards: u32) {
    let site = Site::with_uploads(options);
    let mut results = Vec::new();
    for shard in (1..=shards).rev() {
        let report = site.run(&format!("{EVAL} --shard {shard}/{shards} -o result{shard}"));
        for count in ["bootstraps", "external_products", "multiplications"] {
            let measured = report["measured"]["server"][count].as_u64().unwrap_or(0);
            assert_eq!(report["predicted"]["server"][count], measured);
        }
        results.push(format!("result{shard}"));
    }
    site.assert_intersects(&results.join(" "));
}

#[test]
fn boolean_with_a_nonce_for_each_segment() {
    intersects_in_shards(
        "--backend boolean --cipher programs.tc:rolling --segment-length 11",
        2,
    );
}

#[test]
fn shortint_with_counter_ranges_and_more_shards_than_segments() {
    intersects_in_shards("--cipher programs.tc:counting --segment-length 20", 3);
}

#[test]
fn a_block_mode_with_segments_that_end_inside_a_block() {
    intersects_in_shards("--cipher programs.tc:chained --segment-length 13", 1);
}

#[test]
fn tgsw_into_a_shortint_workload() {
    intersects_in_shards(
        "--backend tgsw --cipher programs.tc:counting --segment-length 16",
        1,
    );
}

#[test]
fn bfv_with_field_elements() {
    intersects_in_shards(
        "--backend bfv --cipher programs.tc:affine --segment-length 15",
        2,
    );
}

#[test]
fn a_vote_takes_a_row_from_each_party() {
    let site = Site::new();
    site.keygen("vote --parties 2 --threshold 2 --max-items 4 --cipher none --backend bfv");
    site.write(
        "all",
        "voter,roof,lift,shed\nnorth,yes,no,yes\nsouth,no,no,no\n",
    );
    site.write("own", "roof;lift;shed\n0;1;1\n");
    site.write("other", "lift;roof;shed\n0;1;1\n");
    site.run("encrypt --job job --party 1 all -o upload1");
    site.run("encrypt --job job --party 2 other -o upload2");
    site.refuses(&format!("{EVAL} -o result"), "upload2", "proposals differ");
    site.run("encrypt --job job --party 2 own -o upload2");
    site.run(&format!("{EVAL} -o result"));
    assert_eq!(site.decrypt("result")["passed"], json!(["shed"]));
    assert_eq!(
        site.run("match --job job output")["passed"],
        json!(["shed"])
    );
}

#[test]
fn a_circuit_takes_secret_and_public_inputs() {
    let site = Site::new();
    site.keygen("programs.tc:masked --length 3 --segment-length 2");
    site.write("a", "10\n20\n30\n");
    site.write("masks", "02\n04\n06\n");
    site.run("encrypt --job job --party 1 a -o upload1");
    site.refuses(
        "encrypt --job job --party 2 --input a=00 -o upload2",
        "",
        "not an input of party 2",
    );
    site.run("encrypt --job job --party 2 --input b=1 -o upload2");
    site.refuses(&format!("{EVAL} -o result"), "", "`mask` is missing");
    site.run(&format!("{EVAL} --input mask=@masks --shard 1/2 -o first"));
    site.run(&format!("{EVAL} --input mask=00 --shard 2/2 -o second"));
    site.refuses(
        "decrypt --job job --secret key first second -o output",
        "second",
        "public inputs",
    );
    site.run(&format!("{EVAL} --input mask=@masks --shard 2/2 -o second"));
    assert_eq!(site.decrypt("second first")["output"], "132537");
}

#[test]
fn a_cipher_alone_carries_a_file() {
    let site = Site::new();
    let too_many =
        "keygen programs.tc:nonceless --length 16 --segment-length 8 -o job --secret key";
    site.refuses(too_many, "", "distinct nonces");
    site.keygen("programs.tc:nonceless --length 16");
    site.write("message", [0xca, 0xfe]);
    site.refuses(
        "encrypt --job job --party 1 --input key=1,0,0,1 -o upload",
        "",
        "drawn afresh",
    );
    site.run("encrypt --job job --party 1 message -o upload");
    site.run("eval --job job upload -o result");
    assert_eq!(site.decrypt("result")["output"], "cafe");
}

#[test]
fn a_cipher_alone_takes_the_public_key_on_backends_that_could_use_the_secret_one() {
    for (cipher, data) in [
        ("programs.tc:affine --length 4", "7,0,65536,9"),
        ("programs.tc:counting --length 16 --backend tgsw", "cafe"),
    ] {
        let site = Site::new();
        let seeded = format!("keygen {cipher} --uploader key-holder -o job --secret key");
        site.refuses(&seeded, "", "only the public key");
        site.keygen(cipher);
        site.run(&format!(
            "encrypt --job job --party 1 --input data={data} -o upload"
        ));
        site.run("eval --job job upload -o result");
        let output = site.decrypt("result")["output"].to_string();
        assert_eq!(output.trim_matches(['[', ']', '"']), data);
    }
}

#[test]
fn secrets_stay_private_and_are_never_overwritten() {
    let site = Site::new();
    let keygen = format!("keygen {SMALL_PSI} --cipher none");
    site.refuses(
        &format!("{keygen} -o job --secret job/../job/key"),
        "key",
        "inside",
    );
    site.refuses(
        &format!("{keygen} -o job --secret key --seed 1"),
        "",
        "--seed",
    );
    site.refuses(
        &format!("{keygen} -o job --secret key --backend clear"),
        "",
        "no keys",
    );
    assert!(!site.path("job").exists() && !site.path("key").exists());

    site.run(&format!("{keygen} -o job --secret key"));
    let secret = site.read("key");
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(site.path("key").metadata().unwrap().mode() & 0o777, 0o600);
    }
    site.refuses(
        &format!("{keygen} -o another --secret key"),
        "key",
        "never overwritten",
    );
    site.refuses(
        &format!("{keygen} -o job --secret another"),
        "job",
        "not empty",
    );
    let encrypt = "encrypt --job job --party 1 list1";
    site.refuses(&format!("{encrypt} -o key"), "key", "a secret key");
    site.refuses(&format!("{encrypt} -o list1"), "list1", "also an input");
    site.refuses(
        &format!("{encrypt} -o job/public.key"),
        "public.key",
        "also an input",
    );
    site.refuses(&format!("{encrypt} -o upload --seed 1"), "", "--seed");
    site.refuses("eval --job job key -o result", "key", "a secret key");
    assert_eq!(site.read("key"), secret);

    site.write("job/notes", &secret);
    site.refuses(&format!("{encrypt} -o upload"), "notes", "inside");
    fs::remove_file(site.path("job/notes")).unwrap();
    site.run(&format!("{keygen} -o job --secret key --force"));
    assert_ne!(site.read("key"), secret);
}
