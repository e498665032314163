//! Inputs for a pipeline, with the result that they should give. The runtime's tests share this file.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use transom_ciphers_dsl::{Source, load};
use transom_costmodel::{Estimate, Profile, Scenario};
use transom_ir::random::Values;
use transom_ir::{Inputs, Pipeline, Program, Segment, Stream};
use transom_lowering::{Backend, Options, Plan};

/// A small cipher with public matrices, a shift, squares and a key that is added at the end.
pub const TOY: &str = "
    const F = zp(65537);
    const T = 6;
    fn element(mut g: xof) -> F { return F(int(draw(mut g, u16))); }
    fn affine(mut g: xof, x: [F; T]) -> [F; T] {
        let m = [[element(mut g) for j in 0..T] for i in 0..T];
        return m @ x + [element(mut g) for j in 0..T];
    }
    cipher toy(secret key: [F; T], public nonce: u64) -> [F; T] {
        stream i {
            var g = shake128(split_be([nonce, u64(i)], u8));
            let x = affine(mut g, key);
            emit affine(mut g, x + ([0] ++ x[0..T - 1] ** 2)) + key;
        }
    }";

pub fn parse(text: &str) -> Program {
    Source::from_text("test.tc", text)
        .and_then(|source| source.program(&[]))
        .unwrap_or_else(|error| panic!("{error}"))
}

pub fn threshold(parties: usize) -> Program {
    let defines = [("n", parties), ("t", parties.div_ceil(2))];
    load(
        "threshold",
        &defines.map(|(name, value)| (name.into(), value.to_string())),
    )
    .unwrap()
}

pub fn pipeline(
    cipher: impl Into<Option<Program>>,
    workload: impl Into<Option<Program>>,
) -> Pipeline {
    Pipeline {
        cipher: cipher.into(),
        workload: workload.into(),
    }
}

pub fn tuned_for(length: u64) -> Options {
    Options {
        length,
        ..Options::new(Backend::Bfv)
    }
}

pub fn estimate(plan: &Plan, length: u64) -> Estimate {
    plan.estimate(Scenario { length, threads: 2 }, &Profile::reference())
}

pub fn choice(plan: &Plan, name: &str) -> String {
    estimate(plan, 1)
        .choices
        .into_iter()
        .find(|choice| choice.0 == name)
        .unwrap()
        .1
}

pub struct Case {
    pub segment: Segment,
    /// What each party encrypts under FHE.
    pub secrets: Vec<Vec<u64>>,
    pub expected: Vec<u64>,
}

impl Case {
    /// Without a workload, the cipher decrypts a message.
    pub fn random(pipeline: &Pipeline, plan: &Plan, length: usize) -> Self {
        let mut segment = Segment {
            length: length as u64,
            ..Segment::default()
        };
        let (mut secrets, expected) = match &pipeline.workload {
            Some(workload) => {
                let values = Values::new(workload, length, 7);
                segment.public.clone_from(&values.public);
                (
                    workload.signature.deal(&values.secret),
                    workload.evaluate(&values.inputs(), length).unwrap(),
                )
            }
            None => {
                let mut rng = ChaCha8Rng::seed_from_u64(7);
                let message: Vec<_> = (0..length).map(|_| rng.random_range(0..65537)).collect();
                (vec![message.clone()], message)
            }
        };
        for (party, secret) in secrets.iter_mut().enumerate() {
            let Some(cipher) = &pipeline.cipher else {
                break;
            };
            let Values { key, nonce, .. } = Values::new(cipher, 0, party as u64);
            let arranged = plan.arrange(party, segment.length, std::mem::replace(secret, key));
            assert_eq!(
                arranged.len() as u64,
                plan.arranged_length(pipeline.party_widths()[party], segment.length)
            );
            let counter = if cipher.is_seekable() { 5 } else { 0 };
            let ciphertext = Some(cipher.encrypt(secret, &nonce, counter, &arranged).unwrap());
            segment.streams.push(Stream {
                nonce,
                counter,
                ciphertext,
            });
        }
        Self {
            segment,
            secrets,
            expected,
        }
    }

    pub fn keystream(
        cipher: &Program,
        key: Vec<u64>,
        nonce: Vec<u64>,
        counter: u64,
        length: usize,
    ) -> Self {
        let inputs = Inputs {
            key: &key,
            nonce: &nonce,
            counter,
            ..Inputs::default()
        };
        let mut expected = cipher
            .evaluate(&inputs, cipher.signature.steps_for(length as u64) as usize)
            .unwrap();
        expected.truncate(length);
        let streams = vec![Stream {
            nonce,
            counter,
            ciphertext: None,
        }];
        Self {
            segment: Segment {
                length: length as u64,
                streams,
                public: Vec::new(),
            },
            secrets: vec![key],
            expected,
        }
    }
}
