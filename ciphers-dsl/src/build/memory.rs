//! Public values in memory, and the regions of code that compute them.
//!
//! All public code is written inside a region. When the outermost one closes it has either read no
//! run-time value, and runs at once, or it joins the earliest phase that knows all that it read.
//! Cells never change after their region has closed.

use std::rc::Rc;

use transom_ir::public::code::{self, Address, Cell, Domain, Instruction, Pieces, Routine, Trap};
use transom_ir::{Phase, Slot};

use super::types::is_wide;
use super::{Builder, Place, Stage, Type, Value, secret_under_public_control};
use crate::limits;
use crate::problem::{Result, Severity, error, limit};

#[derive(Clone)]
pub struct Region {
    start: Address,
    /// The latest phase among the cells read from outside.
    phase: Option<Phase>,
    /// The innermost loop or branch, which alone may overwrite what it allocated.
    pub(super) scope: u32,
    pub(super) instructions: Vec<Instruction>,
    pub(super) sites: Vec<u32>,
    constants: Vec<(Address, Vec<Cell>)>,
    /// Instructions before this position may be jumped over, so a later one is not merged into them.
    pub(super) barrier: usize,
}

impl Builder {
    pub fn in_region(&self) -> bool {
        self.region.is_some()
    }

    /// Whether the open region has read a value that is known only at run time.
    pub fn reads_inputs(&self) -> bool {
        self.region
            .as_ref()
            .is_some_and(|region| region.phase.is_some())
    }

    pub(super) fn region(&mut self) -> &mut Region {
        let (start, scopes) = (self.code.cells, &mut self.scopes);
        self.region.get_or_insert_with(|| {
            *scopes += 1;
            Region {
                start,
                phase: None,
                scope: *scopes,
                instructions: vec![],
                sites: vec![],
                constants: vec![],
                barrier: 0,
            }
        })
    }

    /// Opens a region unless one is open, and says whether it did.
    pub fn open(&mut self) -> bool {
        let opened = !self.in_region();
        self.region();
        opened
    }

    /// Sets the open region aside, for work on constants alone.
    pub fn suspend(&mut self) -> Option<Region> {
        self.region.take()
    }

    pub fn resume(&mut self, region: Option<Region>) {
        self.region = region;
    }

    pub fn abandon(&mut self) {
        if let Some(region) = self.region.take() {
            self.code.cells = region.start;
        }
    }

    /// Closes the region. If it runs at once, the `results` become constants.
    pub fn close(&mut self, results: &mut [Value]) -> Result<()> {
        match (self.region().phase, self.region().start) {
            (Some(phase), _) => {
                self.apply_guard()?;
                let phase = self.region().phase.unwrap_or(phase);
                self.commit(Some(phase), phase);
            }
            (None, start) => {
                let memory = self.run();
                self.abandon();
                let memory = memory?;
                for result in results {
                    self.charge(result.size())?;
                    *result = lift(result, start, &memory);
                }
            }
        }
        Ok(())
    }

    /// Appends the region to the code of a phase or, without one, to the code between steps.
    pub(super) fn commit(&mut self, runs_in: Option<Phase>, known_in: Phase) {
        let Some(region) = self.region.take() else {
            return;
        };
        if self.phases.last().is_none_or(|last| last.1 != known_in) {
            self.phases.push((region.start, known_in));
        }
        self.code.constants.extend(region.constants);
        match runs_in {
            Some(phase) => {
                self.routine(phase).instructions.extend(region.instructions);
                self.routine(phase).sites.extend(region.sites);
            }
            None => self.code.carry.extend(region.instructions),
        }
    }

    fn run(&mut self) -> Result<Vec<Cell>> {
        let mut memory = vec![0; self.code.cells as usize];
        let budget = limits::CONSTANT_WORK.saturating_sub(self.spent.work);
        let region = self.region();
        for (start, cells) in &region.constants {
            memory[*start as usize..][..cells.len()].copy_from_slice(cells);
        }
        let outcome = code::execute(&region.instructions, &mut memory, budget);
        match outcome.map_err(|(position, trap)| (region.sites[position], trap)) {
            Ok(work) => self.spent.work += work + memory.len().min(1000) as u64,
            Err((site, trap)) => {
                let (span, message) = self.sites[site as usize].clone();
                let problem = match trap {
                    Trap::Limit => limit(format!(
                        "this loop did not end within the limit of {} units of work",
                        limits::CONSTANT_WORK
                    )),
                    Trap::Assertion => {
                        error(message.unwrap_or(trap.to_string())).severity(Severity::Assertion)
                    }
                    _ => error(trap.to_string()),
                };
                return Err(problem.at(span));
            }
        }
        Ok(memory)
    }

    /// Runs `write` inside a region.
    pub(super) fn public(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let [value] = self.public_many(|builder| Ok([write(builder)?]))?;
        Ok(value)
    }

