//! The server's side of a shortint plan.

use transom_ir::Segment;
use transom_lowering::shortint::Plan;

use super::bootstrap::Bootstrapper;
use super::download::Packer;
use super::engine::ShortintEngine;
use super::key_products::KeyRows;
use super::{keys, upload};
use crate::{Error, Meter, ResultSink, Server};

pub(crate) struct ShortintServer<'a> {
    plan: &'a Plan,
    bootstrapper: Bootstrapper<'static>,
    packing_key: Option<KeyRows>,
}

impl<'a> ShortintServer<'a> {
    pub fn new(plan: &'a Plan, evaluation_keys: &[u8]) -> Result<Self, Error> {
        let (bootstrapper, packing_key) = keys::load(plan, evaluation_keys)?;
        Ok(Self {
            plan,
            bootstrapper,
            packing_key,
        })
    }

    pub fn engine<'s>(&'s self, meter: &'s Meter) -> ShortintEngine<'s> {
        ShortintEngine {
            plan: self.plan,
            bootstrapper: &self.bootstrapper,
            meter,
        }
    }

    pub fn packer<'s>(&'s self, meter: &'s Meter) -> Packer<'s> {
        Packer::new(self.plan, self.packing_key.as_ref(), meter)
    }
}

impl Server for ShortintServer<'_> {
    fn evaluate(
        &self,
        segment: &Segment,
        encrypted: &[&[u8]],
        meter: &Meter,
        sink: &mut ResultSink<'_>,
    ) -> Result<(), Error> {
        let bits = self.plan.flows.encrypted_bits(segment.length);
        if encrypted.len() != bits.len() {
            return Err(Error::Malformed(format!(
                "the plan has {} parties, but {} uploaded",
                bits.len(),
                encrypted.len()
            )));
        }
        let readers = encrypted
            .iter()
            .zip(bits)
            .map(|(upload, bits)| upload::Reader::new(self.plan, upload, bits));
        let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
        let mut packer = self.packer(meter);
        let take = |party: usize, count| Ok(readers[party].take(count));
        self.plan
            .flows
            .run(&self.engine(meter), segment, take, |results| {
                packer.push(&results, sink)
            })?;
        packer.flush(sink)
    }
}
