//! Three ways to keep a cipher's file under test from `cargo test`.
#![cfg(test)]

use transom::snapshot::{Review, Snapshot};
use transom::{Backend, Check, Options, Pipeline, Result};

const CIPHER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ciphers/ripple.tc");

#[test]
fn the_files_own_tests_pass() -> Result<()> {
    let check = Check::of(CIPHER, &[])?;
    assert!(check.passed, "{:#?}", check.tests);
    Ok(())
}

/// What `transom snapshot` does. It passes when a newer Transom finds a cheaper plan.
#[test]
fn the_cipher_is_the_same_and_no_dearer() -> Result<()> {
    let review = Review::compare(CIPHER, None)?;
    assert!(review.passed, "{review}");
    Ok(())
}

/// With `insta` every change fails, gains too, until `cargo insta review` accepts it.
#[test]
fn gates_as_written() -> Result<()> {
    let mut options = Options::on(Backend::Boolean).define("WARM_UP", 128);
    options.optimize = false;
    insta::assert_snapshot!(Snapshot::of(&Pipeline::compile(&CIPHER.into(), &options)?)?);
    Ok(())
}
