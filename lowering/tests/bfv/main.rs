//! Plans of the `bfv` backend, simulated against the clear evaluation.

mod case;
mod ciphers;
mod limits;
mod workloads;

fn built_in(name: &str) -> transom_ir::Program {
    transom_ciphers_dsl::load(name, &[]).unwrap()
}
