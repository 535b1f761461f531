//! The types of numbers in expressions, which filters and constant arguments share.

use snet_net::{BinaryOp, Number, Site, TagType, UnaryOp};
use snet_syntax::ast::{self, Expr, ExprKind};
use snet_syntax::{Code, Diagnostic, Span};

/// The value of a literal, with a minus sign before it if there is one.
pub fn literal(expr: &Expr) -> Option<Number> {
    match &expr.kind {
        ExprKind::Number(number) => Some(*number),
        ExprKind::Bits(bits) => Some(Number::Int(bits.cast_signed())),
        ExprKind::Unary(ast::UnaryOp::Neg, operand) => match operand.kind {
            // The least int is the negation of a long.
            ExprKind::Number(Number::Long(value @ 0x8000_0000)) => Some(Number::integer(-value)),
            ExprKind::Number(_) | ExprKind::Bits(_) => {
                literal(operand).map(|it| UnaryOp::Neg.apply(it))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The value that a literal has in a type that is at least as wide as its own.
pub fn widened(expr: &Expr, ty: TagType) -> Option<Number> {
    let number = match expr.kind {
        ExprKind::Bits(bits) => Number::Long(bits.into()),
        _ => literal(expr)?,
    };
    Some(number.cast(ty))
}

/// The operation on numbers of a type, or `None` for `&&` and `||`. `site` is for a division of
/// integers.
pub fn operation(op: ast::BinaryOp, ty: TagType, site: impl FnOnce() -> Site) -> Option<BinaryOp> {
    use ast::BinaryOp as Written;
    Some(match op {
        Written::And | Written::Or => return None,
        Written::Div if ty == TagType::Double => BinaryOp::FloatDiv,
        Written::Div => BinaryOp::Div(site()),
        Written::Rem => BinaryOp::Rem(site()),
        Written::Min => BinaryOp::Min,
        Written::Max => BinaryOp::Max,
        Written::Mul => BinaryOp::Mul,
        Written::Add => BinaryOp::Add,
        Written::Sub => BinaryOp::Sub,
        Written::Shl => BinaryOp::Shl,
        Written::Shr => BinaryOp::Shr,
        Written::BitAnd => BinaryOp::And,
        Written::BitXor => BinaryOp::Xor,
        Written::BitOr => BinaryOp::Or,
        Written::Lt => BinaryOp::Lt,
        Written::Le => BinaryOp::Le,
        Written::Gt => BinaryOp::Gt,
        Written::Ge => BinaryOp::Ge,
        Written::Eq => BinaryOp::Eq,
        Written::Ne => BinaryOp::Ne,
    })
}

pub fn needs_integers(span: Span) -> Diagnostic {
    Diagnostic::error(Code::Expression, "this operator takes integers, and gets a double")
        .at(span, "")
        .help("convert the double first: `long(x)` drops its fraction")
}

/// `target` is what the value is for, such as "`<n>`".
pub fn narrows(span: Span, found: TagType, (target, wanted): (&str, TagType)) -> Diagnostic {
    let message =
        format!("{target} is {}, but its value is {}", wanted.with_article(), found.with_article());
    let effect =
        if found == TagType::Double { "drops the fraction" } else { "keeps the low 32 bits" };
    Diagnostic::error(Code::Expression, message).at(span, "").help(format!(
        "declare it as `{}`, or write `{}(...)`, which {effect}",
        found.name(),
        wanted.name()
    ))
}
