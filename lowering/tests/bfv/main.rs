//! Plans of the `bfv` backend, simulated against the clear evaluation.

mod case;
mod ciphers;
mod limits;
mod workloads;
