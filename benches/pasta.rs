//! Pasta-3 on `bfv` against `tfhe::transciphering`'s Kreyvium, in one run on all cores.
//!
//! `cargo bench --bench pasta` takes about three minutes of two idle cores. Pasta's time is the
//! server's whole time, its set-up and public work included. Kreyvium's leaves out the warm-up.

mod peer;

use std::error::Error;

use transom::{Backend, Host, Inputs, Options, Pipeline, RunOptions};

const LENGTHS: [u64; 2] = [1 << 16, 1 << 21];

fn main() -> Result<(), Box<dyn Error>> {
    let per_bit = peer::kreyvium_seconds_per_bit();
    println!(
        "Kreyvium in tfhe::transciphering: {:.1} ms a bit\n",
        per_bit * 1e3
    );
    println!(
        "| Pasta-3 words | Server, s | ms a word | Times faster than a Kreyvium bit | Layout |"
    );
    println!("|---|---|---|---|---|");
    for length in LENGTHS {
        let mut options = Options::on(Backend::Bfv);
        options.length = Some(length);
        let pipeline = Pipeline::compile(&"pasta3".into(), &options)?;
        let report = pipeline.run(
            &RunOptions::with_inputs(Inputs::default()),
            &Host::default(),
            &(),
        )?;
        let measured = report.measured.as_ref().filter(|_| report.is_correct());
        let seconds = measured.ok_or("the keystream is wrong")?.server.seconds;
        let per_word = seconds / length as f64;
        let layout = report.choices.iter().find(|(name, _)| name == "layout");
        println!(
            "| {length} | {seconds:.1} | {:.4} | {:.0} | {} |",
            per_word * 1e3,
            per_bit / per_word,
            layout.map_or("", |(_, text)| text),
        );
    }
    Ok(())
}
