//! `long` and `double` tags, operations on bits, and strings, which a third of the seeds use.
//!
//! The wide tags have protected names, so only the code here gives them to boxes or changes them.

use super::filters::{mapping, output, plain_filter, set, written};
use super::labels::*;
use super::{Generator, Net, Typed};

pub const LONGS: [&str; 2] = ["<nla>", "<nlb>"];
pub const DOUBLES: [&str; 2] = ["<nda>", "<ndb>"];

/// Each sample that uses them begins with this.
pub const DECLARATIONS: &str = "tag long nla, nlb;\ntag double nda, ndb;\nfield char[] word;\n";

const LONG_VALUES: [i64; 8] = [0, 1, -1, 3, 1 << 32, (1 << 32) + 1, i64::MAX, i64::MIN];
const LONG_CONSTANTS: [&str; 8] =
    ["1", "(-1)", "7", "64", "0xFFFFFFFF", "4294967296", "(-5000000011)", "0x8000000000000000"];
const DOUBLE_VALUES: [&str; 11] =
    ["0.0", "-0.0", "1.0", "-2.5", "0.1", "3000000000.5", "1e300", "5e-324", "-inf", "nan", "-nan"];
const DOUBLE_CONSTANTS: [&str; 7] = ["0.0", "(-0.0)", "1.0", "0.5", "(-1.0)", "2e-9", "1e300"];
/// Strings shorter and longer than a machine word, of which the last two differ only at their end.
const STRINGS: [&str; 5] = ["", "a", "GET", "abcdefgh", "abcdefghi"];

pub fn is_long(label: &str) -> bool {
    LONGS.contains(&label)
}

pub fn is_double(label: &str) -> bool {
    DOUBLES.contains(&label)
}

impl Generator {
    pub(super) fn wide_inputs(&mut self) -> Variant {
        self.subset(&LONGS.into_iter().chain(DOUBLES).map(String::from).collect(), 60)
    }

    /// The spelling of a wide tag's value in the input.
    pub(super) fn wide_input(&mut self, label: &str) -> String {
        match (is_long(label), self.chance(70)) {
            (true, true) => self.pick(LONG_VALUES).to_string(),
            (true, false) => self.rng.i64(..).to_string(),
            (false, true) => self.pick(DOUBLE_VALUES).into(),
            (false, false) => format!("{:?}", self.rng.f64() * 100.0 - 50.0),
        }
    }

    /// An expression for the value of a wide tag.
    pub(super) fn wide_value(&mut self, label: &str, pattern: &Variant) -> String {
        if is_long(label) { self.long(pattern, 2) } else { self.double(pattern, 2) }
    }

    /// An `int` that is computed with operations on bits, or converted from a wide value.
    pub(super) fn typed_integer(&mut self, pattern: &Variant, depth: u32) -> String {
        let (a, b) = (self.integer(pattern, depth), self.integer(pattern, depth));
        match self.rng.u32(..8) {
            0..4 => format!("({a} {} {b})", self.pick(["&", "|", "^", "<<", ">>"])),
            4 => format!("(~{a})"),
            5 | 6 => format!("int({})", self.long(pattern, depth)),
            _ => format!("int({})", self.double(pattern, depth)),
        }
    }

    pub(super) fn typed_condition(&mut self, pattern: &Variant) -> String {
        let make = if self.chance(50) { Self::long } else { Self::double };
        let (a, b) = (make(self, pattern, 1), make(self, pattern, 0));
        format!("({a} {} {b})", self.pick(["<", "<=", ">", ">=", "==", "!="]))
    }

    /// An expression of type `long`, or an `int` that its context promotes.
    fn long(&mut self, pattern: &Variant, depth: u32) -> String {
        if depth == 0 || self.chance(20) {
            return match self.rng.choice(only(pattern, is_long)) {
                Some(tag) if self.chance(65) => name(&tag).into(),
                _ if self.chance(60) => self.pick(LONG_CONSTANTS).into(),
                _ => self.integer(pattern, 0),
            };
        }
        let (a, b) = (self.long(pattern, depth - 1), self.long(pattern, depth - 1));
        let division = self.pick(["/", "%"]);
        match self.rng.u32(..14) {
            0..8 => format!(
                "({a} {} {b})",
                self.pick(["+", "-", "*", "min", "max", "&", "|", "^", "<<", ">>"])
            ),
            8 => format!("({a} {division} {})", self.pick(LONG_CONSTANTS)),
            9 if self.divides_by_tags => format!("({b} != 0 ? {a} {division} {b} : 5)"),
            10 => format!("({}({a}))", self.pick(["abs", "-", "~", "long"])),
            11 => format!("long({})", self.double(pattern, depth - 1)),
            _ => format!("({} ? {a} : {b})", self.condition(pattern, 0)),
        }
    }

