//! The values of the constants that generic nets take as arguments.

use snet_net::{Number, Site, TagType, UnaryOp};
use snet_syntax::ast::{self, Expr, ExprKind};
use snet_syntax::{Code, Diagnostic};

use crate::arithmetic::{literal, narrows, needs_integers, operation, widened};
use crate::expand::Expander;

fn promoted(expr: &Expr, value: Number, ty: TagType) -> Number {
    widened(expr, ty).unwrap_or(value.cast(ty))
}

impl Expander<'_> {
    /// Computes an argument as a filter would. `None` once an error is reported.
    pub fn evaluate(&mut self, expr: &Expr, wanted: TagType) -> Option<Number> {
        let value = self.compute(expr)?;
        if value.ty() > wanted {
            self.report(narrows(expr.span, value.ty(), ("the constant", wanted)));
            return None;
        }
        Some(promoted(expr, value, wanted))
    }

    fn compute(&mut self, expr: &Expr) -> Option<Number> {
        self.size += 1;
        let problem = |message: &str| Diagnostic::error(Code::Argument, message).at(expr.span, "");
        let unsupported = || {
            problem("a constant cannot be computed with truth values")
                .help("use numbers, other constants, and the operators of arithmetic and on bits")
        };
        let result = match &expr.kind {
            _ if let Some(number) = literal(expr) => Ok(number),
            ExprKind::Tag(name) => self.constant_in_place_of(name).ok_or_else(|| {
                problem(&format!("`{}` is not a constant", name.name))
                    .note("an argument is fixed at compile time, so it cannot read a record or a parameter")
                    .help("write a number, or an `int` argument of the net around this")
            }),
            ExprKind::Unary(op, operand) => match (op, self.compute(operand)?) {
                (ast::UnaryOp::Neg, x) => Ok(UnaryOp::Neg.apply(x)),
                (ast::UnaryOp::Abs, x) => Ok(UnaryOp::Abs.apply(x)),
                (&ast::UnaryOp::Cast(ty), x) => Ok(promoted(operand, x, ty)),
                (ast::UnaryOp::Complement, Number::Double(_)) => Err(needs_integers(expr.span)),
                (ast::UnaryOp::Complement, x) => Ok(UnaryOp::Complement.apply(x)),
                (ast::UnaryOp::Not, _) => Err(unsupported()),
            },
            ExprKind::Binary(op, span, operands) => {
                let [x, y] = operands.each_ref().map(|operand| self.compute(operand));
                let (x, y) = (x?, y?);
                let ty = x.ty().max(y.ty());
                match operation(*op, ty, || Site(0)).filter(|op| !op.is_comparison()) {
                    None => Err(unsupported()),
                    Some(op) if !op.takes(ty) => Err(needs_integers(*span)),
                    Some(op) => op
                        .apply(promoted(&operands[0], x, ty), promoted(&operands[1], y, ty))
                        .ok_or_else(|| {
                            problem("the constant divides by zero").help("change the divisor")
                        }),
                }
            }
            _ => Err(unsupported()),
        };
        result.map_err(|error| self.report(error)).ok()
    }
}
