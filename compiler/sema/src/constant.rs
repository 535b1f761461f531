//! The values of the constants that generic nets take as arguments.

use snet_syntax::ast::{BinaryOp, ConstantType, Expr, ExprKind, UnaryOp};
use snet_syntax::{Code, Diagnostic};

use crate::expand::Expander;

/// A value of one of the [`ConstantType`]s.
pub type Constant = i32;

impl Expander<'_> {
    /// Computes an argument as a filter would. `None` once an error is reported.
    pub fn evaluate(&mut self, expr: &Expr, wanted: ConstantType) -> Option<Constant> {
        let ConstantType::Int = wanted;
        self.size += 1;
        let problem = |message: &str| Diagnostic::error(Code::Argument, message).at(expr.span, "");
        let unsupported = || {
            problem("a constant cannot be computed with truth values")
                .help("use numbers, other constants, `+ - * / %`, `min`, `max` and `abs`")
        };
        let result = match &expr.kind {
            ExprKind::Int(value) => Ok(*value),
            ExprKind::Tag(name) => self.constant_in_place_of(name).ok_or_else(|| {
                problem(&format!("`{}` is not a constant", name.name))
                    .note("an argument is fixed at compile time, so it cannot read a record")
                    .help("write a number, or an `int` argument of the net around this")
            }),
            ExprKind::Unary(UnaryOp::Neg, x) => Ok(self.evaluate(x, wanted)?.wrapping_neg()),
            ExprKind::Unary(UnaryOp::Abs, x) => Ok(self.evaluate(x, wanted)?.wrapping_abs()),
            ExprKind::Binary(op, _, operands) => {
                let [x, y] = operands.each_ref().map(|operand| self.evaluate(operand, wanted));
                let (x, y) = (x?, y?);
                match op {
                    BinaryOp::Div | BinaryOp::Rem if y == 0 => {
                        Err(problem("the constant divides by zero").help("change the divisor"))
                    }
                    BinaryOp::Add => Ok(x.wrapping_add(y)),
                    BinaryOp::Sub => Ok(x.wrapping_sub(y)),
                    BinaryOp::Mul => Ok(x.wrapping_mul(y)),
                    BinaryOp::Div => Ok(x.wrapping_div(y)),
                    BinaryOp::Rem => Ok(x.wrapping_rem(y)),
                    BinaryOp::Min => Ok(x.min(y)),
                    BinaryOp::Max => Ok(x.max(y)),
                    _ => Err(unsupported()),
                }
            }
            _ => Err(unsupported()),
        };
        result.map_err(|error| self.report(error)).ok()
    }
}
