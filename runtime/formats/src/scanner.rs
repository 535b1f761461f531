//! A cursor over text that is all there, and the integers in it.

use std::fmt::Display;
use std::ops::RangeInclusive;

use snet_data::Type;
use snet_label::{Number, TagType};

use crate::error::{Cause, Excerpt, cause};
use crate::{Kind, float};

pub(crate) struct Scanner<'a> {
    pub rest: &'a [u8],
}

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b',' | b'}' | b'>' | b']') || byte.is_ascii_whitespace()
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Scanner<'a> {
        Scanner { rest: text }
    }

    #[inline]
    pub fn take(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    /// Skips white space and returns the next byte.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied()
    }

    /// Skips white space, and `byte` if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest.first() == Some(&byte) || self.peek() == Some(byte);
        if found {
            self.rest = &self.rest[1..];
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), Cause> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(Excerpt(&[byte]))) }
    }

    #[inline]
    pub fn expect_end(&mut self) -> Result<(), Cause> {
        if self.peek().is_none() { Ok(()) } else { Err(self.expected("the end of the value")) }
    }

    #[cold]
    #[inline(never)]
    pub fn expected(&self, what: impl Display) -> Cause {
        cause!("expected {what}, found {}", Excerpt(self.rest.trim_ascii_end()))
    }

    /// Skips white space and takes what may be a number. The name is for the error.
    pub fn word(&mut self, what: &str) -> Result<&'a [u8], Cause> {
        self.peek();
        match self.take_while(|byte| !ends_word(byte)) {
            [] => Err(self.expected(what)),
            word => Ok(word),
        }
    }

    /// A decimal integer in the range of `what`.
    #[inline(always)]
    pub fn integer(&mut self, what: &str, range: RangeInclusive<i128>) -> Result<i128, Cause> {
        match leading_integer(self.rest) {
            Some((value, rest))
                if rest.first().is_none_or(|&byte| ends_word(byte))
                    && range.contains(&value.into()) =>
            {
                self.rest = rest;
                Ok(value.into())
            }
            _ => self.any_integer(what, range),
        }
    }

    /// The general case of `integer`.
    fn any_integer(&mut self, what: &str, range: RangeInclusive<i128>) -> Result<i128, Cause> {
        let word = self.word("an integer")?;
        let (shown, (_, digits)) = (Excerpt(word), split_sign(word));
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return Err(cause!("{shown} is not an integer"));
        }
        let value = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
        value.filter(|value| range.contains(value)).ok_or_else(|| {
            cause!("{shown} is out of range for {what} ({} to {})", range.start(), range.end())
        })
    }

    /// The value of a tag, in the narrowest type that its spelling allows.
    #[inline(always)]
    pub fn tag(&mut self, kind: Kind) -> Result<Number, Cause> {
        match leading_integer(self.rest) {
            _ if kind == Kind::BindingTag => {
                let mut as_double = Scanner::new(self.rest);
                match self.integer("a binding tag", i32::MIN.into()..=i32::MAX.into()) {
                    Ok(value) => Ok(Number::Int(value as i32)),
                    // As for any other `int` tag, `5.0` will do.
                    Err(cause) => as_double
                        .any_tag()
                        .ok()
                        .and_then(|it| it.convert(TagType::Int))
                        .ok_or(cause),
                }
            }
            Some((value, rest)) if rest.first().is_none_or(|&byte| ends_word(byte)) => {
                self.rest = rest;
                Ok(Number::integer(value))
            }
            _ => self.any_tag(),
        }
    }

    /// The general case of `tag`.
    fn any_tag(&mut self) -> Result<Number, Cause> {
        let word = self.word("a number")?;
        let (_, unsigned) = split_sign(word);
        if !unsigned.is_empty() && unsigned.iter().all(u8::is_ascii_digit) {
            let value =
                Scanner::new(word).any_integer("a tag", i64::MIN.into()..=i64::MAX.into())?;
            return Ok(Number::integer(value as i64));
        }
        // C would read this as a double, but whoever writes it means an integer.
        if matches!(unsigned, [b'0', b'x' | b'X', ..]) {
            return Err(cause!("{} is not a decimal number", Excerpt(word)));
        }
        Ok(Number::from_bits(TagType::Double, float::parse(Type::Double, word)? as u64))
    }
}

/// The integer that `text` starts with, and what follows it. Only the usual spelling: no `+`, and
/// too few digits to overflow.
#[inline(always)]
pub(crate) fn leading_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    const SAFE_DIGITS: usize = 18;
    let unsigned = text.strip_prefix(b"-");
    let digits = unsigned.unwrap_or(text);
    let (mut magnitude, mut length) = (0i64, 0);
    while let Some(digit @ 0..=9) = digits.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        magnitude = magnitude.wrapping_mul(10).wrapping_add(digit.into());
        length += 1;
    }
    (1..=SAFE_DIGITS)
        .contains(&length)
        .then(|| (if unsigned.is_some() { -magnitude } else { magnitude }, &digits[length..]))
}

/// Whether a number is negative, and what follows its sign.
pub(crate) fn split_sign(word: &[u8]) -> (bool, &[u8]) {
    match word {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, word),
    }
}

/// A number that is nothing but digits of the radix.
pub(crate) fn parse_digits(digits: &[u8], radix: u32) -> Option<u64> {
    let text = str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?;
    u64::from_str_radix(text, radix).ok()
}
