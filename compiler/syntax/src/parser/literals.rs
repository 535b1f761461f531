//! Numbers and strings.

use std::num::IntErrorKind;

use super::Parser;
use crate::ast::{ExprKind, Number};
use crate::{Code, Diagnostic};

/// The longest string. Generated code builds each string from immediates.
const MAX_STRING_BYTES: usize = 1024;

/// What is wrong with a literal, and the help for it.
type Problem = (&'static str, &'static str);

const NO_NUMBER: Problem =
    ("is not a number", "write a number like 15, 017 (octal), 0xF, 1.5 or 2e-9");

impl Parser<'_> {
    /// Takes a number token.
    pub(super) fn number(&mut self) -> ExprKind {
        let (text, span) = (self.text(), self.span());
        let is_cut_short = self.source.text[self.range.end..]
            .strip_prefix('.')
            .is_some_and(|it| !it.starts_with('.'));
        self.bump();
        let number = if is_cut_short {
            self.bump();
            Err(("is followed by a point", "a point has digits on both sides: `1.0`"))
        } else {
            number(text)
        };
        number.unwrap_or_else(|(problem, help)| {
            let error = Diagnostic::error(Code::Syntax, format!("`{text}` {problem}"));
            self.fail(error.at(span, "").help(help));
            ExprKind::Bits(0)
        })
    }

    /// Takes a string token.
    pub(super) fn string(&mut self) -> Vec<u8> {
        let (text, span) = (self.text(), self.bump());
        unescape(&text[1..text.len() - 1]).unwrap_or_else(|(problem, help)| {
            let error = Diagnostic::error(Code::Syntax, format!("the string {problem}"));
            self.fail(error.at(span, "").help(help));
            Vec::new()
        })
    }
}

/// Octal and hexadecimal literals may use the sign bit.
fn number(text: &str) -> Result<ExprKind, Problem> {
    let bits = |digits: &str, radix: u32| {
        u64::from_str_radix(digits, radix).map(|bits| {
            u32::try_from(bits)
                .map_or(ExprKind::Number(Number::Long(bits.cast_signed())), ExprKind::Bits)
        })
    };
    let integer = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => bits(&text[2..], 16),
        _ if text.contains(['.', 'e', 'E']) => {
            let value: f64 = text.parse().map_err(|_| NO_NUMBER)?;
            let range = (
                "is too large for a double",
                "the largest is about 1.8e308, and `1.0 / 0` is infinite",
            );
            return value
                .is_finite()
                .then_some(ExprKind::Number(Number::Double(value.into())))
                .ok_or(range);
        }
        [b'0', _, ..] => bits(text, 8),
        _ => text.parse().map(|value| ExprKind::Number(Number::integer(value))),
    };
    integer.map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => (
            "is too large for a tag",
            "a long has 64 bits: the largest is 9223372036854775807, and a double is written like `1e19`",
        ),
        _ => NO_NUMBER,
    })
}

fn unescape(text: &str) -> Result<Vec<u8>, Problem> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err((
            "is not valid UTF-8",
            "save the source as UTF-8, or write other bytes like `\\xE9`",
        ));
    }
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        let escaped = |rest: &mut &[u8]| match *rest.split_off_first()? {
            b'n' => Some(b'\n'),
            b'r' => Some(b'\r'),
            b't' => Some(b'\t'),
            b'x' => rest.split_off(..2)?.iter().try_fold(0, |code, &digit| {
                Some(16 * code + char::from(digit).to_digit(16)? as u8)
            }),
            other => b"\\\"'".contains(&other).then_some(other),
        };
        let unknown = (
            "has an unknown escape",
            r#"the escapes are `\n`, `\r`, `\t`, `\xHH`, `\"`, `\'` and `\\`"#,
        );
        bytes.push(if byte == b'\\' { escaped(&mut rest).ok_or(unknown)? } else { byte });
    }
    let too_long = ("is longer than the limit of 1024 bytes", "let a box make or compare it");
    (bytes.len() <= MAX_STRING_BYTES).then_some(bytes).ok_or(too_long)
}
