//! From instruction words to [`Op`]s.

use super::float::Operation;
use super::{A0, A7, FLOAT_REGISTERS, FamilyOp, Kind, Op};

pub fn decode(word: u32) -> Op {
    Fields(word).decode().unwrap_or(op(Kind::Illegal, [0; 4], word as i32))
}

fn op(kind: Kind, registers: [u8; 4], imm: i32) -> Op {
    let [rd, rs1, rs2, _] = registers;
    let registers = registers.iter().fold(0, |mask, register| mask | 1 << register) & !1;
    Op { registers, imm, function: 0, is_entry: false, kind, rd, rs1, rs2 }
}

#[derive(Clone, Copy)]
struct Fields(u32);

impl Fields {
    fn bits(self, low: u32, count: u32) -> i32 {
        (self.0 >> low & ((1 << count) - 1)) as i32
    }

    fn registers(self) -> [u8; 4] {
        [7, 15, 20, 27].map(|low| self.bits(low, 5) as u8)
    }

    fn decode(self) -> Option<Op> {
        use Kind::*;
        let word = self.0 as i32;
        let [rd, rs1, rs2, _] = self.registers();
        let (funct3, funct7) = (self.bits(12, 3) as usize, self.bits(25, 7));
        let (sign, i_imm, u_imm) = (word >> 31, word >> 20, word & !0xfff);
        let s_imm = i_imm & !31 | self.bits(7, 5);
        let immediate = |kind, imm| op(kind, [rd, rs1, 0, 0], imm);
        let register = |kind| op(kind, [rd, rs1, rs2, 0], 0);
        let plain = [Add, Sll, Slt, Sltu, Xor, Srl, Or, And];
        Some(match self.bits(0, 7) {
            0x37 => op(Add, [rd, 0, 0, 0], u_imm),
            0x17 => op(Auipc, [rd, 0, 0, 0], u_imm),
            0x6f => {
                let low = self.bits(12, 8) << 12 | self.bits(20, 1) << 11 | self.bits(21, 10) << 1;
                op(Jal, [rd, 0, 0, 0], sign << 20 | low)
            }
            0x67 if funct3 == 0 => immediate(Jalr, i_imm),
            0x63 if funct3 / 2 != 1 => {
                let low = self.bits(7, 1) << 11 | self.bits(25, 6) << 5 | self.bits(8, 4) << 1;
                let kind = [Beq, Bne, Illegal, Illegal, Blt, Bge, Bltu, Bgeu][funct3];
                op(kind, [0, rs1, rs2, 0], sign << 12 | low)
            }
            0x03 if funct3 == 7 => immediate(Peek, i_imm),
            0x23 if funct3 == 7 => op(Poke, [0, rs1, rs2, 0], s_imm),
            0x03 => immediate(*[Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu].get(funct3)?, i_imm),
            0x23 => op(*[Sb, Sh, Sw, Sd].get(funct3)?, [0, rs1, rs2, 0], s_imm),
            0x07 if funct3 / 2 == 1 => {
                op([Flw, Ld][funct3 % 2], [rd + FLOAT_REGISTERS, rs1, 0, 0], i_imm)
            }
            0x27 if funct3 / 2 == 1 => {
                op([Sw, Sd][funct3 % 2], [0, rs1, rs2 + FLOAT_REGISTERS, 0], s_imm)
            }
            0x13 => match (funct3, funct7 >> 1) {
                (5, 0x10) => immediate(Sra, i_imm),
                (1 | 5, 1..) => return None,
                _ => immediate(plain[funct3], i_imm),
            },
            0x1b => match (funct3, funct7) {
                (0, _) => immediate(Addw, i_imm),
                (1, 0) => immediate(Sllw, i_imm),
                (5, 0) => immediate(Srlw, i_imm),
                (5, 0x20) => immediate(Sraw, i_imm),
                _ => return None,
            },
            0x33 => register(match (funct7, funct3) {
                (0, _) => plain[funct3],
                (1, _) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3],
                (0x20, 0) => Sub,
                (0x20, 5) => Sra,
                _ => return None,
            }),
            0x3b => register(match (funct7, funct3) {
                (0, 0) => Addw,
                (0, 1) => Sllw,
                (0, 5) => Srlw,
                (0x20, 0) => Subw,
                (0x20, 5) => Sraw,
                (1, 0) => Mulw,
                (1, 4..) => [Divw, Divuw, Remw, Remuw][funct3 - 4],
                _ => return None,
            }),
            0x0f if funct3 < 2 => op(Fence, [0; 4], word),
            0x73 => match (funct3, word) {
                // Services take their arguments from a0 to a3 and their number from a7.
                (0, 0x73) => {
                    Op { registers: 0xf << A0 | 1 << A7, ..op(Ecall, [A0 as u8, 0, 0, 0], word) }
                }
                (0, 0x0010_0073) => op(Ebreak, [0; 4], word),
                (1..=3, _) => immediate(Csr, word),
                (5..=7, _) => op(Csr, [rd, 0, 0, 0], word),
                _ => return None,
            },
            0x2f => op(Atomic, [0; 4], word),
            0x43 | 0x47 | 0x4b | 0x4f | 0x53 => self.float()?,
            0x0b => self.family()?,
            _ => return None,
        })
    }

    fn float(self) -> Option<Op> {
        use Operation::*;
        let [rd, rs1, rs2, _] = self.registers();
        let [fd, fs1, fs2, fs3] = self.registers().map(|register| register + FLOAT_REGISTERS);
        let (format, funct3) = (self.bits(25, 2) as u8, self.bits(12, 3));
        let (operation, registers) = match (self.bits(27, 5), funct3, rs2) {
            _ if format > 1 => return None,
            _ if self.bits(0, 7) != 0x53 => (Fused, [fd, fs1, fs2, fs3]),
            (0x00, ..) => (Add, [fd, fs1, fs2, 0]),
            (0x01, ..) => (Subtract, [fd, fs1, fs2, 0]),
            (0x02, ..) => (Multiply, [fd, fs1, fs2, 0]),
            (0x03, ..) => (Divide, [fd, fs1, fs2, 0]),
            (0x0b, _, 0) => (Root, [fd, fs1, 0, 0]),
            (0x04, 0..=2, _) => (InjectSign, [fd, fs1, fs2, 0]),
            (0x05, 0..=1, _) => (MinMax, [fd, fs1, fs2, 0]),
            (0x08, ..) if rs2 == 1 - format => (Convert, [fd, fs1, 0, 0]),
            (0x14, 0..=2, _) => (Compare, [rd, fs1, fs2, 0]),
            (0x18, _, 0..=3) => (ToInteger, [rd, fs1, 0, 0]),
            (0x1a, _, 0..=3) => (FromInteger, [fd, rs1, 0, 0]),
            (0x1c, 0, 0) => (MoveOut, [rd, fs1, 0, 0]),
            (0x1c, 1, 0) => (Classify, [rd, fs1, 0, 0]),
            (0x1e, 0, 0) => (MoveIn, [fd, rs1, 0, 0]),
            _ => return None,
        };
        Some(op(Kind::Float(operation), registers, self.0 as i32))
    }

    fn family(self) -> Option<Op> {
        use FamilyOp::*;
        let [rd, rs1, rs2, _] = self.registers();
        let (operation, registers) = match (self.bits(12, 3), self.bits(25, 7)) {
            (0, flags @ 0..=15) if flags % 4 != 3 => (Allocate, [rd, rs1, 0, 0]),
            (1, 0..=3) => (Set, [0, rs1, rs2, 0]),
            (2, 0..=1) => (Create, [rd, rs1, rs2, 0]),
            (3, 0..=3) => (Put, [0, rs1, rs2, 0]),
            (4, 0..=3) => (Read, [rd, 0, 0, 0]),
            (5, 0) => (Sync, [rd, rs1, 0, 0]),
            (5, 1) => (Get, [rd, rs1, 0, 0]),
            (5, 2) => (Detach, [0, rs1, 0, 0]),
            (5, 3) => (Break, [0; 4]),
            (5, 4) => (Share, [0, rs1, 0, 0]),
            (6, 0..=4) => (Query, [rd, 0, 0, 0]),
            _ => return None,
        };
        Some(op(Kind::Family(operation), registers, self.0 as i32))
    }
}
