//! Random sequential programs give the same bytes here and under `qemu-riscv64`.
//!
//! A program logs the result of every instruction and the floating-point flags after it, so the
//! first difference names the instruction that caused it.

use crate::support::{config, output_of};
use fastrand::Rng;
use microgrid_sim::{Options, Program, Recorder, guest, simulate};
use std::fmt::Write;
use std::process::Command;

const PROGRAMS: u64 = 12;
const STEPS: usize = 12_000;
/// Words of awkward values that loads keep bringing into the registers.
const POOL: usize = 256;

const REGISTER: &str = "add sub sll slt sltu xor srl sra or and addw subw sllw srlw sraw mul mulh \
                        mulhsu mulhu div divu rem remu mulw divw divuw remw remuw";

struct Generator(Rng);

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        self.0.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    /// Bits with long runs of ones and zeros, which make ties, carries and cancellation likely.
    fn bits(&mut self) -> u64 {
        let run = u64::MAX >> self.0.u32(..64) << self.0.u32(..64);
        [self.0.u64(..), run, !run, 0, 1 << self.0.u32(..64), self.0.u64(..) & run]
            [self.0.usize(..6)]
    }

    fn float(&mut self, exponent_bits: u32, fraction_bits: u32) -> u64 {
        let max = (1 << exponent_bits) - 1;
        let exponent = match self.0.u8(..10) {
            0 => self.0.u64(..3),
            1 => max - self.0.u64(..3),
            2 => self.0.u64(..=max),
            3 => max / 2 + self.0.u64(28..66),
            4 if exponent_bits == 11 => max / 2 - self.0.u64(120..152),
            _ => max / 2 + self.0.u64(..6) - 3,
        };
        let sign = self.0.u64(..2) << exponent_bits;
        (sign | exponent) << fraction_bits | self.bits() >> (64 - fraction_bits)
    }

    /// Integers, then singles, then doubles.
    fn pool(&mut self) -> Vec<u64> {
        let mut word = |n| match n / POOL {
            0 => self.bits(),
            1 => self.float(8, 23) | u64::MAX << 32,
            _ => self.float(11, 52),
        };
        (0..3 * POOL).map(&mut word).collect()
    }

    /// Instructions that leave something to log in `rd`, one of x5 to x15. Operands are those or x0.
    /// s2, s3 and s4 point to the middles of the three pools, and s5 to scratch memory.
    fn step(&mut self, rd: &str) -> String {
        let [a, b] = [(); 2]
            .map(|()| format!("x{}", [self.0.u8(5..16), 0][usize::from(self.0.u8(..12) == 0)]));
        let (imm, offset) = (self.0.i32(-2048..2048), self.0.i32(-16..16));
        let slot = |random: &mut Rng| 8 * random.i32(-(POOL as i32) / 2..POOL as i32 / 2);
        let code = match self.0.u8(..26) {
            0..=2 => format!("ld {rd}, {}(s2)", slot(&mut self.0)),
            3..=6 => format!("{} {rd}, {a}, {b}", self.pick(REGISTER)),
            7 => format!("{} {rd}, {a}, {imm}", self.pick("addi slti sltiu xori ori andi addiw")),
            8 => match self.0.u8(..3) {
                0 => format!("{} {rd}, {a}, {}", self.pick("slli srli srai"), imm & 63),
                1 => format!("{} {rd}, {a}, {}", self.pick("slliw srliw sraiw"), imm & 31),
                _ => format!("{} {rd}, {}", self.pick("lui auipc"), self.0.u32(..1 << 20)),
            },
            9 => {
                let (store, load) =
                    (self.pick("sb sh sw sd"), self.pick("lb lh lw ld lbu lhu lwu"));
                format!("{store} {a}, {offset}(s5); {load} {rd}, {}(s5)", self.0.i32(-16..16))
            }
            10 => {
                let branch = self.pick("beq bne blt bge bltu bgeu");
                match self.0.u8(..4) {
                    0 => format!("j 2f; 1: jal {rd}, 3f; 2: {branch} {a}, {b}, 1b; 3:"),
                    1 => format!("auipc {rd}, 0; jalr {rd}, 13({rd}); ebreak"),
                    _ => format!("{branch} {a}, {b}, 1f; xori {rd}, {rd}, 1; 1:"),
                }
            }
            11 => match self.0.u8(..4) {
                0 => format!("fsrmi {rd}, {}", self.0.u8(..5)),
                1 => format!("{} {rd}, fflags, {a}", self.pick("csrrw csrrs csrrc")),
                2 => format!("{} {rd}, fcsr, {}", self.pick("csrrwi csrrsi csrrci"), imm & 31),
                _ => "fence".to_owned(),
            },
            _ => {
                let (format, pool) = [("s", "s3"), ("d", "s4")][self.0.usize(..2)];
                let mut code = String::new();
                for register in 1..4 {
                    // Now and then an operand is an earlier result, of either format.
                    if self.0.u8(..8) != 0 {
                        write!(code, "fld f{register}, {}({pool}); ", slot(&mut self.0)).unwrap();
                    }
                }
                code + &self.float_step(format, rd, &a)
            }
        };
        // The inexact flag decides between the host's arithmetic and ours.
        format!("fsflagsi {}; {code}", self.0.u8(..2))
    }

    fn float_step(&mut self, f: &str, rd: &str, integer: &str) -> String {
        let mode = self.pick("rne rne rne rtz rdn rup rmm dyn");
        let (fd, second) = (self.pick("f1 f2 f3"), self.pick("f2 f2 f2 f2 f1"));
        let width = if f == "s" { "w" } else { "d" };
        let integer_type = self.pick("w wu l lu");
        let code = match self.0.u8(..16) {
            0..=4 => format!("{}.{f} {fd}, f1, {second}, {mode}", self.pick("fadd fsub fmul fdiv")),
            5..=7 => {
                let fused = self.pick("fmadd fmsub fnmadd fnmsub");
                let cancel = if self.0.u8(..4) == 0 {
                    format!("fmul.{f} f3, f1, f2; ")
                } else {
                    String::new()
                };
                format!("{cancel}{fused}.{f} {fd}, f1, f2, f3, {mode}")
            }
            8 => format!("fsqrt.{f} {fd}, f1, {mode}"),
            9 => format!("{}.{f} {fd}, f1, {second}", self.pick("fsgnj fsgnjn fsgnjx fmin fmax")),
            10 if f == "s" => format!("fcvt.d.s {fd}, f1"),
            10 => format!("fcvt.s.d {fd}, f1, {mode}"),
            11 if f == "d" && integer_type.starts_with('w') => {
                format!("fcvt.d.{integer_type} {fd}, {integer}")
            }
            11 => format!("fcvt.{f}.{integer_type} {fd}, {integer}, {mode}"),
            12 => return format!("fcvt.{integer_type}.{f} {rd}, f1, {mode}"),
            13 => return format!("{}.{f} {rd}, f1, {second}", self.pick("feq flt fle")),
            _ => match self.0.u8(..4) {
                0 => return format!("fclass.{f} {rd}, f1"),
                1 => return format!("fmv.x.{width} {rd}, f1"),
                2 => format!("fmv.{width}.x {fd}, {integer}"),
                _ => format!("fs{width} f1, 4(s5); fl{} {fd}, 4(s5)", self.pick("w d")),
            },
        };
        format!("{code}; fmv.x.d {rd}, {fd}")
    }
}

