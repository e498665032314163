//! Sets filter lengths and false items against those in Ras's thesis "Transieve" (TU Delft, 2026).

use transom::units::count;

use crate::{Check, Result, Transom, error, number};

/// Each sweep with the published length and false items of its points, where those are over 500.
const SWEEPS: [(&str, &[(f64, f64)]); 3] = [
    (
        "--parties 3 --threshold 2 --vary max-items=1e4,1e5,1e6",
        &[(191_702.0, 595.0), (2_396_265.0, 2667.0), (LONGEST, 9868.0)],
    ),
    (
        "--parties 20 --max-items 1e6 --vary threshold=2,10",
        &[(LONGEST, 19_999_268.0), (LONGEST, 8976.0)],
    ),
    (
        "--parties 20 --threshold 10 --max-items 1e6 --vary common=1e2,1e3,1e4,1e5",
        &[
            (LONGEST, 8982.0),
            (LONGEST, 8800.0),
            (LONGEST, 8088.0),
            (LONGEST, 3119.0),
        ],
    ),
];

const LONGEST: f64 = 28_755_176.0;

pub fn check(transom: &Transom) -> Result<Vec<Check>> {
    println!("| `transom sweep psi` | At | False items, published | Measured | Predicted |");
    println!("|---|---|---|---|---|");
    let mut worst = [0.0_f64; 3];
    for (arguments, published) in SWEEPS {
        let sweep = format!("sweep psi --sizing per-filter --backend clear {arguments}");
        let sweep = transom.json(&sweep)?;
        for (index, &(length, false_items)) in published.iter().enumerate() {
            let point = &sweep["points"][index];
            let figure = |name: &str| number(&point["accuracy"][name]);
            let (measured, predicted) = (figure("false_items")?, figure("predicted_false_items")?);
            let cells = [false_items, measured, predicted].map(|items| count(items.round() as u64));
            println!(
                "| `{arguments}` | {} | {} |",
                point["value"],
                cells.join(" | ")
            );
            let errors = [
                figure("filter_length")? - length,
                error([measured, false_items]),
                error([predicted, false_items]),
            ];
            worst = std::array::from_fn(|kind| worst[kind].max(errors[kind].abs()));
        }
    }
    println!();
    Ok(vec![
        Check::new("Filter lengths, worst difference", worst[0], 0.0),
        Check::new("False items measured, worst error, %", worst[1], 15.0),
        Check::new("False items predicted, worst error, %", worst[2], 15.0),
    ])
}
