//! Combinational BLIF: one flat model of `.inputs`, `.outputs` and `.names` tables.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::export::{self, Bus, Gates};
use super::import::{Gate, Literal, Netlist, Operator, Pin, Wire};
use super::{MAX_GATES, MAX_PORT_BITS, NetlistError, numbered_lines, within_limit};

/// A line with its continuations.
struct Statement<'a> {
    line: u32,
    words: SmallVec<[&'a str; 4]>,
}

fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut lines = numbered_lines(text);
    let statements = std::iter::from_fn(move || {
        let (line, mut text) = lines.next()?;
        let mut words = SmallVec::new();
        while let Some(continued) = text.strip_suffix('\\') {
            words.extend(continued.split_whitespace());
            text = lines.next().map_or("", |(_, text)| text);
        }
        words.extend(text.split_whitespace());
        Some(Statement { line, words })
    });
    statements.filter(|statement| !statement.words.is_empty())
}

pub(super) fn parse(text: &str) -> Result<Netlist, NetlistError> {
    let mut reader = Reader::default();
    let mut statements = statements(text).peekable();
    while let Some(Statement { line, words }) = statements.next() {
        let refuse = |why| Err(NetlistError::at(line, format!("`{}` {why}", words[0])));
        match words[0] {
            ".model" if reader.wires.is_empty() => {}
            ".model" | ".end" | ".exdc" => break,
            ".inputs" | ".outputs" => reader.pins(line, words[0] == ".inputs", &words[1..])?,
            ".names" => {
                let is_row = |row: &Statement<'_>| !row.words[0].starts_with('.');
                let rows: Vec<_> = std::iter::from_fn(|| statements.next_if(is_row)).collect();
                reader.table(line, &words[1..], &rows)?;
            }
            ".attr" | ".cname" | ".param" | ".area" | ".delay" | ".wire_load_slope" => {}
            timing if timing.ends_with("_arrival") || timing.ends_with("_required") => {}
            ".latch" | ".mlatch" => return refuse("holds state; a circuit must be combinational"),
            ".subckt" | ".gate" | ".search" => {
                return refuse("is not supported; flatten the netlist into `.names` tables");
            }
            _ => return refuse("is not a BLIF command"),
        }
        within_limit(reader.netlist.wire_names.len(), MAX_GATES, "wires", line)?;
    }
    Ok(reader.netlist)
}

#[derive(Default)]
struct Reader<'a> {
    netlist: Netlist,
    wires: FxHashMap<&'a str, Wire>,
}

impl<'a> Reader<'a> {
    fn wire(&mut self, name: &'a str) -> Wire {
        let names = &mut self.netlist.wire_names;
        *self.wires.entry(name).or_insert_with(|| {
            names.push(name.into());
            names.len() as Wire - 1
        })
    }

