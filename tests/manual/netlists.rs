//! A `.tc` program that is written as a netlist keeps its ports and its values.

use serde_json::Value;

use crate::transom;

fn output_of_netlist(source: &str, program: &str, inputs: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("own.tc"), source).unwrap();
    let written = transom(
        folder.path(),
        &format!("compile {program} -O0 --backend boolean --emit blif -o out.blif"),
    );
    assert!(written.status.success(), "{written:?}");
    let ran = transom(
        folder.path(),
        &format!("run out.blif --backend clear --json {inputs}"),
    );
    let report: Value = serde_json::from_slice(&ran.stdout).unwrap();
    report["output"]
        .as_str()
        .unwrap_or_else(|| panic!("{report}"))
        .into()
}

#[test]
fn work_on_public_inputs_becomes_gates() {
    let source = "circuit c(secret a: u8, public b: u8) -> u8 { assert b != 0; return a + b * b; }";
    assert_eq!(
        output_of_netlist(source, "own.tc", "--input a=1 --input b=9"),
        "52"
    );
}

#[test]
fn a_cipher_gives_its_first_step() {
    let source = "
        cipher c(secret key: [u8; 2], public nonce: u8) -> u8 {
            stream i in 5..9 { emit key[i % 2] + nonce * i; }
        }";
    assert_eq!(
        output_of_netlist(source, "own.tc", "--input key=0x2010 --input nonce=3"),
        "2f"
    );
}
