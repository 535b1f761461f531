//! Signed division that never traps.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use crate::code::Code;

/// The multiplier and shift for which `x / d == (x * m >> s) + (x < 0)` in 64 bits, where `d` is at
/// least 3 and no power of two. This is Granlund and Montgomery's method. The multiplier has 31
/// bits if that is exact enough, and else 32.
pub(crate) fn reciprocal(d: u32) -> (i64, u32) {
    let with_shift = |shift: u32| (((1u64 << shift) / u64::from(d) + 1) as i64, shift);
    let (multiplier, shift) = with_shift(31 + d.ilog2());
    let error = multiplier * i64::from(d) - (1 << shift);
    if error <= 1 << (shift - 31) { (multiplier, shift) } else { with_shift(shift + 1) }
}

impl Code<'_, '_> {
    /// `x / d` in 32 bits, for a `d` that is not zero. One wide multiplication leaves the register
    /// allocator freer than the high-half multiplication that Cranelift would choose.
    pub fn divide_by(&mut self, x: Value, d: i32) -> Value {
        let magnitude = d.unsigned_abs();
        let quotient = if magnitude == 1 {
            x
        } else if magnitude.is_power_of_two() {
            let bits = i64::from(magnitude.ilog2());
            let sign = if bits == 1 { x } else { self.b.ins().sshr_imm_u(x, 31) };
            let bias = self.b.ins().ushr_imm_u(sign, 32 - bits);
            let biased = self.b.ins().iadd(x, bias);
            self.b.ins().sshr_imm_u(biased, bits)
        } else {
            let (multiplier, shift) = reciprocal(magnitude);
            let wide = self.b.ins().sextend(I64, x);
            let product = self.b.ins().imul_imm_s(wide, multiplier);
            let floor = self.b.ins().sshr_imm_u(product, i64::from(shift));
            let floor = self.b.ins().ireduce(I32, floor);
            let sign = self.b.ins().sshr_imm_u(x, 31);
            self.b.ins().isub(floor, sign)
        };
        if d < 0 { self.b.ins().ineg(quotient) } else { quotient }
    }

    /// `x / d`, which is `-x` for a divisor of -1 and means nothing for 0.
    pub fn divide(&mut self, x: Value, d: Value) -> Value {
        use cranelift_codegen::ir::condcodes::IntCC::UnsignedGreaterThan;
        let successor = self.b.ins().iadd_imm_s(d, 1);
        let ordinary = self.b.ins().icmp_imm_u(UnsignedGreaterThan, successor, 1);
        let ty = self.type_of(x);
        let (one, negated) = (self.b.ins().iconst(ty, 1), self.b.ins().ineg(x));
        let x = self.b.ins().select(ordinary, x, negated);
        let d = self.b.ins().select(ordinary, d, one);
        self.b.ins().sdiv(x, d)
    }
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_are_exact_beside_the_outermost_multiples() {
        let large = [46_337, 65_521, 1_000_003, (1 << 30) - 1, (1 << 30) + 1, i32::MAX];
        for d in (3..5000).chain(large).filter(|d: &i32| d.count_ones() > 1) {
            let (multiplier, shift) = reciprocal(d as u32);
            let edges = [0, d, -d, i32::MAX / d * d, i32::MIN / d * d, i32::MAX, i32::MIN];
            for x in edges.into_iter().flat_map(|x| [x.saturating_sub(1), x, x.saturating_add(1)]) {
                let quotient = ((i64::from(x) * multiplier) >> shift) as i32 + i32::from(x < 0);
                assert_eq!(quotient, x / d, "{x} / {d}");
            }
        }
    }
}