    pub(super) fn public_many<const N: usize>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<[Value; N]>,
    ) -> Result<[Value; N]> {
        if !self.open() {
            return write(self);
        }
        let mut values = write(self).inspect_err(|_| self.abandon())?;
        self.close(&mut values)?;
        Ok(values)
    }

    /// A value of type `ty`, which one instruction computes from the addresses of `operands`.
    pub(super) fn compute<const N: usize>(
        &mut self,
        ty: &Type,
        operands: [&Value; N],
        instruction: impl FnOnce(Address, [Address; N]) -> Instruction,
    ) -> Result<Value> {
        self.public(|builder| {
            let mut addresses = [0; N];
            for (address, operand) in addresses.iter_mut().zip(operands) {
                *address = builder.address(operand)?;
            }
            let place = builder.allocate(ty.cells())?;
            builder.emit(instruction(place.address, addresses));
            Ok(Value::view(ty, place))
        })
    }

    pub(super) fn routine(&mut self, phase: Phase) -> &mut Routine {
        match phase {
            Phase::Setup => &mut self.code.setup,
            Phase::Step => &mut self.code.step,
        }
    }

    pub(super) fn phase_of(&self, address: Address) -> Phase {
        let runs = self.phases.partition_point(|&(start, _)| start <= address);
        runs.checked_sub(1)
            .map_or(Phase::Setup, |run| self.phases[run].1)
    }

    /// The place in the frames through which the graph reads a cell.
    pub(super) fn slot(&mut self, address: Address) -> Slot {
        if let Some(&slot) = self.slots.get(&address) {
            return slot;
        }
        let phase = self.phase_of(address);
        let scalars = &mut self.routine(phase).scalars;
        let slot = Slot {
            phase,
            index: scalars.len() as u32,
        };
        scalars.push(address);
        self.slots.insert(address, slot);
        slot
    }

    pub(super) fn allocate(&mut self, cells: usize) -> Result<Place> {
        let owner = Rc::new(self.region().scope.into());
        let address = self.code.cells;
        if address as usize + cells.max(1) > limits::PUBLIC_CELLS {
            return Err(limit(format!(
                "the public values take more than the limit of {} cells",
                limits::PUBLIC_CELLS
            )));
        }
        self.charge(4)?;
        self.code.cells += cells.max(1) as Address;
        Ok(Place { address, owner })
    }

    pub(super) fn emit(&mut self, instruction: Instruction) {
        let span = self.position.span;
        if self.sites.last() != Some(&(span, None)) {
            self.sites.push((span, None));
        }
        self.emit_at_last_site(instruction);
    }

    pub(super) fn emit_at_last_site(&mut self, instruction: Instruction) {
        let site = self.sites.len() as u32 - 1;
        let region = self.region();
        region.instructions.push(instruction);
        region.sites.push(site);
    }

    fn copy(&mut self, to: Address, from: Address, cells: usize) {
        let region = self.region();
        match region.instructions[region.barrier..].last_mut() {
            Some(Instruction::Copy {
                to: last_to,
                from: last_from,
                length,
            }) if (*last_to + *length, *last_from + *length) == (to, from)
                && to.abs_diff(from) >= *length + cells as u32 =>
            {
                *length += cells as u32;
            }
            _ => self.emit(Instruction::Copy {
                to,
                from,
                length: cells as u32,
            }),
        }
    }

    /// Where an instruction can read `value`.
    pub(super) fn address(&mut self, value: &Value) -> Result<Address> {
        if let Some(&Place { address, .. }) = value.place() {
            let phase = self.phase_of(address);
            let region = self.region();
            if address < region.start {
                region.phase = region.phase.max(Some(phase));
            }
            return Ok(address);
        }
        let address = self.allocate(value.ty()?.cells())?.address;
        if value.stage() == Stage::Const {
            self.charge(value.size() / 4)?;
            let mut cells = Vec::new();
            encode(value, &mut cells)?;
            if cells.iter().any(|&cell| cell != 0) {
                self.region().constants.push((address, cells));
            }
        } else {
            self.write(value, address)?;
        }
        Ok(address)
    }

    pub(super) fn write(&mut self, value: &Value, to: Address) -> Result<()> {
        let ty = value.ty()?;
        if value.is_secret() {
            return Err(value.blame(secret_under_public_control()));
        }
        if value.place().is_some() || value.stage() == Stage::Const {
            let from = self.address(value)?;
            self.copy(to, from, ty.cells());
            return Ok(());
        }
        self.charge(value.parts().len())?;
        let stride = ty.parts().map_or(1, |(element, _)| element.stride());
        for (i, part) in value.parts().iter().enumerate() {
            let part = self.pack(part)?;
            self.write(&part, to + (i * stride) as Address)?;
        }
        Ok(())
    }

    /// A value in the form that it has as the element of an array.
    pub(super) fn pack(&mut self, value: &Value) -> Result<Value> {
        let ty = value.ty()?;
        let Some(bits) = ty.packed_bits() else {
            return Ok(value.clone());
        };
        let pieces = row_pieces(bits);
        let cells = Type::Scalar(Domain::Word(Cell::BITS)).array(ty.stride());
        self.compute(&cells, [value], |to, [from]| Instruction::Join {
            to,
            from,
            pieces,
        })
    }

    /// The element of type `ty` that lies at `place` within an array.
    pub(super) fn unpack(&mut self, ty: &Type, place: Place) -> Result<Value> {
        let Some(bits) = ty.packed_bits() else {
            return Ok(Value::view(ty, place));
        };
        let (pieces, packed) = (
            row_pieces(bits),
            Value::Public(Domain::Word(Cell::BITS), place),
        );
        self.compute(ty, [&packed], |to, [from]| Instruction::Split {
            to,
            from,
            pieces,
        })
    }

    /// A copy in fresh cells.
    pub(super) fn duplicate(&mut self, value: &Value) -> Result<(Value, Address)> {
        let ty = value.ty()?;
        let place = self.allocate(ty.cells())?;
        let address = place.address;
        self.write(value, address)?;
        Ok((Value::view(&ty, place), address))
    }

    /// Moves `value` into cells that may be overwritten, unless it is in such cells already.
    pub(super) fn own(&mut self, value: &mut Value) -> Result<Address> {
        let scope = self.region().scope;
        match value.place() {
            Some(place) if Rc::strong_count(&place.owner) == 1 && place.owner.get() == scope => {
                Ok(place.address)
            }
            _ => {
                let address;
                (*value, address) = self.duplicate(value)?;
                Ok(address)
            }
        }
    }

    /// The same public value in one piece.
    pub(super) fn gathered(&mut self, value: &Value) -> Result<Value> {
        if value.place().is_some() {
            return Ok(value.clone());
        }
        self.public(|builder| Ok(builder.duplicate(value)?.0))
    }
}