/// The source of a program, and its steps.
fn program(seed: u64) -> (String, Vec<String>) {
    let mut generator = Generator(Rng::with_seed(seed));
    let mut source = format!(".data\nscratch: .zero 64\nlog: .zero {}\npool:\n", 16 * STEPS);
    generator.pool().iter().for_each(|word| writeln!(source, ".quad {word:#x}").unwrap());
    source += ".text\n.globl _start\n_start: lla s5, scratch + 32; lla s6, log\n";
    for n in 0..3 {
        writeln!(source, "lla s{}, pool + {}", n + 2, (2 * n + 1) * 4 * POOL).unwrap();
    }
    (5..16).for_each(|n| writeln!(source, "ld x{n}, {}(s2)", 8 * n).unwrap());
    let mut steps = Vec::new();
    for _ in 0..STEPS {
        let rd = format!("x{}", generator.0.u8(5..16));
        let step = generator.step(&rd);
        writeln!(source, "{step}; sd {rd}, 0(s6); frcsr s7; sd s7, 8(s6); addi s6, s6, 16")
            .unwrap();
        steps.push(step);
    }
    source +=
        "li a0, 1; lla a1, log; sub a2, s6, a1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall\n";
    (source, steps)
}

#[test]
fn random_programs_agree_with_qemu() {
    let directory = tempfile::tempdir().unwrap();
    let (source, executable) = (directory.path().join("random.s"), directory.path().join("random"));
    for seed in 0..PROGRAMS {
        let (text, steps) = program(seed);
        std::fs::write(&source, text).unwrap();
        let flags = ["-march=rv64imafd", "-mabi=lp64d", "-mno-relax", "-nostdlib", "-o"];
        output_of(Command::new(guest::COMPILER).args(flags).arg(&executable).arg(&source));
        let expected = output_of(Command::new("qemu-riscv64").arg(&executable));

        let program = Program::load(&std::fs::read(&executable).unwrap()).unwrap();
        let mut host = Recorder::default();
        let run = simulate(&program, &config("cores=1"), &Options::default(), &mut host).unwrap();
        assert_eq!(run.outcome.unwrap(), 0);
        assert_eq!((host.output.len(), expected.len()), (16 * STEPS, 16 * STEPS));
        let logs = host.output.as_chunks().0.iter().zip(expected.as_chunks().0);
        for ((&ours, &theirs), step) in logs.zip(&steps) {
            let (ours, theirs) = (u128::from_le_bytes(ours), u128::from_le_bytes(theirs));
            assert!(ours == theirs, "seed {seed}, `{step}`: {ours:#x}, but qemu has {theirs:#x}");
        }
    }
}