    fn pins(&mut self, line: u32, inputs: bool, names: &[&'a str]) -> Result<(), NetlistError> {
        for &name in names {
            let (literal, name) = (self.wire(name).into(), name.into());
            let pins = match inputs {
                true => &mut self.netlist.inputs,
                false => &mut self.netlist.outputs,
            };
            pins.push(Pin {
                line,
                name,
                literal,
            });
            within_limit(pins.len(), MAX_PORT_BITS, "port bits", line)?;
        }
        Ok(())
    }

    /// A table becomes one XOR or AND gate if it is one, and a sum of products otherwise.
    fn table(
        &mut self,
        line: u32,
        names: &[&'a str],
        rows: &[Statement<'a>],
    ) -> Result<(), NetlistError> {
        let mut wires: Vec<_> = names.iter().map(|name| self.wire(name)).collect();
        let missing = || NetlistError::at(line, "`.names` needs the name of its output");
        let wire = wires.pop().ok_or_else(missing)?;
        let (cubes, mut inverted) = cover(wires.len(), rows)?;
        let (operator, operands) = if let [cube] = cubes[..] {
            (Operator::And, literals(cube, &wires))
        } else if let Some(odd) = parity(&cubes, wires.len()) {
            inverted ^= !odd;
            (Operator::Xor, wires.iter().map(|&a| a.into()).collect())
        } else {
            let product = |cube: &&str| self.product(line, wire, literals(cube, &wires));
            (Operator::Or, cubes.iter().map(product).collect())
        };
        self.netlist.gates.push(Gate {
            line,
            operator,
            operands,
            output: Literal { wire, inverted },
        });
        Ok(())
    }

    /// One row of the table of `owner`, whose name it shares in messages.
    fn product(&mut self, line: u32, owner: Wire, operands: SmallVec<[Literal; 2]>) -> Literal {
        let names = &mut self.netlist.wire_names;
        let output = Literal::from(names.len() as Wire);
        names.push(names[owner as usize].chars().take(64).collect());
        self.netlist.gates.push(Gate {
            line,
            operator: Operator::And,
            operands,
            output,
        });
        output
    }
}

/// The input patterns of a table, and whether they are those that give 0.
fn cover<'a>(width: usize, rows: &[Statement<'a>]) -> Result<(Vec<&'a str>, bool), NetlistError> {
    let mut cubes = Vec::new();
    let mut output = None;
    for row in rows {
        let (cube, value) = match row.words[..] {
            [value] => ("", value),
            [cube, value] => (cube, value),
            _ => ("", ""),
        };
        let is_cube = cube.len() == width && cube.bytes().all(|c| b"01-".contains(&c));
        if !is_cube || !matches!(value, "0" | "1") {
            let message = format!("expected {width} of `0`, `1` and `-`, then an output of 0 or 1");
            return Err(NetlistError::at(row.line, message));
        }
        if *output.get_or_insert(value) != value {
            let message = "the rows of one table must all have the same output";
            return Err(NetlistError::at(row.line, message));
        }
        cubes.push(cube);
    }
    Ok((cubes, output == Some("0")))
}

fn literals(cube: &str, wires: &[Wire]) -> SmallVec<[Literal; 2]> {
    let cared = cube.bytes().zip(wires).filter(|&(c, _)| c != b'-');
    let literal = |(c, &wire)| Literal {
        wire,
        inverted: c == b'0',
    };
    cared.map(literal).collect()
}

/// Whether the cubes are all the patterns of odd weight, or all those of even weight.
fn parity(cubes: &[&str], width: usize) -> Option<bool> {
    let is_odd = |cube: &str| cube.bytes().filter(|&c| c == b'1').count() % 2 == 1;
    let odd = is_odd(cubes.first()?);
    let complete = (2..=16).contains(&width)
        && cubes.iter().all(|c| !c.contains('-') && is_odd(c) == odd)
        && cubes.iter().collect::<FxHashSet<_>>().len() == 1 << (width - 1);
    complete.then_some(odd)
}

pub(super) fn write(model: &str, circuit: &Gates) -> String {
    let mut taken = FxHashSet::default();
    let mut unique = |mut name: String| {
        while !taken.insert(name.clone()) {
            name.insert(0, '_');
        }
        name
    };
    let mut names: Vec<_> = pins(&circuit.inputs).map(|pin| unique(pin.0)).collect();
    let outputs: Vec<_> = pins(&circuit.outputs)
        .map(|(name, wire)| match names.get(wire as usize) {
            Some(input) if *input == name => (name, wire),
            _ => (unique(name), wire),
        })
        .collect();
    let mut text = format!(".model {}\n", word(model));
    declare(&mut text, ".inputs", names.iter());
    declare(&mut text, ".outputs", outputs.iter().map(|pin| &pin.0));
    for gate in &circuit.gates {
        let out = unique(format!("n{}", names.len()));
        let name = |wire: Wire| &names[wire as usize];
        let _ = match *gate {
            export::Gate::Constant(false) => writeln!(text, ".names {out}"),
            export::Gate::Constant(true) => writeln!(text, ".names {out}\n1"),
            export::Gate::Not(a) => writeln!(text, ".names {} {out}\n0 1", name(a)),
            export::Gate::And(a, b) => writeln!(text, ".names {} {} {out}\n11 1", name(a), name(b)),
            export::Gate::Xor(a, b) => {
                writeln!(text, ".names {} {} {out}\n01 1\n10 1", name(a), name(b))
            }
        };
        names.push(out);
    }
    for (name, wire) in outputs {
        if name != names[wire as usize] {
            let _ = writeln!(text, ".names {} {name}\n1 1", names[wire as usize]);
        }
    }
    text + ".end\n"
}

/// A name without the characters that BLIF gives a meaning.
fn word(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c == '#' || c == '\\', "_")
}

fn pins(buses: &[Bus]) -> impl Iterator<Item = (String, Wire)> {
    buses.iter().flat_map(|bus| {
        let stem = word(&bus.name);
        let wires = bus.wires.iter().enumerate();
        wires.map(move |(bit, &wire)| match bus.indexed {
            true => (format!("{stem}[{bit}]"), wire),
            false => (stem.clone(), wire),
        })
    })
}

fn declare<'a>(text: &mut String, command: &str, names: impl Iterator<Item = &'a String>) {
    const NAMES_A_LINE: usize = 8;
    text.push_str(command);
    for (index, name) in names.enumerate() {
        let wraps = index > 0 && index % NAMES_A_LINE == 0;
        text.push_str(if wraps { " \\\n " } else { " " });
        text.push_str(name);
    }
    text.push('\n');
}
