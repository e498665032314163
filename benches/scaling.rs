//! The time and memory of compiling a netlist, and one ten times larger.
//!
//!     cargo bench --bench scaling
//!
//! The netlists are multipliers of ANDs and inverters, so every adder has to be recovered.

use std::error::Error;
use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

use transom::{Backend, Options, Pipeline};

/// Each has about ten times the gates of the one before.
const WIDTHS: [usize; 3] = [13, 40, 126];

/// An ASCII AIGER file in the making. A literal is twice a variable, plus one if it is inverted.
struct Netlist {
    variables: usize,
    gates: String,
}

impl Netlist {
    fn and(&mut self, a: usize, b: usize) -> usize {
        self.variables += 1;
        let output = 2 * self.variables;
        writeln!(self.gates, "{output} {a} {b}").expect("a string takes any text");
        output
    }

    /// The sum and the carry.
    fn half_adder(&mut self, a: usize, b: usize) -> (usize, usize) {
        let (both, neither) = (self.and(a, b), self.and(a ^ 1, b ^ 1));
        (self.and(both ^ 1, neither ^ 1), both)
    }
}

/// The file, and the number of its gates.
fn multiplier(width: usize) -> (String, usize) {
    let inputs: Vec<_> = (1..=2 * width).map(|variable| 2 * variable).collect();
    let mut netlist = Netlist {
        variables: inputs.len(),
        gates: String::new(),
    };
    let mut product = vec![0; 2 * width];
    for row in 0..width {
        let mut carry = 0;
        for column in 0..width {
            let term = netlist.and(inputs[row], inputs[width + column]);
            let (partial, first) = netlist.half_adder(product[row + column], term);
            let (sum, second) = netlist.half_adder(partial, carry);
            product[row + column] = sum;
            carry = netlist.and(first ^ 1, second ^ 1) ^ 1;
        }
        product[row + width] = carry;
    }
    let (ports, gates) = (inputs.len(), netlist.variables - inputs.len());
    let literals = inputs.iter().chain(&product);
    let literals: String = literals.map(|literal| format!("{literal}\n")).collect();
    let header = format!("aag {} {ports} 0 {ports} {gates}", netlist.variables);
    (format!("{header}\n{literals}{}", netlist.gates), gates)
}

/// Each netlist gets a process of its own, so that the peak is its own.
fn measure(width: usize, backend: Backend) -> Result<(), Box<dyn Error>> {
    let (text, gates) = multiplier(width);
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    let clock = Instant::now();
    let task = file.path().to_string_lossy().as_ref().into();
    Pipeline::compile(&task, &Options::on(backend))?;
    let seconds = clock.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let (backend, peak) = (backend.to_string(), peak.unwrap_or("unknown").trim());
    println!("{backend:<9} {gates:>7} {seconds:>8.2} {peak:>12}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let backends = [Backend::Boolean, Backend::Shortint];
    let cases = backends.map(|backend| WIDTHS.map(|width| (width, backend)));
    let cases = cases.as_flattened();
    let chosen = std::env::args().find_map(|word| cases.get(word.parse::<usize>().ok()?));
    if let Some(&(width, backend)) = chosen {
        return measure(width, backend);
    }
    println!("backend     gates  seconds  peak memory");
    for case in 0..cases.len() {
        let mut child = Command::new(std::env::current_exe()?);
        if !child.arg(case.to_string()).status()?.success() {
            return Err("a netlist did not compile".into());
        }
    }
    Ok(())
}
