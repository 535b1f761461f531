//! Numbers of up to eight characters, read and written as one word and without a branch on their length.
//!
//! Longer numbers are left to `fast-float2` and `itoa`, which these functions are tested against.

const ONES: u64 = 0x0101_0101_0101_0101;
const ZEROS: u64 = b'0' as u64 * ONES;
const HIGH_BITS: u64 = 0x80 * ONES;

/// For a word from which `'0'` has been taken out by `xor`: the high bit of each byte that is no digit.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (((word & !HIGH_BITS) + (0x80 - 10) * ONES) | word) & HIGH_BITS
}

/// The number whose digits are the bytes of a word, the lowest byte first.
#[inline(always)]
fn combine(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    quads.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The `length` characters at the start of `text`, in the high bytes of a word of digits, and their sign.
#[inline(always)]
fn load(text: &[u8], length: usize) -> Option<(u64, bool)> {
    let word = u64::from_le_bytes(*text.first_chunk()?);
    let is_negative = word as u8 == b'-';
    let mut digits = word ^ ZEROS;
    if is_negative {
        // A branch takes fewer instructions, and most columns have one sign.
        std::hint::cold_path();
        digits = Some(digits & !0xff).filter(|_| length > 1)?;
    }
    (1..=8).contains(&length).then(|| (digits << (64 - 8 * length), is_negative))
}

/// The first `length` bytes as an integer, if they are digits after an optional `-`. The text must go on to eight bytes.
#[inline(always)]
pub(crate) fn short_integer(text: &[u8], length: usize) -> Option<i32> {
    let (digits, is_negative) =
        load(text, length).filter(|&(digits, _)| non_digits(digits) == 0)?;
    let magnitude = combine(digits) as i32;
    Some(if is_negative { -magnitude } else { magnitude })
}

/// Likewise for an integer of under eight characters that any other character ends. Returns its length too.
#[inline(always)]
pub(crate) fn leading_short_integer(text: &[u8]) -> Option<(i32, usize)> {
    let word = u64::from_le_bytes(*text.first_chunk()?);
    let sign = if word as u8 == b'-' { 0x80 } else { 0 };
    let length = (non_digits(word ^ ZEROS) ^ sign).trailing_zeros() as usize / 8;
    let (digits, is_negative) = load(text, length).filter(|_| length < 8)?;
    let magnitude = combine(digits) as i32;
    Some((if is_negative { -magnitude } else { magnitude }, length))
}

/// Likewise for a number that may have a point with digits behind it. Both sides of the division are exact, so it
/// rounds correctly.
#[inline(always)]
pub(crate) fn short_decimal(text: &[u8], length: usize) -> Option<f64> {
    const POWERS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let (mut digits, is_negative) = load(text, length)?;
    let (others, mut power) = (non_digits(digits), 1.0);
    if others != 0 {
        let at = others.trailing_zeros() & !7;
        if !others.is_power_of_two() || (digits >> at) as u8 != b'.' ^ b'0' || at == 56 {
            return None;
        }
        let before = (1 << at) - 1;
        digits = (digits & before) << 8 | digits & !before << 8;
        power = POWERS[7 - at as usize / 8];
    }
    let magnitude = combine(digits) as i32 as f64 / power;
    Some(if is_negative { -magnitude } else { magnitude })
}

/// Appends an integer in decimal.
#[inline(always)]
pub(crate) fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer + TryInto<u32>) {
    let Ok(value @ ..100_000_000) = value.try_into() else { return write_any_integer(out, value) };
    if value < 10 {
        return out.push(b'0' + value as u8);
    }
    let quads = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = ((quads * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (quads - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    let end = out.len() + 8 - zeros as usize;
    out.extend_from_slice(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes());
    out.truncate(end);
}

#[inline(never)]
fn write_any_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mostly digits, with the bytes that lie next to them and to the point in ASCII.
    fn random_word(rng: &mut fastrand::Rng) -> Vec<u8> {
        let mut byte = |_| {
            if rng.u8(..5) > 0 {
                rng.u8(b'0'..=b'9')
            } else {
                *rng.choice(b"..--/:+e \xb0\xae\0").unwrap()
            }
        };
        (0..16).map(&mut byte).collect()
    }

    #[test]
    fn reading_agrees_with_the_libraries_and_takes_every_plain_number() {
        let (rng, mut decimals) = (&mut fastrand::Rng::with_seed(1), 0);
        for _ in 0..300_000 {
            let (text, length) = (random_word(rng), rng.usize(..=9));
            let word = &text[..length];
            let is_plain = length <= 8
                && !word.ends_with(b".")
                && word.iter().all(|it| b"-.0123456789".contains(it));
            let integer =
                str::from_utf8(word).ok().and_then(|it| it.parse().ok()).filter(|_| is_plain);
            assert_eq!(short_integer(&text, length), integer, "{}", word.escape_ascii());
            let decimal = fast_float2::parse::<f64, _>(word).ok().filter(|_| is_plain);
            assert_eq!(
                short_decimal(&text, length).map(f64::to_bits),
                decimal.map(f64::to_bits),
                "{}",
                word.escape_ascii()
            );
            decimals += usize::from(decimal.is_some() && integer.is_none());

            let leading = crate::scanner::leading_integer(&text)
                .map(|(value, rest)| (value as i32, text.len() - rest.len()));
            assert_eq!(
                leading_short_integer(&text),
                leading.filter(|&(_, length)| length < 8),
                "{}",
                text.escape_ascii()
            );
        }
        assert!(decimals > 10_000);
    }

    #[test]
    fn writing_agrees_with_itoa() {
        let edges = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10i64.pow(power) + step));
        // Each half of eight digits takes all its values.
        for value in (0..10_000).flat_map(|it| [it, it * 10_000, it * 10_001, -it]).chain(edges) {
            let mut out = b"x".to_vec();
            write_integer(&mut out, value);
            assert_eq!(out, [b"x", itoa::Buffer::new().format(value).as_bytes()].concat());
        }
    }
}
