//! What operations cost on a machine: measured, stored and loaded.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;
use sysinfo::{CpuRefreshKind, System};
use transom_costmodel::Machine;
use transom_ir::Phase;
use transom_runtime::Randomness;

use crate::{Backend, Destination, Error, Host, Progress, Result, defaults, inputs, source};

const FORMAT: u64 = 1;

#[derive(Serialize)]
struct Stored<'a> {
    format: u64,
    #[serde(flatten)]
    costs: &'a transom_costmodel::Profile,
}

/// The seconds that each backend's operations take on one machine.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) costs: transom_costmodel::Profile,
    calibrated: bool,
}

/// Where a [`Profile`] comes from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// `false` for the built-in profile.
    pub calibrated: bool,
    /// The processor that was measured.
    pub cpu: String,
    /// The threads that were busy meanwhile.
    pub threads: usize,
    /// The build of Transom that measured it.
    pub build: String,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu, build, .. } = self;
        if self.calibrated {
            write!(f, "calibrated on {cpu}, {} threads, {build}", self.threads)
        } else {
            write!(
                f,
                "built-in, for {cpu}; `transom calibrate` measures this machine"
            )
        }
    }
}

impl Profile {
    /// The profile that ships with Transom.
    pub fn built_in() -> Self {
        Self {
            costs: transom_costmodel::Profile::reference(),
            calibrated: false,
        }
    }

    /// Measures every backend on this machine, which should be otherwise idle.
    pub fn calibrate(host: &Host, progress: &dyn Progress) -> Result<Self> {
        let optimized = if cfg!(debug_assertions) {
            "debug"
        } else {
            "release"
        };
        let machine = Machine {
            cpu: this_cpu(),
            threads: host.threads,
            build: format!("transom {} {optimized}", env!("CARGO_PKG_VERSION")),
        };
        host.install(|| {
            let starting = |name: &str| progress.step(&format!("measuring {name}"), 0.0);
            let mut costs = transom_runtime::calibrate(machine, starting)?;
            starting("public programs");
            costs.public_work = time_public_work()?.unwrap_or(costs.public_work);
            Ok(Self {
                costs,
                calibrated: true,
            })
        })
    }

    /// Where `transom calibrate` keeps its profile: in the user's cache folder.
    pub fn cache_path() -> Option<PathBuf> {
        Some(dirs::cache_dir()?.join("transom").join("profile.json"))
    }

    /// The profile in the cache folder, if there is one. One from another processor is an error.
    pub fn cached() -> Result<Option<Self>> {
        let Some(path) = Self::cache_path().filter(|path| path.exists()) else {
            return Ok(None);
        };
        let profile = Self::load(&path)?;
        let cpu = &profile.costs.machine.cpu;
        if *cpu != this_cpu() {
            let cause = format!("this profile is for another processor, {cpu}");
            return Err(Error::new(cause).in_file(path));
        }
        Ok(Some(profile))
    }

    /// Reads what [`Profile::save`] wrote, here or on another machine.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let costs = parse(&source::read(path)?).map_err(|error| {
            (error.in_file(path)).help("make a new one with `transom calibrate`")
        })?;
        Ok(Self {
            costs,
            calibrated: true,
        })
    }

    /// Writes the profile as JSON.
    pub fn save(&self, destination: &Destination) -> Result<()> {
        destination.write(source::pretty_json(&Stored {
            format: FORMAT,
            costs: &self.costs,
        })?)
    }

    /// The machine and build behind the figures.
    pub fn provenance(&self) -> Provenance {
        let Machine {
            cpu,
            threads,
            build,
        } = self.costs.machine.clone();
        Provenance {
            calibrated: self.calibrated,
            cpu,
            threads,
            build,
        }
    }
}

fn parse(bytes: &[u8]) -> Result<transom_costmodel::Profile> {
    // A line fitted through two timings may have a coefficient just below zero.
    const SENSIBLE: std::ops::Range<f64> = -1e-3..1e15;
    fn is_sensible(value: &Value) -> bool {
        match value {
            Value::Number(number) => number.as_f64().is_some_and(|n| SENSIBLE.contains(&n)),
            Value::Array(values) => values.iter().all(is_sensible),
            Value::Object(fields) => fields.values().all(is_sensible),
            _ => true,
        }
    }
    let costs: transom_costmodel::Profile = source::versioned_json(bytes, "profile", FORMAT)?;
    let sensible = serde_json::to_value(&costs).is_ok_and(|value| is_sensible(&value));
    if !sensible || costs.machine.threads == 0 {
        return Err(Error::new(
            "this profile has a negative or senseless figure",
        ));
    }
    Ok(costs)
}

fn this_cpu() -> String {
    let brand = System::new().ok().and_then(|mut system| {
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        Some(system.cpus().first()?.brand().trim().to_string())
    });
    let brand = brand.filter(|brand| !brand.is_empty());
    brand.unwrap_or_else(|| std::env::consts::ARCH.into())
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
