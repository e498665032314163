//! Measures a profile in several passes, so that one disturbance does not end up in it.

use std::time::{Duration, Instant};

use transom_costmodel::Machine;
use transom_ir::Phase;
use transom_runtime::Randomness;

use super::{Costs, Profile, figures, this_cpu};
use crate::{Backend, Host, Progress, Result, defaults, inputs, source};

/// Whether each pass keeps all threads busy, or only one.
const PASSES: [bool; 5] = [true, false, true, true, false];

/// No pass begins that would end after this.
const BUDGET: Duration = Duration::from_secs(150);

impl Profile {
    /// Measures every backend on this machine, which should be otherwise idle.
    pub fn calibrate(host: &Host, progress: &dyn Progress) -> Result<Self> {
        let one_thread = host.clone().with_threads(1)?;
        let passes = PASSES.into_iter().filter(|&busy| busy || host.threads > 1);
        let passes: Vec<_> = passes.collect();
        let (mut busy, mut alone) = (Vec::new(), Vec::new());
        progress.step("measuring every backend", 0.0);
        let start = Instant::now();
        for (done, &is_busy) in (1..).zip(&passes) {
            match is_busy {
                true => busy.push(measure(host)?),
                false => alone.push(measure(&one_thread)?),
            }
            let each = start.elapsed() / done;
            let affordable = BUDGET
                .div_duration_f64(each)
                .floor()
                .min(passes.len() as f64);
            if f64::from(done) >= affordable {
                break;
            }
            progress.advance(f64::from(done) / affordable);
        }
        let median = |passes: &[Costs]| figures::combine(&Vec::from_iter(passes), figures::median);
        let typical = median(&busy).unwrap_or_else(|| busy.swap_remove(0));
        Ok(Self::new(typical, median(&alone)))
    }
}

fn measure(host: &Host) -> Result<Costs> {
    let build = if cfg!(debug_assertions) {
        "debug"
    } else {
        "release"
    };
    let machine = Machine {
        cpu: this_cpu(),
        threads: host.threads,
        build: format!("transom {} {build}", env!("CARGO_PKG_VERSION")),
    };
    host.install(|| {
        let mut costs = transom_runtime::calibrate(machine, |_| {})?;
        costs.public_work = time_public_work()?.unwrap_or(costs.public_work);
        Ok(costs)
    })
}

/// Seconds for a unit of work, over the public programs of the backends' usual ciphers.
fn time_public_work() -> Result<Option<f64>> {
    const STEPS: usize = 1000;
    const SAMPLE: Duration = Duration::from_millis(400);
    let (mut seconds, mut work) = (0.0, 0);
    for name in Backend::ENCRYPTED
        .into_iter()
        .filter_map(defaults::usual_cipher)
    {
        let cipher = source::load(name, &[])?;
        let nonce = inputs::draw_nonce(&cipher, 0, &mut Randomness::from_seed(0))?;
        let block = vec![0; cipher.signature.public_scalars(Phase::Step)];
        let start = Instant::now();
        let mut run = cipher.public.start(&nonce, 0)?;
        for _ in (0..STEPS).take_while(|_| start.elapsed() < SAMPLE) {
            run.step(&block)?;
        }
        seconds += start.elapsed().as_secs_f64();
        work += run.work();
    }
    Ok((work > 0).then(|| seconds / work as f64))
}
