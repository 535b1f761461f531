//! The machine code of the few AVX2 and scalar instructions that kernels use.
//!
//! Cranelift has no vectors wider than 128 bits. A kernel is a System V function of the address of
//! its first records in the first column (`rdi`), the end of that (`rsi`), and room for spills
//! (`rdx`). It calls nothing and leaves the stack alone. `rax` goes down the columns.

/// Eight 32-bit lanes.
pub(crate) const VECTOR_BYTES: usize = 32;

/// A `ymm` register's number.
pub(super) type Register = u8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Register(Register),
    Column(u32),
    Spill(u32),
    Constant(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Opcode {
    Add,
    Sub,
    Multiply,
    /// The 64-bit products of the even lanes.
    WideMultiply,
    Min,
    Max,
    And,
    /// Complements the first operand.
    AndNot,
    Or,
    Xor,
    Equal,
    Greater,
    /// These two shift each lane by its own count. The right shift is arithmetic.
    ShiftLeft,
    ShiftRight,
}

/// A shift by an immediate. The discriminant is the opcode extension in the ModRM byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shift {
    RightUnsigned = 2,
    RightSigned = 4,
    Left = 6,
}

/// A VEX instruction's implied prefix, opcode map and opcode.
#[derive(Clone, Copy)]
struct Vex(u8, u8, u8);

const PREFIX_66: u8 = 1;
const PREFIX_F3: u8 = 2;
const MAP_0F: u8 = 1;
const MAP_0F38: u8 = 2;
const MAP_0F3A: u8 = 3;

const VMOVDQU_LOAD: Vex = Vex(PREFIX_F3, MAP_0F, 0x6f);
const VMOVDQU_STORE: Vex = Vex(PREFIX_F3, MAP_0F, 0x7f);
const VMOVMSKPS: Vex = Vex(0, MAP_0F, 0x50);
const VPABSD: Vex = Vex(PREFIX_66, MAP_0F38, 0x1e);
const VPBLENDD: Vex = Vex(PREFIX_66, MAP_0F3A, 0x02);
const VPBLENDVB: Vex = Vex(PREFIX_66, MAP_0F3A, 0x4c);
const VPSHUFD: Vex = Vex(PREFIX_66, MAP_0F, 0x70);
const SHIFT_BY_IMMEDIATE: Vex = Vex(PREFIX_66, MAP_0F, 0x72);

impl Opcode {
    pub(super) fn commutes(self) -> bool {
        !matches!(
            self,
            Opcode::Sub | Opcode::AndNot | Opcode::Greater | Opcode::ShiftLeft | Opcode::ShiftRight
        )
    }

    fn vex(self) -> Vex {
        let (map, opcode) = match self {
            Opcode::Add => (MAP_0F, 0xfe),            // vpaddd
            Opcode::Sub => (MAP_0F, 0xfa),            // vpsubd
            Opcode::Multiply => (MAP_0F38, 0x40),     // vpmulld
            Opcode::WideMultiply => (MAP_0F38, 0x28), // vpmuldq
            Opcode::Min => (MAP_0F38, 0x39),          // vpminsd
            Opcode::Max => (MAP_0F38, 0x3d),          // vpmaxsd
            Opcode::And => (MAP_0F, 0xdb),            // vpand
            Opcode::AndNot => (MAP_0F, 0xdf),         // vpandn
            Opcode::Or => (MAP_0F, 0xeb),             // vpor
            Opcode::Xor => (MAP_0F, 0xef),            // vpxor
            Opcode::Equal => (MAP_0F, 0x76),          // vpcmpeqd
            Opcode::Greater => (MAP_0F, 0x66),        // vpcmpgtd
            Opcode::ShiftLeft => (MAP_0F38, 0x47),    // vpsllvd
            Opcode::ShiftRight => (MAP_0F38, 0x46),   // vpsravd
        };
        Vex(PREFIX_66, map, opcode)
    }
}

#[derive(Default)]
pub(super) struct Assembler {
    bytes: Vec<u8>,
    /// Each use of a constant: the number, its displacement's position, and its instruction's end.
    uses: Vec<(i32, usize, usize)>,
}

/// Vector instructions. Each takes its destination first.
impl Assembler {
    /// `first` is 0 where the instruction has no such operand.
    fn vex(
        &mut self,
        form: Vex,
        register: u8,
        first: Register,
        last: Place,
        immediate: Option<u8>,
    ) {
        let (Vex(prefix, map, opcode), is_high) = (form, matches!(last, Place::Register(8..)));
        // The prefix holds the complements of the registers' high bits, and of `first`.
        let extensions = u8::from(register < 8) << 7 | 1 << 6 | u8::from(!is_high) << 5;
        self.bytes.extend([0xc4, extensions | map, (!first & 15) << 3 | 1 << 2 | prefix, opcode]);
        // ModRM: a register, `[rax + disp32]`, `[rdx + disp32]` or `[rip + disp32]`.
        let (mode, displacement) = match last {
            Place::Register(number) => (0xc0 | number & 7, None),
            Place::Column(offset) => (0x80, Some(offset)),
            Place::Spill(offset) => (0x82, Some(offset)),
            Place::Constant(_) => (0x05, Some(0)),
        };
        self.bytes.push(mode | (register & 7) << 3);
        let position = self.bytes.len();
        self.bytes.extend(displacement.into_iter().flat_map(u32::to_le_bytes).chain(immediate));
        if let Place::Constant(number) = last {
            self.uses.push((number, position, self.bytes.len()));
        }
    }

