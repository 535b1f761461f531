//! Allocates registers for the body of a vector loop, and assembles it.
//!
//! The body has no branches. So when all registers are taken, the value whose next use is furthest
//! away gives up its own. Constants and columns are in memory already, and need no spill.

use std::collections::BTreeMap;

use super::encode::{Assembler, Place, Register, VECTOR_BYTES};
use super::select::{Body, Instruction, Operand};

const REGISTERS: usize = 16;

struct Allocator<'a> {
    assembler: &'a mut Assembler,
    /// The steps that have yet to use each operand, the next one last.
    uses: BTreeMap<Operand, Vec<usize>>,
    registers: [Option<Operand>; REGISTERS],
    /// The offsets of the values that have been spilled.
    spills: BTreeMap<Operand, u32>,
}

/// Assembles the body, and returns how many bytes it needs for spills.
pub(super) fn assemble(body: &Body, assembler: &mut Assembler) -> usize {
    // The steps are the instructions, the count, and then each store.
    let mut steps = Vec::from_iter(body.instructions.iter().map(|it| it.operands()));
    steps.push(Vec::from_iter(body.counted));
    steps.extend(body.stores.iter().map(|&(_, value)| vec![value]));
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for (step, operands) in steps.iter().enumerate().rev() {
        operands.iter().for_each(|&operand| uses.entry(operand).or_default().push(step));
    }
    let (registers, spills) = Default::default();
    let mut allocator = Allocator { assembler, uses, registers, spills };

    for (index, &instruction) in body.instructions.iter().enumerate() {
        allocator.instruction(instruction, Operand::Result(index));
    }
    if let Some(mask) = body.counted {
        let register = allocator.in_register(mask);
        allocator.assembler.count(register);
        allocator.used(mask);
    }
    // A column that is copied to another must be read before any is written.
    for &(_, value) in body.stores.iter().filter(|(_, value)| matches!(value, Operand::Column(_))) {
        allocator.spill(value);
    }
    for &(column, value) in &body.stores {
        let register = allocator.in_register(value);
        allocator.assembler.store(Place::Column(column), register);
        allocator.used(value);
    }
    allocator.spills.len() * VECTOR_BYTES
}

impl Allocator<'_> {
    fn instruction(&mut self, instruction: Instruction, result: Operand) {
        let operands = instruction.operands();
        // The encoding allows memory for one operand at most.
        let may_be_in_memory = match instruction {
            Instruction::Shift(..) => None,
            Instruction::Blend(..) => Some(1),
            _ => Some(operands.len() - 1),
        };
        for (nth, &operand) in operands.iter().enumerate() {
            if Some(nth) != may_be_in_memory {
                self.in_register(operand);
            }
        }
        let places = Vec::from_iter(operands.iter().map(|&operand| self.place(operand)));
        let register = |nth: usize| match places[nth] {
            Place::Register(register) => register,
            _ => unreachable!("the operands of the current step are the last to be evicted"),
        };
        operands.iter().for_each(|&operand| self.used(operand));
        // This may evict an operand, which stays in its register until the instruction has read it.
        let to = self.vacate();
        let assembler = &mut *self.assembler;
        match instruction {
            Instruction::Binary(opcode, ..) => assembler.binary(opcode, to, register(0), places[1]),
            Instruction::Abs(_) => assembler.abs(to, places[0]),
            Instruction::Shift(shift, _, bits) => assembler.shift(shift, to, register(0), bits),
            Instruction::OddLanes(_) => assembler.odd_lanes(to, places[0]),
            Instruction::Interleave(..) => assembler.interleave(to, register(0), places[1]),
            Instruction::Blend(..) => assembler.blend(to, register(0), places[1], register(2)),
        }
        self.registers[usize::from(to)] = self.uses.contains_key(&result).then_some(result);
    }

    fn register_of(&self, operand: Operand) -> Option<Register> {
        self.registers.iter().position(|&it| it == Some(operand)).map(|it| it as Register)
    }

    fn place(&self, operand: Operand) -> Place {
        match (self.register_of(operand), self.spills.get(&operand), operand) {
            (Some(register), ..) => Place::Register(register),
            (_, Some(&offset), _) => Place::Spill(offset),
            (.., Operand::Constant(number)) => Place::Constant(number),
            (.., Operand::Column(offset)) => Place::Column(offset),
            (.., Operand::Result(_)) => unreachable!("a result is spilled when it is evicted"),
        }
    }

    fn in_register(&mut self, operand: Operand) -> Register {
        self.register_of(operand).unwrap_or_else(|| {
            let (from, register) = (self.place(operand), self.vacate());
            self.assembler.load(register, from);
            self.registers[usize::from(register)] = Some(operand);
            register
        })
    }

    /// Notes that the current step has used an operand, and frees its register after the last use.
    fn used(&mut self, operand: Operand) {
        let uses = self.uses.get_mut(&operand).expect("every use is listed");
        uses.pop();
        if uses.is_empty()
            && let Some(register) = self.register_of(operand)
        {
            self.registers[usize::from(register)] = None;
        }
    }

    /// Returns a free register.
    fn vacate(&mut self) -> Register {
        let next_use = |&register: &usize| {
            self.registers[register]
                .map_or(usize::MAX, |it| self.uses[&it][self.uses[&it].len() - 1])
        };
        let register = (0..REGISTERS).max_by_key(next_use).expect("there are registers");
        if let Some(result @ Operand::Result(_)) = self.registers[register] {
            self.spill(result);
        }
        self.registers[register] = None;
        register as Register
    }

    fn spill(&mut self, operand: Operand) {
        if !self.spills.contains_key(&operand) {
            let (register, offset) = (self.in_register(operand), self.spills.len() * VECTOR_BYTES);
            self.assembler.store(Place::Spill(offset as u32), register);
            self.spills.insert(operand, offset as u32);
        }
    }
}