    fn double(&mut self, pattern: &Variant, depth: u32) -> String {
        if depth == 0 || self.chance(20) {
            return match self.rng.choice(only(pattern, is_double)) {
                Some(tag) if self.chance(65) => name(&tag).into(),
                _ if self.chance(60) => self.pick(DOUBLE_CONSTANTS).into(),
                _ => format!("double({})", self.long(pattern, 0)),
            };
        }
        let a = self.double(pattern, depth - 1);
        let b =
            if self.chance(80) { self.double(pattern, depth - 1) } else { self.long(pattern, 0) };
        match self.rng.u32(..10) {
            0..7 => format!("({a} {} {b})", self.pick(["+", "-", "*", "/", "min", "max"])),
            7 => format!("({} {a})", self.pick(["abs", "-"])),
            _ => format!("({} ? {a} : {b})", self.condition(pattern, 0)),
        }
    }

    /// A construct of this module, for a flow without binding tags.
    pub(super) fn typed_construct(&mut self, flow: &Flow) -> Typed {
        let (long, double) = (self.pick(LONGS), self.pick(DOUBLES));
        let pattern = self.pattern(&common(flow));
        let values = [self.long(&pattern, 2), self.double(&pattern, 2)];
        let enter = plain_filter(
            flow,
            &pattern,
            output(&pattern, &[(long, &values[0]), (double, &values[1])]),
        );
        let inner = match self.rng.u32(..4) {
            0 => return enter,
            1 => self.strings(long),
            _ => self.wide_boxes(long, double),
        };
        (enter.0.then(inner), enter.1)
    }

    /// Boxes in a row, some with a filter between them.
    fn wide_boxes(&mut self, long: &str, double: &str) -> Net {
        self.note("boxes on wide tags");
        let (both, mut parts) = (variant([long, double]), Vec::new());
        for _ in 0..self.rng.u32(1..4) {
            let (kind, outputs) = match self.chance(70) {
                true => ("scale", format!("({double}, {long})")),
                false => ("twice", format!("({long}, {double})")),
            };
            parts.push(self.call(kind, format!("({long}, {double}) -> {outputs}")));
            if self.chance(30) {
                let items = [set(long, self.long(&both, 1)), set(double, self.double(&both, 1))];
                parts.push(mapping(&[long, double], &[&items[0], &items[1]]));
            }
        }
        Net::serial(parts)
    }

    /// Gives each record a string or two, and later changes a tag according to it.
    fn strings(&mut self, long: &str) -> Net {
        self.note("strings");
        let [a, b, c, wanted] = [(); 4].map(|()| format!("\"{}\"", self.pick(STRINGS)));
        let [a, b, c] = [a, b, c].map(|text| format!("word={text}"));
        let is_even = format!("{} % 2 == 0", name(long));
        let mut net =
            written(&[long], &[(&is_even, &[&[long, &a]]), ("", &[&[long, &b], &[&c, long]])]);
        if self.chance(50) {
            net = net.then(self.call("initial", "(word) -> (word)".into()));
        }
        let (test, changed) = (
            format!("word {} {wanted}", self.pick(["==", "!="])),
            set(long, format!("{} + 1", name(long))),
        );
        net.then(written(&["word", long], &[(&test, &[&[&changed]]), ("", &[&[long]])]))
    }

    /// Returns a `long` tag to split on, and a filter that sets it. Its few values agree pairwise
    /// in their upper or lower 32 bits.
    pub(super) fn long_key(&mut self, flow: &Flow) -> (&'static str, Typed) {
        self.note("split on a long");
        let (tag, pattern) = (self.pick(LONGS), self.pattern(&common(flow)));
        let (high, low) = (self.integer(&pattern, 1), self.integer(&pattern, 1));
        let key = format!("(long({high} % 2) << 32) + ({low} & 1)");
        (tag, plain_filter(flow, &pattern, output(&pattern, &[(tag, &key)])))
    }
}
