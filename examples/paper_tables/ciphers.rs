//! The tables of Jacob and Pereira on ChaCha20, and of Hoffmann, Méaux and Ricosset on FiLIP.

use transom::report::Costs;
use transom::units::{bytes, count, seconds};
use transom::{Backend, Host, Objective, Options, Result, TgswEvaluation};

use crate::{both_ways, heading, row};

/// ChaCha20 as that paper writes it, with every input and each first carry encrypted.
const PAPER_CHACHA: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/examples/circuits/chacha20_gates.tc"
);

pub fn chacha(host: &Host) -> Result<()> {
    heading(
        "Bootstraps for one block",
        "Cipher | Variant | Published | As written | Optimised",
    );
    let bootstraps = |costs: &Costs| count(costs.stream.bootstraps + costs.workload.bootstraps);
    let gates = both_ways(
        &PAPER_CHACHA.into(),
        &Options::on(Backend::Boolean),
        host,
        bootstraps,
    );
    row(&["chacha20", "gates", "64,000", &gates.join(" | ")]);
    for (cipher, precision, published) in [
        ("chacha20", 2, "37,040"),
        ("chacha20", 3, "15,872"),
        ("aes128", 2, "44,288"),
        ("aes128", 3, "17,088"),
        ("aes128", 4, "4,224"),
        ("aes128", 8, "1,664"),
    ] {
        let mut options = Options::on(Backend::Shortint);
        (options.precision, options.minimize) = (Some(precision), Objective::Bootstraps);
        let cells = both_ways(&cipher.into(), &options, host, bootstraps);
        row(&[
            cipher,
            &format!("{precision}-bit tables"),
            published,
            &cells.join(" | "),
        ]);
    }
    Ok(())
}

pub fn filip(host: &Host) -> Result<()> {
    const BITS: u64 = 1024;
    let host = host.clone().with_threads(1)?;
    heading(
        "FiLIP on one core: time for a bit, operations for a bit, and the encrypted key",
        "Cipher | Evaluation | Published | As written | Optimised",
    );
    let internal = (
        "TGSW throughout",
        Backend::Tgsw,
        Some(TgswEvaluation::Internal),
    );
    let external = (
        "TGSW into TLWE",
        Backend::Tgsw,
        Some(TgswEvaluation::External),
    );
    let gates = ("bootstrapped gates", Backend::Boolean, None);
    for (cipher, (name, backend, evaluation), published) in [
        ("filip_1216", internal, "1.9 s, 800 MB"),
        ("filip_1216", external, "1.0 s, 2,680 MB"),
        ("filip_1216", gates, "22.7 s, 1,215 gates"),
        ("filip_1280", internal, "2.2 s, 200 MB"),
        ("filip_1280", external, "1.2 s, 800 MB"),
        ("filip_1280", gates, "25.8 s, 1,279 gates"),
        ("filip_144", internal, "2.5 s, 800 MB"),
        ("filip_144", external, ""),
    ] {
        let mut options = Options::on(backend);
        (options.length, options.tgsw_evaluation) = (Some(BITS), evaluation);
        let cells = both_ways(
            &cipher.into(),
            &options,
            &host,
            |Costs {
                 stream,
                 bytes: sizes,
                 ..
             }| {
                let operations = (stream.bootstraps + stream.external_products) / BITS;
                format!(
                    "{}, {}, {}",
                    seconds(stream.seconds / BITS as f64),
                    count(operations),
                    bytes(sizes.encrypted)
                )
            },
        );
        row(&[cipher, name, published, &cells.join(" | ")]);
    }
    Ok(())
}
