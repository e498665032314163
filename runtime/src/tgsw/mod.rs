//! Runs plans of the `tgsw` backend.

mod calibrate;
mod download;
mod encryption;
mod format;
mod fourier;
mod gates;
mod ring;
mod stream;
mod switching;
mod upload;

pub(crate) use calibrate::calibrate;
use encryption::{Encrypt, PublicKey, SecretKey};
use format::{Reader, header};
use stream::{Context, Stream};
use switching::EvaluationKeys;
use transom_ir::{Phase, Segment};
use transom_lowering::BackendPlan;
use transom_lowering::tgsw::Plan;
use upload::Upload;

use crate::{Decrypted, Error, Keys, Meter, Randomness, ResultSink, Scheme, Server};

pub(crate) fn scheme(plan: &Plan) -> Result<Box<dyn Scheme + '_>, Error> {
    plan.verify()?;
    Ok(Box::new(Tgsw { plan }))
}

struct Tgsw<'a> {
    plan: &'a Plan,
}

impl Scheme for Tgsw<'_> {
    fn generate_keys(&self, randomness: &mut Randomness) -> Result<Keys, Error> {
        let secret = SecretKey::generate(randomness);
        let mut evaluation = header();
        EvaluationKeys::generate(&mut evaluation, &secret, self.plan.parameters(), randomness);
        Ok(Keys {
            secret: secret.to_bytes(),
            public: secret.public_key(randomness),
            evaluation,
        })
    }

    fn encrypt(
        &self,
        key: &[u8],
        party: usize,
        scalars: &[u64],
        randomness: &mut Randomness,
    ) -> Result<Vec<u8>, Error> {
        let widths = self.plan.party_widths();
        let Some(&width) = widths.get(party) else {
            let problem = format!("there is no party {} among {}", party + 1, widths.len());
            return Err(Error::Malformed(problem));
        };
        let count = scalars.len();
        let columns = match self.plan.key_bits() {
            Some(bits) if count as u64 == bits => 1,
            None if count.is_multiple_of(width) => width,
            Some(bits) => {
                let problem = format!("the key has {count} bits, but {bits} are needed");
                return Err(Error::Malformed(problem));
            }
            None => {
                let problem = format!("{count} bits are not whole positions of {width} bits");
                return Err(Error::Malformed(problem));
            }
        };
        if scalars.iter().any(|&scalar| scalar > 1) {
            return Err(Error::Malformed("a secret input is not a bit".into()));
        }
        let parameters = self.plan.parameters();
        let key: Box<dyn Encrypt> = if parameters.seeded {
            Box::new(SecretKey::from_bytes(key)?)
        } else {
            Box::new(PublicKey::from_bytes(key)?)
        };
        Ok(upload::encrypt(
            &*key, parameters, columns, scalars, randomness,
        ))
    }

    fn server(&self, evaluation_keys: &[u8]) -> Result<Box<dyn Server + '_>, Error> {
        let parameters = self.plan.parameters();
        let reader = Reader::open("the evaluation key", evaluation_keys)?;
        let own = reader.finish(parameters.evaluation_key_bytes() - header().len() as u64)?;
        Ok(Box::new(TgswServer {
            plan: self.plan,
            keys: EvaluationKeys::read(own, parameters),
        }))
    }

    fn decrypt(&self, secret_key: &[u8], chunk: &[u8]) -> Result<Decrypted, Error> {
        download::decrypt(
            self.plan.download(),
            &SecretKey::from_bytes(secret_key)?,
            chunk,
        )
    }
}

struct TgswServer<'a> {
    plan: &'a Plan,
    keys: EvaluationKeys,
}

impl<'a> TgswServer<'a> {
    fn uploads(&self, encrypted: &[&'a [u8]], length: u64) -> Result<Vec<Upload<'a>>, Error> {
        let (plan, widths) = (self.plan, self.plan.party_widths());
        if encrypted.len() != widths.len() {
            let (found, expected) = (encrypted.len(), widths.len());
            let problem = format!("there are {found} uploads, but {expected} parties");
            return Err(Error::Malformed(problem));
        }
        let read = |(bytes, width): (&&'a [u8], usize)| {
            let (columns, rows) = plan.key_bits().map_or((width, length), |bits| (1, bits));
            Upload::read(bytes, plan.parameters(), columns, rows)
        };
        encrypted.iter().zip(widths).map(read).collect()
    }
}

impl Server for TgswServer<'_> {
    fn evaluate(
        &self,
        segment: &Segment,
        encrypted: &[&[u8]],
        meter: &Meter,
        sink: &mut ResultSink<'_>,
    ) -> Result<(), Error> {
        let plan = self.plan;
        let context = Context {
            plan,
            keys: &self.keys,
            uploads: self.uploads(encrypted, segment.length)?,
            meter,
        };
        let steps = context.metered(Phase::Setup, |_| plan.steps(segment, 0))?;
        let (total, chunk) = (steps.bits(), plan.download().chunk_bits());
        let mut stream = Stream::new(&context, 0, steps, &|rows| rows);
        for first in (0..total).step_by(chunk as usize) {
            let bits = stream.take(chunk.min(total - first) as usize)?;
            sink(meter.time_packing(|| download::write(plan.download(), &self.keys, bits)))?;
        }
        Ok(())
    }
}
