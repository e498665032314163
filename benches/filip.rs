//! Runs the known-answer vectors of the three FiLIP instances under encryption, at full size.
//!
//!     cargo bench --bench filip [-- INSTANCE...]

use std::error::Error;

use serde_json::Value;
use transom::{Backend, Host, Inputs, Options, Pipeline, RunOptions, units};

const VECTORS: [&str; 3] = [
    include_str!("../tests/vectors/filip_144.json"),
    include_str!("../tests/vectors/filip_1216.json"),
    include_str!("../tests/vectors/filip_1280.json"),
];

fn run_case(cipher: &str, case: &Value) -> Result<(), Box<dyn Error>> {
    let field = |name| case[name].as_str().ok_or("a vector lacks a field");
    let expected = field("keystream")?;
    let bits = 4 * expected.len() as u64;
    let mut options = Options::on(Backend::Tgsw);
    options.length = Some(bits);
    let inputs = Inputs::default()
        .set("key", field("key")?)?
        .set("nonce", field("nonce")?)?;
    let pipeline = Pipeline::compile(&cipher.into(), &options)?;
    let report = pipeline.run(&RunOptions::with_inputs(inputs), &Host::default(), &())?;

    assert_eq!(report.output().ok_or("no output")?.to_string(), expected);
    let measured = report.measured.as_ref().ok_or("nothing was measured")?;
    let [noise, bound] = [measured, &report.predicted]
        .map(|costs| costs.noise.as_ref().map_or(f64::NAN, |noise| noise.bits));
    assert!(
        noise <= bound,
        "the noise, 2^{noise}, is above its bound of 2^{bound}"
    );
    println!(
        "{cipher:<10} {bits:>5} {:>14} {:>9.2} {:>8.2} {noise:>6.1} {bound:>6.1} {:>9}",
        measured.stream.external_products / bits,
        measured.setup.seconds,
        1e3 * measured.stream.seconds / bits as f64,
        units::bytes(measured.bytes.encrypted),
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    println!("cipher      bits products a bit set-up, s ms a bit  noise  bound    upload");
    for vectors in VECTORS {
        let vectors: Value = serde_json::from_str(vectors)?;
        let cipher = vectors["cipher"]
            .as_str()
            .ok_or("the vectors name no cipher")?;
        if wanted.is_empty() || wanted.iter().any(|name| name == cipher) {
            for case in vectors["cases"].as_array().ok_or("there are no cases")? {
                run_case(cipher, case)?;
            }
        }
    }
    Ok(())
}
