//! Bytes that do not fit the plan are errors.

use transom_lowering::Plan;
use transom_runtime::{Error, Meter, Randomness, scheme};

use crate::small_filip;
use crate::support::{alone, keystream, options};

/// Empty, cut short, extended, and of another version.
fn damaged(bytes: &[u8]) -> [Vec<u8>; 5] {
    [
        Vec::new(),
        bytes[..3].to_vec(),
        bytes[..bytes.len() - 1].to_vec(),
        [bytes, &[0]].concat(),
        [&[2], &bytes[1..]].concat(),
    ]
}

fn with_count(bytes: &[u8], count: u64) -> Vec<u8> {
    [&bytes[..1], &count.to_le_bytes(), &bytes[9..]].concat()
}

fn is_malformed<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Malformed(_)))
}

#[test]
fn every_role_refuses_damaged_bytes() {
    let plan = Plan::lower(&alone(&small_filip()), &options()).unwrap();
    let (scheme, rng) = (scheme(&plan).unwrap(), &mut Randomness::from_seed(0));
    let keys = scheme.generate_keys(rng).unwrap();
    let upload = scheme.encrypt(&keys.public, 0, &[1; 64], rng).unwrap();
    let server = scheme.server(&keys.evaluation).unwrap();
    let evaluate = |nonce: usize, uploads: &[&[u8]]| {
        let mut result = Vec::new();
        let mut sink = |chunk| {
            result = chunk;
            Ok(())
        };
        let segment = keystream(vec![0; nonce], 3);
        server.evaluate(&segment, uploads, &Meter::default(), &mut sink)?;
        Ok::<_, Error>(result)
    };
    let chunk = evaluate(128, &[&upload]).unwrap();

    for key in damaged(&keys.public).iter().chain([&*keys.secret]) {
        assert!(is_malformed(scheme.encrypt(key, 0, &[1; 64], rng)));
    }
    for (party, scalars) in [(1, &[1; 64][..]), (0, &[1; 63]), (0, &[2; 64])] {
        assert!(is_malformed(scheme.encrypt(
            &keys.public,
            party,
            scalars,
            rng
        )));
    }
    for key in damaged(&keys.evaluation) {
        assert!(is_malformed(scheme.server(&key)));
    }
    for upload in damaged(&upload)
        .into_iter()
        .chain([with_count(&upload, u64::MAX)])
    {
        assert!(is_malformed(evaluate(128, &[&upload])));
    }
    assert!(is_malformed(evaluate(128, &[])));
    assert!(evaluate(127, &[&upload]).is_err());
    for key in damaged(&keys.secret) {
        assert!(is_malformed(scheme.decrypt(&key, &chunk)));
    }
    let miscounted = [0, 4, u64::MAX].map(|count| with_count(&chunk, count));
    for chunk in damaged(&chunk).into_iter().chain(miscounted) {
        assert!(is_malformed(scheme.decrypt(&keys.secret, &chunk)));
    }
}