    pub fn load(&mut self, to: Register, from: Place) {
        self.vex(VMOVDQU_LOAD, to, 0, from, None);
    }

    pub fn store(&mut self, to: Place, from: Register) {
        self.vex(VMOVDQU_STORE, from, 0, to, None);
    }

    pub fn binary(&mut self, opcode: Opcode, to: Register, a: Register, b: Place) {
        self.vex(opcode.vex(), to, a, b, None);
    }

    pub fn abs(&mut self, to: Register, a: Place) {
        self.vex(VPABSD, to, 0, a, None);
    }

    pub fn shift(&mut self, shift: Shift, to: Register, a: Register, bits: u8) {
        self.vex(SHIFT_BY_IMMEDIATE, shift as u8, to, Place::Register(a), Some(bits));
    }

    pub fn odd_lanes(&mut self, to: Register, a: Place) {
        self.vex(VPSHUFD, to, 0, a, Some(0b11_11_01_01));
    }

    pub fn interleave(&mut self, to: Register, even: Register, odd: Place) {
        self.vex(VPBLENDD, to, even, odd, Some(0b1010_1010));
    }

    pub fn blend(&mut self, to: Register, mask: Register, set: Place, clear: Register) {
        self.vex(VPBLENDVB, to, clear, set, Some(mask << 4));
    }

    /// Adds the number of a mask's set lanes to the count in `r9d`.
    pub fn count(&mut self, mask: Register) {
        self.vex(VMOVMSKPS, 8, 0, Place::Register(mask), None); // vmovmskps r8d, mask
        self.bytes.extend([0xf3, 0x45, 0x0f, 0xb8, 0xc0]); // popcnt r8d, r8d
        self.bytes.extend([0x45, 0x01, 0xc1]); // add r9d, r8d
    }
}

/// The second bytes of `jb` and `jne` with 32-bit displacements.
const IF_BELOW: u8 = 0x82;
const IF_NOT_ZERO: u8 = 0x85;

/// Control flow.
impl Assembler {
    fn jump_back(&mut self, condition: u8, to: usize) {
        let distance = to as i32 - (self.bytes.len() as i32 + 6);
        self.bytes.extend([0x0f, condition].into_iter().chain(distance.to_le_bytes()));
    }

    /// Runs the body for each vector of the columns, of which there must be at least one.
    pub fn along_columns(&mut self, body: impl FnOnce(&mut Self)) {
        self.bytes.extend([0x48, 0x89, 0xf8]); // mov rax, rdi
        let head = self.bytes.len();
        body(self);
        self.bytes.extend([0x48, 0x83, 0xc0, VECTOR_BYTES as u8]); // add rax, 32
        self.bytes.extend([0x48, 0x39, 0xf0]); // cmp rax, rsi
        self.jump_back(IF_BELOW, head);
    }

    /// Runs the body up to `times` times, and no more after it has counted fewer lanes than
    /// `least`.
    pub fn repeat(&mut self, times: u32, least: i8, body: impl FnOnce(&mut Self)) {
        self.bytes.extend([0xb9].into_iter().chain(times.to_le_bytes())); // mov ecx, times
        let head = self.bytes.len();
        self.bytes.extend([0x45, 0x31, 0xc9]); // xor r9d, r9d
        body(self);
        self.bytes.extend([0x41, 0x83, 0xf9, least as u8]); // cmp r9d, least
        self.bytes.extend([0x7c, 8]); // jl over the next two
        self.bytes.extend([0xff, 0xc9]); // dec ecx
        self.jump_back(IF_NOT_ZERO, head);
    }

    /// Ends the function, and puts the constants behind it. It must be aligned to a vector.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend([0xc5, 0xf8, 0x77, 0xc3]); // vzeroupper; ret
        self.bytes.resize(self.bytes.len().next_multiple_of(VECTOR_BYTES), 0xcc); // int3
        self.uses.sort_unstable();
        for uses in self.uses.chunk_by(|a, b| a.0 == b.0) {
            let pool = self.bytes.len();
            self.bytes.extend(uses[0].0.to_le_bytes().repeat(VECTOR_BYTES / 4));
            for &(_, position, end) in uses {
                self.bytes[position..][..4].copy_from_slice(&((pool - end) as u32).to_le_bytes());
            }
        }
        self.bytes
    }
}
