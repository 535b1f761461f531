//! Tag expressions.

use super::{Parsed, Parser};
use crate::ast::{BinaryOp, Expr, ExprKind, LabelKind, TagType, UnaryOp};
use crate::lexer::Token;
use crate::{Code, Diagnostic};

/// A chain of operators is as deep a tree as it is long.
const MAX_OPERANDS: usize = 4096;

const SPLIT_AFTER_GUARD: &str = "a split cannot follow a guard directly: write `(A * {...} if <...>) ! <t>`, and likewise around a fold";
pub(super) const NO_FUNCTIONS: &str =
    "an expression calls no functions: compute the value in a box";

impl Parser<'_> {
    pub(super) fn guard(&mut self) -> Parsed<Expr> {
        let help = "a guard is written like `if <n == 0>`";
        self.expect(Token::Less, "`<`", help)?;
        let guard = self.expression(false)?;
        let follows_bang = self.source.text[..self.previous.start].trim_end().ends_with('!');
        let help = match self.token {
            _ if self.follows_word("fold") => {
                "after a guard, `fold` needs parentheses: `(A * {<n>} if <n == 0>) fold {...}`"
            }
            _ if follows_bang => SPLIT_AFTER_GUARD,
            Token::Assign => "write `==` to compare",
            Token::OpenParen => NO_FUNCTIONS,
            _ => help,
        };
        self.expect(Token::Greater, "an operator or `>`", help)?;
        Ok(guard)
    }

    pub(super) fn tag_value(&mut self) -> Parsed<Expr> {
        self.expression(true)
    }

    pub(super) fn constant(&mut self) -> Parsed<Expr> {
        self.expression(false)
    }

    fn expression(&mut self, in_output: bool) -> Parsed<Expr> {
        (self.operands, self.in_output) = (0, in_output);
        self.conditional()
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let condition = self.binary(0)?;
        if !self.eat(Token::Question) {
            return Ok(condition);
        }
        let yes = self.nested(Self::conditional)?;
        self.expect(Token::Colon, "`:`", "a conditional is written `c ? x : y`")?;
        let no = self.nested(Self::conditional)?;
        let span = self.since(condition.span);
        Ok(Expr { kind: ExprKind::Conditional(Box::new([condition, yes, no])), span })
    }

    /// The current token as an infix operator, and how tightly it binds.
    fn operator(&self) -> Option<(BinaryOp, u8)> {
        Some(match self.token {
            Token::BarBar => (BinaryOp::Or, 0),
            Token::And => (BinaryOp::And, 1),
            Token::Equal => (BinaryOp::Eq, 2),
            Token::NotEqual => (BinaryOp::Ne, 2),
            Token::Less => (BinaryOp::Lt, 3),
            Token::LessEqual => (BinaryOp::Le, 3),
            Token::GreaterEqual => (BinaryOp::Ge, 3),
            Token::Greater if self.ends_tag_before_field() => return None,
            // Unless an operand follows, `>` closes the tag or guard.
            Token::Greater if self.ahead().next()?.starts_operand() => (BinaryOp::Gt, 3),
            Token::Bar if self.ahead().next()?.starts_operand() => (BinaryOp::BitOr, 4),
            Token::Caret => (BinaryOp::BitXor, 5),
            Token::Ampersand => (BinaryOp::BitAnd, 6),
            Token::ShiftLeft => (BinaryOp::Shl, 7),
            Token::ShiftRight => (BinaryOp::Shr, 7),
            Token::Plus => (BinaryOp::Add, 8),
            Token::Minus => (BinaryOp::Sub, 8),
            Token::Star => (BinaryOp::Mul, 9),
            Token::Slash => (BinaryOp::Div, 9),
            Token::Percent => (BinaryOp::Rem, 9),
            Token::Min => (BinaryOp::Min, 10),
            Token::Max => (BinaryOp::Max, 10),
            _ => return None,
        })
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
        let start = self.span();
        let mut left = self.operand()?;
        while let Some((op, level)) = self.operator().filter(|&(_, level)| level >= loosest) {
            self.tally.divisions += usize::from(matches!(op, BinaryOp::Div | BinaryOp::Rem));
            let operator = self.bump();
            let kind = ExprKind::Binary(op, operator, Box::new([left, self.binary(level + 1)?]));
            left = Expr { kind, span: self.since(start) };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.span();
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            let error = Diagnostic::error(Code::Limit, "the expression is too long")
                .at(start, format!("more than {MAX_OPERANDS} operands"))
                .help("compute a part of it in an earlier filter");
            return Err(self.fail(error));
        }
        let kind = match self.token {
            Token::Number => self.number(),
            Token::Quoted => ExprKind::Text(self.string()),
            Token::Name
                if let Some(ty) = TagType::named(self.text())
                    && self.ahead().next() == Some(Token::OpenParen) =>
            {
                self.unary(UnaryOp::Cast(ty))?
            }
            Token::Tilde => self.unary(UnaryOp::Complement)?,
            Token::Name | Token::Hash => ExprKind::Tag(self.label_name(LabelKind::Tag)?),
            Token::Minus => self.unary(UnaryOp::Neg)?,
            Token::Abs => self.unary(UnaryOp::Abs)?,
            Token::Bang => self.unary(UnaryOp::Not)?,
            Token::OpenParen => {
                self.bump();
                let inner = self.nested(Self::conditional)?;
                self.expect(Token::CloseParen, "an operator or `)`", "close each `(`")?;
                inner.kind
            }
            token => {
                let help = match token {
                    Token::Less | Token::At if self.source.text[self.previous.clone()] == *"!" => {
                        SPLIT_AFTER_GUARD
                    }
                    Token::Less => "in an expression a tag is written without `<` and `>`",
                    Token::BangBang => "`!!` is a combinator; write `! !x`",
                    Token::Min | Token::Max => "`min` and `max` are infix: `a max b`",
                    Token::Stray if self.text() == "." => "a point has digits on both sides: `0.5`",
                    Token::Stray if self.text() == "'" => "a string stands in double quotes",
                    _ => "an operand is a number, a tag of the pattern, or `(...)`",
                };
                return Err(self.expected("an operand", help));
            }
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn unary(&mut self, op: UnaryOp) -> Parsed<ExprKind> {
        self.bump();
        Ok(ExprKind::Unary(op, Box::new(self.nested(Self::operand)?)))
    }
}
