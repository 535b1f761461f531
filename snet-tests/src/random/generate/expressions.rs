//! Tag expressions. None can fault, but many divide where only a test keeps the divisor from zero.

use super::Generator;
use super::labels::{Variant, is_field, name};
use super::types::{is_double, is_long};

/// The edges of the range, and the divisors that compilers treat specially.
const CONSTANTS: [i32; 12] = [-1, 1, 2, 3, -4, 7, 8, 641, 65536, 1_000_003, i32::MAX, i32::MIN];

impl Generator {
    /// One of the tags, as an `int`.
    pub(super) fn tag_name(&mut self, pattern: &Variant) -> Option<String> {
        let tags: Vec<_> = pattern.iter().filter(|label| !is_field(label)).collect();
        let tag = self.rng.choice(tags)?;
        Some(if is_long(tag) || is_double(tag) {
            format!("int({})", name(tag))
        } else {
            name(tag).to_owned()
        })
    }

    fn constant(&mut self) -> String {
        match self.pick(CONSTANTS) {
            i32::MIN => "0x80000000".into(),
            value if value < 0 => format!("({value})"),
            value => value.to_string(),
        }
    }

    pub(super) fn integer(&mut self, pattern: &Variant, depth: u32) -> String {
        if depth == 0 || self.chance(25) {
            return match self.tag_name(pattern) {
                Some(tag) if self.chance(75) => tag,
                _ if self.chance(30) => self.constant(),
                _ => self.small_number(),
            };
        }
        if self.has_types && self.chance(30) {
            return self.typed_integer(pattern, depth - 1);
        }
        let (a, b) = (self.integer(pattern, depth - 1), self.integer(pattern, depth - 1));
        let division = self.pick(["/", "%"]);
        match self.rng.u32(..12) {
            0..6 => format!("({a} {} {b})", self.pick(["+", "+", "-", "*", "min", "max"])),
            6..9 => format!("({a} {division} {})", self.constant()),
            9 if self.divides_by_tags => format!("({b} != 0 ? {a} {division} {b} : 5)"),
            10 => format!("({} {a})", self.pick(["abs", "-"])),
            _ => format!("({} ? {a} : {b})", self.condition(pattern, depth - 1)),
        }
    }

    pub(super) fn condition(&mut self, pattern: &Variant, depth: u32) -> String {
        if self.has_types && depth > 0 && self.chance(30) {
            return self.typed_condition(pattern);
        }
        let (a, b) = (self.integer(pattern, depth.min(1)), self.integer(pattern, 0));
        match self.rng.u32(..if depth == 0 { 6 } else { 10 }) {
            0..3 => format!("({a} {} {b})", self.pick(["<", "<=", ">", ">=", "==", "!="])),
            3..6 => format!("({a} % {} == 0)", self.rng.u32(2..4)),
            6 if self.divides_by_tags => format!("({b} != 0 && {a} % {b} == 0)"),
            7 => format!("(!{})", self.condition(pattern, depth - 1)),
            _ => {
                let (a, b) = (self.condition(pattern, depth - 1), self.condition(pattern, 0));
                format!("({a} {} {b})", self.pick(["&&", "||", "==", "!="]))
            }
        }
    }

    /// A pattern as a star, a feedback or a synchrocell writes it, with a guard in `percent` of the
    /// cases.
    pub(super) fn guarded(&mut self, pattern: &Variant, percent: u32) -> String {
        let text = super::labels::braces(pattern);
        if self.chance(percent) {
            format!("{text} if <{}>", self.condition(pattern, 1))
        } else {
            text
        }
    }
}
