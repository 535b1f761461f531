//! Numbers as people and spreadsheets write them, brought into the spelling of C.

use crate::error::{Cause, Excerpt, cause};
use crate::scanner::split_sign;

/// No integer type has more digits.
const MAX_INTEGER_DIGITS: usize = 20;

/// What decides between a decimal mark and a mark between thousands.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub separator: u8,
    /// From `--decimal`.
    pub decimal: Option<u8>,
}

impl Marks {
    pub const OF_C: Marks = Marks { separator: b',', decimal: Some(b'.') };

    /// Whether a number's only point is always its decimal mark.
    #[inline]
    pub fn trust_points(self) -> bool {
        self.decimal.map_or(self.separator != b';', |mark| mark == b'.')
    }

    /// The decimal mark of a number with these digits and marks.
    fn decimal_of(self, mantissa: &[u8], word: &[u8]) -> Result<u8, Cause> {
        let shown = Excerpt(word);
        let Some(last) = mantissa.iter().rposition(|it| b".,".contains(it)) else {
            return Ok(b'.');
        };
        let (mark, before, after) = (mantissa[last], &mantissa[..last], &mantissa[last + 1..]);
        let other = if mark == b'.' { b',' } else { b'.' };
        let may_group = (1..=3).contains(&before.len()) && before[0] != b'0' && after.len() == 3;
        let has_point_groups = || {
            let with_comma = Marks { decimal: Some(b','), ..self };
            before.contains(&b'.') && Decimal::parse(word, with_comma).is_ok()
        };
        match self.decimal {
            Some(given) => Ok(given),
            // If this were accepted, a `1.000` elsewhere in the file would silently be read as 1.
            None if self.separator != b';' && has_point_groups() => Err(cause!(
                "{shown} is not a number; if it has points between thousands, give `--decimal ,`"
            )),
            None if before.contains(&other) => Ok(mark),
            None if before.contains(&mark) => Ok(other),
            None if may_group && (mark == b',' || self.separator == b';') => {
                let (mark, other) = (char::from(mark), char::from(other));
                Err(cause!(
                    "{shown} is ambiguous; give `--decimal {mark}` if it has a fraction, or `--decimal {other}` if it has thousands"
                ))
            }
            None if mark == b',' && self.separator == b',' => Err(cause!(
                "{shown} is not a number; if it has a decimal comma, give `--decimal ,`"
            )),
            None => Ok(mark),
        }
    }
}

/// Without spaces around it, no-break spaces included.
pub(super) fn trimmed(text: &[u8]) -> &[u8] {
    str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim().as_bytes())
}

fn is_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

/// The parts of a number before and from its `e`, if it has nothing but digits, marks and signs.
fn split_exponent(unsigned: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = unsigned.iter().position(|it| b"eE".contains(it)).unwrap_or(unsigned.len());
    let (mantissa, exponent) = unsigned.split_at(end);
    let is_exponent = |(_, digits): (bool, &[u8])| !digits.is_empty() && is_digits(digits);
    let is_sound = mantissa.iter().all(|it| it.is_ascii_digit() || b".,".contains(it))
        && mantissa.iter().any(u8::is_ascii_digit)
        && exponent.get(1..).map(split_sign).is_none_or(is_exponent);
    is_sound.then_some((mantissa, exponent))
}

/// A finite number, taken apart.
pub(super) struct Decimal<'a> {
    is_negative: bool,
    whole: Vec<u8>,
    fraction: &'a [u8],
    /// With its `e`, or empty.
    exponent: &'a [u8],
}

impl<'a> Decimal<'a> {
    /// `true` and `false` count as 1 and 0. `None` for any other word without digits and marks alone.
    pub fn parse(word: &'a [u8], marks: Marks) -> Result<Option<Decimal<'a>>, Cause> {
        let truth = [&b"false"[..], b"true"].iter().position(|it| it.eq_ignore_ascii_case(word));
        let (is_negative, unsigned) = split_sign(truth.map_or(word, |truth| &b"01"[truth..][..1]));
        let Some((mantissa, exponent)) = split_exponent(unsigned) else { return Ok(None) };
        let decimal = marks.decimal_of(mantissa, word)?;
        let mut parts = mantissa.splitn(2, |&it| it == decimal);
        let (whole, fraction) =
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let groups = || whole.split(|it| !it.is_ascii_digit());
        let is_group = |(index, digits): (usize, &[u8])| match index {
            0 => (1..=3).contains(&digits.len()) && digits[0] != b'0',
            _ => digits.len() == 3,
        };
        if !is_digits(fraction) || !is_digits(whole) && !groups().enumerate().all(is_group) {
            let given =
                marks.decimal.map(|it| format!(" with the decimal mark `{}`", char::from(it)));
            return Err(cause!("{} is not a number{}", Excerpt(word), given.unwrap_or_default()));
        }
        Ok(Some(Decimal {
            is_negative,
            whole: groups().flatten().copied().collect(),
            fraction,
            exponent,
        }))
    }

    fn sign(&self) -> &'static [u8] {
        if self.is_negative { b"-" } else { b"" }
    }

    pub fn as_float(&self) -> Vec<u8> {
        [self.sign(), b"0", &self.whole, b".", self.fraction, self.exponent].concat()
    }

    /// The digits, if the number is whole. Of a number that is too large for any type, only enough to show that.
    pub fn as_integer(&self) -> Option<Vec<u8>> {
        let (is_small, power) = split_sign(self.exponent.get(1..).unwrap_or_default());
        let add = |all: i64, digit: &u8| (10 * all + i64::from(digit - b'0')).min(1 << 40);
        let power = power.iter().fold(0, add) * if is_small { -1 } else { 1 };
        let digits = [&self.whole, self.fraction].concat();
        let Some(last) = digits.iter().rposition(|&it| it != b'0') else {
            return Some(b"0".to_vec());
        };
        let zeros = usize::try_from(power + self.whole.len() as i64 - 1 - last as i64).ok()?;
        Some(
            [
                self.sign(),
                &digits[..=last],
                &[b'0'; MAX_INTEGER_DIGITS + 1][..zeros.min(MAX_INTEGER_DIGITS + 1)],
            ]
            .concat(),
        )
    }
}

/// Whether a spreadsheet would take the text for a number, in some country.
pub(crate) fn is_number(text: &[u8]) -> bool {
    let reads_with = |decimal| {
        let marks = Marks { decimal: Some(decimal), ..Marks::OF_C };
        matches!(Decimal::parse(text.trim_ascii_end(), marks), Ok(Some(_)))
    };
    reads_with(b'.') || reads_with(b',')
}
