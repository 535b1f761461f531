//! `float`, `double` and x87 `long double` as text, with no bit lost.

use std::fmt::Write as _;
use std::io::Write as _;

use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use snet_data::{LONG_DOUBLE_BYTES, Type};

use crate::error::{Cause, Excerpt, cause};
use crate::scanner::{parse_digits, split_sign};

/// Digits after the point in XML, as in C's `%.32f` and `%.32e`.
const CLASSIC_DIGITS: usize = 32;
/// Parsing with arbitrary precision takes time that grows faster than the number's length.
pub(crate) const MAX_NUMBER_BYTES: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// As the 2013 toolchain prints, wherever that loses nothing.
    Classic,
    /// The fewest digits that read back the same. A `long double` is always classic.
    Shortest,
}

/// The parts of a type's bit pattern, as masks.
struct Masks {
    sign: u128,
    /// Every bit that infinity and NaN have in common.
    infinity: u128,
    fraction: u128,
}

impl Masks {
    fn of(ty: Type) -> Masks {
        let (bits, fraction_bits) = match ty {
            Type::Float => (32, 23),
            Type::Double => (64, 52),
            _ => (80, 63),
        };
        let (sign, fraction) = (1 << (bits - 1), (1 << fraction_bits) - 1);
        Masks { sign, infinity: (sign - 1) & !fraction, fraction }
    }

    /// The fraction of the NaN that is spelled plain `nan`.
    fn quiet(&self) -> u128 {
        self.fraction / 2 + 1
    }
}

fn bits_of(element: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    let used = element.len().min(LONG_DOUBLE_BYTES);
    bytes[..used].copy_from_slice(&element[..used]);
    u128::from_le_bytes(bytes)
}

pub(crate) fn is_finite(ty: Type, element: &[u8]) -> bool {
    let infinity = Masks::of(ty).infinity;
    bits_of(element) & infinity != infinity
}

/// The bits of a decimal or hexadecimal number, `inf`, `nan` or `nan(0xFRACTION)`.
pub(crate) fn parse(ty: Type, word: &[u8]) -> Result<u128, Cause> {
    let (masks, shown) = (Masks::of(ty), Excerpt(word));
    if word.len() > MAX_NUMBER_BYTES {
        return Err(cause!("{shown} is longer than the limit of {MAX_NUMBER_BYTES} characters"));
    }
    let (negative, unsigned) = split_sign(word);
    let magnitude = match unsigned {
        [b'0'..=b'9' | b'.', ..] => match parse_finite(ty, unsigned) {
            Some(bits) if bits == masks.infinity => {
                return Err(cause!("{shown} is out of range for {}", ty.name()));
            }
            bits => bits,
        },
        _ => parse_fraction(&masks, unsigned).map(|fraction| masks.infinity | fraction),
    };
    let magnitude = magnitude.ok_or_else(|| cause!("{shown} is not a number"))?;
    Ok(if negative { magnitude | masks.sign } else { magnitude })
}

fn parse_finite(ty: Type, digits: &[u8]) -> Option<u128> {
    fn exactly<F: rustc_apfloat::Float>(text: &str) -> Option<u128> {
        text.parse::<F>().ok().map(F::to_bits)
    }
    let text = str::from_utf8(digits).ok()?;
    match (ty, matches!(digits, [b'0', b'x' | b'X', ..])) {
        (Type::Float, false) => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (Type::Double, false) => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
        (Type::Float, true) => exactly::<Single>(text),
        (Type::Double, true) => exactly::<Double>(text),
        (_, true) => exactly::<X87DoubleExtended>(text),
        // `rustc_apfloat` accepts more spellings than the standard parser, so that checks the
        // syntax first.
        (_, false) => text.parse::<f64>().ok().and_then(|_| exactly::<X87DoubleExtended>(text)),
    }
}

