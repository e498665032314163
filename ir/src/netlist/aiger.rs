//! Combinational AIGER, in its ASCII and its binary form.

use flussab_aiger::aig::{Aig, AndGate, SymbolTarget};
use flussab_aiger::{InnerParseError, ParseError, ascii, binary};
use smallvec::SmallVec;

use super::import::{Gate, Literal, Netlist, Operator, Pin};
use super::{MAX_GATES, MAX_PORT_BITS, NetlistError, within_limit};

pub(super) fn parse_ascii(text: &str) -> Result<Netlist, NetlistError> {
    let lines = text.trim_end().lines().flat_map(|l| [l.trim_end(), "\n"]);
    let text: String = lines.collect();
    check_header(text.as_bytes())?;
    let parser = ascii::Parser::from_read(text.as_bytes(), ascii::Config::default());
    let aig = parser.and_then(ascii::Parser::parse).map_err(located)?;
    Ok(netlist(aig, true))
}

pub(super) fn parse_binary(bytes: &[u8]) -> Result<Netlist, NetlistError> {
    let (outputs, gates) = check_header(bytes)?;
    let (circuit, text) = bytes.split_at(binary_length(bytes, outputs, gates));
    // The comments may hold anything: ABC keeps binary extensions there.
    let text = String::from_utf8_lossy(text);
    let symbols = text.lines().take_while(|line| !line.starts_with('c'));
    let symbols: String = symbols.flat_map(|line| [line, "\n"]).collect();
    let bytes = [circuit, symbols.as_bytes()].concat();
    let parser = binary::Parser::<u32>::from_read(&bytes[..], binary::Config::default());
    let ordered = parser.and_then(binary::Parser::parse).map_err(located)?;
    let mut literals = (1..).map(|variable| 2 * variable);
    let inputs = literals.by_ref().take(ordered.input_count).collect();
    let gates = ordered.and_gates.iter().zip(literals);
    let and_gates = gates.map(|(gate, output)| AndGate {
        inputs: gate.inputs,
        output,
    });
    let aig = Aig {
        inputs,
        and_gates: and_gates.collect(),
        outputs: ordered.outputs,
        symbols: ordered.symbols,
        ..Aig::default()
    };
    Ok(netlist(aig, false))
}

/// The bytes before the symbols: a line for the header and for each output, and for each gate two
/// numbers, whose last bytes are those below 128.
fn binary_length(bytes: &[u8], outputs: usize, gates: usize) -> usize {
    let mut rest = bytes.iter();
    rest.by_ref()
        .filter(|&&byte| byte == b'\n')
        .take(1 + outputs)
        .for_each(drop);
    rest.by_ref()
        .filter(|&&byte| byte < 128)
        .take(2 * gates)
        .for_each(drop);
    bytes.len() - rest.len()
}

/// The numbers of outputs and gates. The parser reserves whatever the header announces, so the
/// limits come first.
fn check_header(bytes: &[u8]) -> Result<(usize, usize), NetlistError> {
    let header = bytes.split(|&byte| byte == b'\n').next().unwrap_or(bytes);
    let header = String::from_utf8_lossy(header);
    let counts = header.split_whitespace().skip(1).map(str::parse);
    let counts: Vec<usize> = counts.collect::<Result<_, _>>().unwrap_or_default();
    let fail = |message| Err(NetlistError::at(1, message));
    let [
        variables,
        inputs,
        latches,
        outputs,
        gates,
        ref properties @ ..,
    ] = counts[..]
    else {
        return fail("expected the counts of variables, inputs, latches, outputs and gates");
    };
    within_limit(variables, MAX_GATES, "variables", 1)?;
    within_limit(gates, MAX_GATES, "gates", 1)?;
    within_limit(inputs.max(outputs), MAX_PORT_BITS, "port bits", 1)?;
    if latches > 0 {
        return fail("latches hold state; a circuit must be combinational");
    }
    if properties.iter().any(|&count| count > 0) {
        return fail("properties and constraints are not supported; make them outputs");
    }
    if 2 * (gates + outputs) > bytes.len() {
        return fail("the header announces more gates and outputs than the file can hold");
    }
    Ok((outputs, gates))
}

#[expect(clippy::boxed_local, reason = "the parser's error type is a box")]
fn located(error: ParseError) -> NetlistError {
    match *error {
        InnerParseError::SyntaxError(error) => {
            NetlistError::at(error.location.line as u32, error.msg)
        }
        InnerParseError::IoError(error) => NetlistError::new(error.to_string()),
    }
}

fn literal(code: u32) -> Literal {
    Literal {
        wire: code / 2,
        inverted: code % 2 == 1,
    }
}

/// Unnamed ports are called `i0`, `i1`, … and `o0`, `o1`, ….
fn netlist(aig: Aig<u32>, is_ascii: bool) -> Netlist {
    let mut last_line = 1;
    let mut next_line = |has_line| {
        last_line += u32::from(has_line);
        last_line
    };
    let mut pins = |stem, codes: &[u32], has_line| {
        let pin = |(index, &code)| Pin {
            line: next_line(has_line),
            name: format!("{stem}{index}"),
            literal: literal(code),
        };
        codes.iter().enumerate().map(pin).collect()
    };
    let mut netlist = Netlist {
        inputs: pins('i', &aig.inputs, is_ascii),
        outputs: pins('o', &aig.outputs, true),
        ..Netlist::default()
    };
    let mut read = aig
        .and_gates
        .iter()
        .flat_map(|g| &g.inputs)
        .chain(&aig.outputs);
    if read.any(|&code| code < 2) {
        netlist.gates.push(Gate {
            line: 1,
            operator: Operator::Or,
            operands: SmallVec::new(),
            output: literal(0),
        });
    }
    netlist.gates.extend(aig.and_gates.iter().map(|gate| Gate {
        line: next_line(is_ascii),
        operator: Operator::And,
        operands: gate.inputs.map(literal).into(),
        output: literal(gate.output),
    }));
    for symbol in aig.symbols {
        let pin = match symbol.target {
            SymbolTarget::Input(index) => netlist.inputs.get_mut(index),
            SymbolTarget::Output(index) => netlist.outputs.get_mut(index),
            _ => None,
        };
        if let Some(pin) = pin.filter(|_| !symbol.name.trim().is_empty()) {
            pin.name = symbol.name.trim().into();
        }
    }
    netlist
}
