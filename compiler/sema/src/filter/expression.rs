//! Checks the types of an expression, and translates it with explicit conversions.

use snet_net::{BinaryOp, Label, LabelKind, Op, TagType, Text, UnaryOp, Value};
use snet_syntax::ast::{self, Expr, ExprKind};
use snet_syntax::{Code, Diagnostic, Span};

use super::Builder;
use crate::arithmetic::{literal, narrows, needs_integers, operation, widened};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Number,
    Truth,
}

/// A translated expression. A literal gets its operation only once its type is known.
#[derive(Clone, Copy)]
struct Operand<'e> {
    expr: &'e Expr,
    value: Option<Value>,
    ty: TagType,
    sort: Sort,
}

impl Builder<'_, '_> {
    pub(super) fn truth(&mut self, expr: &Expr) -> Value {
        let operand = self.operand_of_sort(expr, Sort::Truth);
        self.convert(operand, operand.ty)
    }

    /// Translates the value that is assigned to a tag, widened to the tag's type.
    pub(super) fn value_of(&mut self, tag: Label, expr: &Expr) -> Value {
        let (operand, labels) =
            (self.operand_of_sort(expr, Sort::Number), &self.expander.program.labels);
        let ty = labels.tag_type(tag);
        if operand.ty > ty {
            let error = narrows(expr.span, operand.ty, (&format!("`{}`", labels.spell(tag)), ty));
            self.expander.report(error);
        }
        self.convert(operand, ty)
    }

    fn convert(&mut self, operand: Operand, ty: TagType) -> Value {
        match operand.value {
            Some(value) if operand.ty == ty => value,
            Some(value) => self.push(Op::Unary(UnaryOp::Cast(ty), value)),
            None => self
                .push(Op::Const(widened(operand.expr, ty).expect("only a literal has no value"))),
        }
    }

    /// Promotes the narrower of two operands.
    fn promote(&mut self, operands: [Operand; 2]) -> ([Value; 2], TagType) {
        let ty = operands[0].ty.max(operands[1].ty);
        (operands.map(|operand| self.convert(operand, ty)), ty)
    }

    fn operand_of_sort<'e>(&mut self, expr: &'e Expr, wanted: Sort) -> Operand<'e> {
        let operand = self.operand(expr);
        if operand.sort != wanted {
            let found = if operand.ty == TagType::Double { "a double" } else { "an integer" };
            let (message, help) = match wanted {
                Sort::Truth => {
                    (format!("expected a truth value, found {found}"), "compare it: `x != 0`")
                }
                Sort::Number => {
                    ("expected a number, found a truth value".into(), "write `c ? 1 : 0`")
                }
            };
            let error = Diagnostic::error(Code::Expression, message).at(expr.span, "").help(help);
            self.expander.report(error);
        }
        operand
    }

    fn operand<'e>(&mut self, expr: &'e Expr) -> Operand<'e> {
        let (value, sort) = match &expr.kind {
            _ if let Some(number) = literal(expr) => {
                return Operand { expr, value: None, ty: number.ty(), sort: Sort::Number };
            }
            ExprKind::Tag(label) => (self.name(label), Sort::Number),
            ExprKind::Unary(op, operand) => self.unary(*op, expr.span, operand),
            ExprKind::Binary(op, span, operands) => self.binary(*op, *span, operands),
            ExprKind::Conditional(operands) => {
                let [condition, yes, no] = &**operands;
                let (condition, yes) = (self.truth(condition), self.operand(yes));
                let no = self.operand_of_sort(no, yes.sort);
                let ([a, b], _) = self.promote([yes, no]);
                (self.push(Op::Select(condition, a, b)), yes.sort)
            }
            ExprKind::Text(_) | ExprKind::Number(_) | ExprKind::Bits(_) => {
                (self.stray_string(expr.span), Sort::Number)
            }
        };
        Operand { expr, value: Some(value), ty: self.types[value], sort }
    }

    fn unary(&mut self, op: ast::UnaryOp, span: Span, operand: &Expr) -> (Value, Sort) {
        let sort = if op == ast::UnaryOp::Not { Sort::Truth } else { Sort::Number };
        let operand = self.operand_of_sort(operand, sort);
        let op = match op {
            ast::UnaryOp::Cast(ty) => return (self.convert(operand, ty), sort),
            ast::UnaryOp::Neg => UnaryOp::Neg,
            ast::UnaryOp::Abs => UnaryOp::Abs,
            ast::UnaryOp::Not => UnaryOp::Not,
            ast::UnaryOp::Complement => UnaryOp::Complement,
        };
        if (op, operand.ty) == (UnaryOp::Complement, TagType::Double) {
            self.expander.report(needs_integers(span));
        }
        let value = self.convert(operand, operand.ty);
        (self.push(Op::Unary(op, value)), sort)
    }

    fn binary(&mut self, op: ast::BinaryOp, span: Span, [a, b]: &[Expr; 2]) -> (Value, Sort) {
        use ast::BinaryOp::{And, Eq, Ne, Or};
        let operands = match (op, &a.kind, &b.kind) {
            (And | Or, ..) => {
                let (a, b) = (self.truth(a), self.truth(b));
                let decided = self.push(Op::int((op == Or).into()));
                let (yes, no) = if op == Or { (decided, b) } else { (b, decided) };
                return (self.push(Op::Select(a, yes, no)), Sort::Truth);
            }
            (Eq | Ne, ExprKind::Tag(name), ExprKind::Text(text))
            | (Eq | Ne, ExprKind::Text(text), ExprKind::Tag(name))
                if name.kind == LabelKind::Tag =>
            {
                let (field, text) =
                    (ast::Label { kind: LabelKind::Field, ..name.clone() }, Text::new(text));
                let (label, test) = match self.parameter(&field) {
                    Some(label) => (label, Op::ParameterIs(label, text)),
                    None => {
                        let read = self.read(&field);
                        (read.label, Op::IsText(read, text))
                    }
                };
                self.expander.program.declarations.compared.entry(label).or_insert(name.span);
                let is_text = self.push(test);
                return (
                    if op == Eq { is_text } else { self.push(Op::Unary(UnaryOp::Not, is_text)) },
                    Sort::Truth,
                );
            }
            (_, ExprKind::Text(_), _) | (_, _, ExprKind::Text(_)) => {
                let is_test = operation(op, TagType::Int, || snet_net::Site(0))
                    .is_some_and(BinaryOp::is_comparison);
                return (self.stray_string(span), if is_test { Sort::Truth } else { Sort::Number });
            }
            (Eq | Ne, ..) => {
                let a = self.operand(a);
                [a, self.operand_of_sort(b, a.sort)]
            }
            _ => [self.operand_of_sort(a, Sort::Number), self.operand_of_sort(b, Sort::Number)],
        };
        let ([a, b], ty) = self.promote(operands);
        let op =
            operation(op, ty, || self.expander.site(span)).expect("`&&` and `||` are dealt with");
        if !op.takes(ty) {
            self.expander.report(needs_integers(span));
        }
        (
            self.push(Op::Binary(op, a, b)),
            if op.is_comparison() { Sort::Truth } else { Sort::Number },
        )
    }

    fn stray_string(&mut self, span: Span) -> Value {
        let error = Diagnostic::error(
            Code::Expression,
            "a string can only be compared with a field, by `==` or `!=`",
        )
        .at(span, "")
        .help(r#"write `if <method == "GET">`, or set a field like `{kind = "other"}`"#);
        self.expander.report(error);
        self.push(Op::int(0))
    }
}
