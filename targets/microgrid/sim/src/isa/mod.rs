//! The instruction set: RV64IMFD with Zicsr, and the family instructions in `custom-0`.

mod decode;
pub mod float;
mod softfloat;

pub use decode::decode;

/// Registers are numbered together: the integer ones, then from here the floating-point ones.
pub const FLOAT_REGISTERS: u8 = 32;
pub const RA: usize = 1;
pub const SP: usize = 2;
pub const GP: usize = 3;
pub const TP: usize = 4;
pub const A0: usize = 10;
pub const A7: usize = 17;

/// The channel registers of a family. The number after the last global's is the shared chain.
pub const GLOBALS: usize = 3;

/// A decoded instruction. Registers that it does not use are `x0`.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    /// A bit for each register that it reads or writes, which must all be full before it issues.
    pub registers: u64,
    pub imm: i32,
    /// The function that it belongs to.
    pub function: u32,
    /// It is the first instruction of that function.
    pub is_entry: bool,
    pub kind: Kind,
    pub rd: u8,
    pub rs1: u8,
    pub rs2: u8,
}

/// The second operand of arithmetic is `rs2 + imm`, which covers both forms of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Kind {
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Addw, Subw, Sllw, Srlw, Sraw,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
    Mulw, Divw, Divuw, Remw, Remuw,
    Auipc, Jal, Jalr,
    Beq, Bne, Blt, Bge, Bltu, Bgeu,
    Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu, Flw,
    Sb, Sh, Sw, Sd,
    /// `Ld` and `Sd` that may race with other threads.
    Peek, Poke,
    /// `imm` is the whole instruction, as it is for all that follow.
    Float(float::Operation),
    Csr,
    Fence,
    Ecall,
    Family(FamilyOp),
    Ebreak,
    Atomic,
    Illegal,
}

/// The family instructions. Their `funct7` field is an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FamilyOp {
    Allocate,
    Set,
    Create,
    Put,
    Read,
    Share,
    Sync,
    Get,
    Detach,
    Break,
    Query,
}

/// An instruction as it is in memory.
#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    pub fn funct3(self) -> u32 {
        self.0 >> 12 & 7
    }

    pub fn funct7(self) -> usize {
        (self.0 >> 25) as usize
    }
}

impl Op {
    pub fn word(&self) -> Word {
        Word(self.imm as u32)
    }

    pub fn funct7(&self) -> usize {
        self.word().funct7()
    }
}
