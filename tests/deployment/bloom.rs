//! Filter sizes and false items, against the published figures and by simulation.

use transom::workload::{Bloom, Shape, Sizing, Synthetic};

fn shape(parties: usize, threshold: usize, max_items: u64) -> Shape {
    Shape {
        parties,
        threshold,
        max_items,
    }
}

fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() <= tolerance,
        "{found} is not near {expected}"
    );
}

#[test]
fn per_filter_lengths_are_the_published_ones() {
    let published = [
        (10, 48),
        (25, 168),
        (50, 408),
        (75, 674),
        (100, 959),
        (200, 2_206),
        (500, 6_468),
        (1_000, 14_378),
        (10_000, 191_702),
        (100_000, 2_396_265),
        (1_000_000, 28_755_176),
    ];
    for (items, length) in published {
        let bloom = Bloom::new(shape(3, 2, items), Sizing::PerFilter, 0).unwrap();
        assert_eq!(bloom.length, length, "{items} items");
    }
}

#[test]
fn predicted_false_items_are_near_the_published_ones() {
    let published = [
        (shape(3, 2, 10_000), 10, 595.0),
        (shape(3, 2, 100_000), 10, 2_667.0),
        (shape(3, 2, 1_000_000), 10, 9_868.0),
        (shape(20, 2, 1_000_000), 10, 19_999_268.0),
        (shape(20, 10, 1_000_000), 10, 8_976.0),
        (shape(20, 10, 1_000_000), 1_000, 8_800.0),
        (shape(20, 10, 1_000_000), 10_000, 8_088.0),
        (shape(20, 10, 1_000_000), 100_000, 3_119.0),
    ];
    for (shape, common, false_items) in published {
        let bloom = Bloom::new(shape, Sizing::PerFilter, 0).unwrap();
        let predicted = Synthetic {
            shape,
            common,
            seed: 0,
        }
        .predict(&bloom);
        assert_near(predicted.false_items, false_items, 0.1);
    }
}

#[test]
fn a_draw_agrees_with_the_prediction_and_misses_nothing() {
    for shape in [shape(3, 2, 10_000), shape(8, 4, 2_000)] {
        let bloom = Bloom::new(shape, Sizing::PerFilter, 1).unwrap();
        let sets = Synthetic {
            shape,
            common: 10,
            seed: 1,
        };
        let accuracy = sets.evaluate(&bloom).unwrap();
        assert_eq!(accuracy.recall(), 1.0);
        assert_near(
            accuracy.false_positive_rate(),
            sets.predict(&bloom).false_positive_rate,
            0.15,
        );
    }
}

#[test]
fn the_default_gives_under_a_hundredth_of_a_false_item_a_run() {
    const RUNS: u64 = 2_000;
    for shape in [shape(3, 2, 20), shape(2, 2, 1), shape(4, 3, 3)] {
        let false_items = |seed| {
            let bloom = Bloom::new(shape, Sizing::default(), seed).unwrap();
            let common = shape.max_items / 5;
            let accuracy = Synthetic {
                shape,
                common,
                seed,
            }
            .evaluate(&bloom)
            .unwrap();
            assert_eq!(accuracy.found_items, common);
            accuracy.false_items
        };
        let total: u64 = (0..RUNS).map(false_items).sum();
        assert!(total * 100 < RUNS, "{total} false items for {shape:?}");
    }
}

/// The hardest lists: every item is one holder short of the threshold.
#[test]
fn the_default_holds_for_items_just_under_the_threshold() {
    const RUNS: u64 = 2_000;
    let list = |name: &str| (0..4).map(|i| format!("{name}{i}")).collect::<Vec<_>>();
    let (pair, single) = (list("pair"), list("single"));
    let false_items = |seed| {
        let bloom = Bloom::new(shape(3, 3, 4), Sizing::default(), seed).unwrap();
        let result: Vec<_> = bloom
            .filter(&pair)
            .iter()
            .zip(bloom.filter(&single))
            .map(|(a, b)| a & b)
            .collect();
        (bloom.matches(&result, &pair).len() + bloom.matches(&result, &single).len()) as u64
    };
    assert!((0..RUNS).map(false_items).sum::<u64>() * 100 < RUNS);
}

#[test]
fn twenty_addresses_take_a_short_filter() {
    let bloom = Bloom::new(shape(3, 2, 20), Sizing::default(), 0).unwrap();
    assert_eq!((bloom.length, bloom.hashes), (808, 14));
}

#[test]
fn senseless_shapes_are_refused() {
    for shape in [
        shape(3, 0, 5),
        shape(3, 4, 5),
        shape(0, 0, 5),
        shape(3, 2, 0),
        shape(3, 2, u64::MAX),
    ] {
        assert!(
            Bloom::new(shape, Sizing::default(), 0).is_err(),
            "{shape:?}"
        );
    }
}