/// The fraction of an infinity or a NaN.
fn parse_fraction(masks: &Masks, name: &[u8]) -> Option<u128> {
    match &name.to_ascii_lowercase()[..] {
        b"inf" | b"infinity" => Some(0),
        b"nan" => Some(masks.quiet()),
        name => {
            let digits = name.strip_prefix(b"nan(0x")?.strip_suffix(b")")?;
            parse_digits(digits, 16)
                .map(u128::from)
                .filter(|bits| (1..=masks.fraction).contains(bits))
        }
    }
}

pub(crate) fn write(out: &mut Vec<u8>, ty: Type, element: &[u8], style: Style) {
    let (masks, bits) = (Masks::of(ty), bits_of(element));
    if bits & masks.sign != 0 {
        out.push(b'-');
    }
    let bits = bits & !masks.sign;
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
    let text = match (ty, style) {
        _ if !is_finite(ty, element) => match bits & masks.fraction {
            0 => "inf".to_owned(),
            fraction if fraction == masks.quiet() => "nan".to_owned(),
            fraction => format!("nan({fraction:#x})"),
        },
        (Type::Float, Style::Shortest) => {
            return write!(out, "{single:?}").expect("a Vec takes any text");
        }
        (Type::Double, Style::Shortest) => {
            return write!(out, "{double:?}").expect("a Vec takes any text");
        }
        (Type::Float, Style::Classic) => Some(format!("{single:.CLASSIC_DIGITS$}"))
            .filter(|fixed| fixed.parse() == Ok(single))
            .unwrap_or_else(|| scientific(single.into())),
        (Type::Double, Style::Classic) => scientific(double),
        _ => scientific_x87(bits),
    };
    out.extend_from_slice(text.as_bytes());
}

/// `%.32e`. Rust's `{:e}` differs from it in the exponent.
fn scientific(value: f64) -> String {
    let text = format!("{value:.CLASSIC_DIGITS$e}");
    let (digits, exponent) = text.split_once('e').expect("`{:e}` writes an exponent");
    format!("{digits}e{:+03}", exponent.parse::<i32>().expect("an exponent is an integer"))
}

/// `%.32Le`. Rust cannot pass a `long double` to `snprintf`, and `rustc_apfloat` does not round its
/// last digit correctly, so this expands the number in full and rounds that.
fn scientific_x87(bits: u128) -> String {
    const BIAS: i32 = 16383 + 63;
    let (significand, power) = (bits as u64, ((bits >> 64) as i32).max(1) - BIAS);
    if significand == 0 {
        return scientific(0.0);
    }
    // A negative power of two is that of ten, times the opposite power of five.
    let all = decimal_product(significand, if power < 0 { 5 } else { 2 }, power.unsigned_abs());
    let all = all.trim_start_matches('0');
    let exponent = all.len() as i32 - 1 + power.min(0);

    let padded = format!("{all:0<width$}", width = CLASSIC_DIGITS + 1);
    let (kept, dropped) = padded.split_at(CLASSIC_DIGITS + 1);
    let kept: u128 = kept.parse().expect("33 digits fit");
    let up = match dropped.trim_end_matches('0') {
        "5" => kept % 2 == 1,
        dropped => dropped > "5",
    };
    let digits = (kept + u128::from(up)).to_string();
    let exponent = exponent + i32::from(digits.len() > CLASSIC_DIGITS + 1);
    format!("{}.{}e{exponent:+03}", &digits[..1], &digits[1..=CLASSIC_DIGITS])
}

/// The digits of `number` times `base` to the `power`, perhaps with leading zeros.
fn decimal_product(number: u64, base: u64, mut power: u32) -> String {
    const LIMB: u64 = 1_000_000_000;
    const STEP: u32 = 12;
    let mut limbs = vec![number % LIMB, number / LIMB % LIMB, number / LIMB / LIMB];
    while power > 0 {
        let (factor, mut carry) = (base.pow(power.min(STEP)), 0);
        for limb in &mut limbs {
            let product = *limb * factor + carry;
            (*limb, carry) = (product % LIMB, product / LIMB);
        }
        limbs.extend((carry > 0).then_some(carry));
        power = power.saturating_sub(STEP);
    }
    limbs.iter().rev().fold(String::new(), |mut digits, limb| {
        let _ = write!(digits, "{limb:09}");
        digits
    })
}