fn row_pieces(bits: usize) -> Pieces {
    Pieces {
        count: bits as u32,
        width: 1,
        per_word: Cell::BITS,
        big_endian: false,
    }
}

fn encode(value: &Value, cells: &mut Vec<Cell>) -> Result<()> {
    match value {
        Value::Const(_, cell) => cells.push(*cell),
        Value::Big(_) => {
            return Err(error(
                "this `int` is too large for run time, where it has 128 bits",
            ));
        }
        Value::Range {
            start,
            length,
            descending,
        } => {
            let step = if *descending { -1 } else { 1 };
            cells.extend((0..*length as i128).map(|i| (start + step * i) as Cell));
        }
        Value::List(list) if list.element.packed_bits().is_some() => {
            for chunk in list
                .items
                .iter()
                .flat_map(|row| row.parts().chunks(Cell::BITS as usize))
            {
                let is_set = |bit: &Value| matches!(bit, Value::Const(_, 1));
                cells.push(
                    chunk
                        .iter()
                        .rfold(0, |cell, bit| cell << 1 | Cell::from(is_set(bit))),
                );
            }
        }
        _ => value
            .parts()
            .iter()
            .try_for_each(|part| encode(part, cells))?,
    }
    Ok(())
}

fn decode(ty: &Type, cells: &[Cell]) -> Value {
    let row = |length: usize, width: usize, cells: &[Cell]| {
        let bits = (0..length).map(|i| Value::bit(cells[i / width] >> (i % width) & 1 == 1));
        bits.collect::<Vec<_>>()
    };
    match ty {
        Type::Scalar(domain) if is_wide(*domain) => {
            Value::Bits(*domain, row(ty.wires(), 1, cells).into())
        }
        Type::Scalar(domain) => Value::Const(*domain, cells[0]),
        Type::Xof => Value::Xof(Box::new(decode(
            &Type::Scalar(Domain::Word(64)).array(ty.cells()),
            cells,
        ))),
        Type::Array {
            element, length, ..
        } => {
            let stride = element.stride();
            let items = (0..*length).map(|i| match element.packed_bits() {
                Some(bits) => Value::list(
                    Type::BIT,
                    row(bits, Cell::BITS as usize, &cells[i * stride..]),
                ),
                None => decode(element, &cells[i * stride..]),
            });
            Value::list(Type::clone(element), items.collect())
        }
    }
}

/// Replaces whatever lies at or after `start` by its contents.
fn lift(value: &Value, start: Address, memory: &[Cell]) -> Value {
    let parts = || value.parts().iter().map(|part| lift(part, start, memory));
    match (value, value.place(), value.shape()) {
        (_, Some(place), Ok(ty)) if place.address >= start => {
            decode(&ty, &memory[place.address as usize..])
        }
        (Value::Bits(domain, _), ..) => Value::Bits(*domain, parts().collect()),
        (Value::List(list), ..) if value.stage() != Stage::Const => {
            Value::list(Type::clone(&list.element), parts().collect())
        }
        _ => value.clone(),
    }
}
