//! Reads a run of records that differ from an earlier one only in their values.
//!
//! That holds for nearly all records that a program has written. The text between two values is then compared as
//! a whole, and no markup is parsed.

use snet_data::{Field, Shape, Type};
use snet_label::Number;
use wide::u8x16;

use super::content;
use crate::digits::leading_short_integer;
use crate::scanner::Scanner;
use crate::{ColumnSink, Entry, Kind, Mode, Value};

/// Text that every record has.
#[derive(Clone)]
pub(super) struct Literal {
    length: usize,
    /// Each 16 bytes, with a bit for each that counts.
    vectors: Vec<(u8x16, u32)>,
}

impl Literal {
    pub fn new(text: &[u8]) -> Literal {
        let vector = |bytes: &[u8]| {
            let mut padded = [0; 16];
            padded[..bytes.len()].copy_from_slice(bytes);
            (u8x16::from_array(padded), (1 << bytes.len()) - 1)
        };
        Literal { length: text.len(), vectors: text.chunks(16).map(vector).collect() }
    }

    /// The rest of `text` after this literal. `None` if it does not begin with the literal, or is
    /// too short for whole vectors.
    #[inline(always)]
    fn strip<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let pairs =
            text.get(..16 * self.vectors.len())?.as_chunks::<16>().0.iter().zip(&self.vectors);
        let differences = |all, (bytes, (own, bits)): (&[u8; 16], &(u8x16, u32))| {
            all | !u8x16::from_array(*bytes).simd_eq(*own).to_bitmask() & bits
        };
        (pairs.fold(0, differences) == 0).then(|| &text[self.length..])
    }
}

/// The place of one value in the template, with the constant text before it.
pub(super) struct Hole {
    before: Literal,
    name: String,
    kind: Kind,
    /// For a field of `int`s: how it begins, and the shape that this says.
    integers: Option<(Literal, Shape)>,
    /// The run's values.
    tags: Vec<Number>,
    fields: Vec<Option<Field>>,
}

impl Hole {
    pub fn new(
        before: &[u8],
        (name, kind): (&str, Kind),
        value: &[u8],
        field: Option<&Field>,
    ) -> Hole {
        let start = value.iter().position(|&it| it == b')').map(|end| Literal::new(&value[..=end]));
        let integers = start.zip(
            field
                .filter(|it| it.element_type() == Type::Int && it.extents().is_empty())
                .map(|it| it.shape()),
        );
        Hole {
            before: Literal::new(before),
            name: name.into(),
            kind,
            integers,
            tags: Vec::new(),
            fields: Vec::new(),
        }
    }

    /// Reads the value, and returns what follows it.
    #[inline(always)]
    fn read<'t>(&mut self, text: &'t [u8], mode: Mode) -> Option<&'t [u8]> {
        let text = self.before.strip(text)?;
        if self.kind != Kind::Field {
            let Some((tag, length)) =
                leading_short_integer(text).filter(|&(_, length)| text[length] == b'<')
            else {
                return self.read_any(text, mode);
            };
            self.tags.push(Number::Int(tag));
            return Some(&text[length..]);
        }
        let Some((field, rest)) = self.read_integers(text) else {
            return self.read_any(text, mode);
        };
        self.fields.push(Some(field));
        Some(rest)
    }

    #[inline(always)]
    fn read_integers<'t>(&self, text: &'t [u8]) -> Option<(Field, &'t [u8])> {
        let (start, shape) = self.integers.as_ref()?;
        let mut rest = start.strip(text)?;
        let fill = |storage: &mut [u8]| {
            for (index, element) in storage.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                rest = if index == 0 { rest } else { rest.strip_prefix(b",").ok_or(())? };
                let (value, length) = leading_short_integer(rest).ok_or(())?;
                (*element, rest) = (value.to_le_bytes(), &rest[length..]);
            }
            Ok::<(), ()>(())
        };
        let field = Field::try_new(Type::Int, *shape, fill).ok()?;
        rest.starts_with(b"<").then_some((field, rest))
    }

    #[inline(never)]
    fn read_any<'t>(&mut self, text: &'t [u8], mode: Mode) -> Option<&'t [u8]> {
        let (value, rest) = content::plain_value(text)?;
        let value = &mut Scanner::new(value);
        match self.kind {
            Kind::Field => self.fields.push(content::read_field(value, &mut Some(mode)).ok()?),
            kind => self.tags.push(content::read_tag(value, kind).ok()?),
        }
        Some(rest)
    }
}

pub(super) struct Template {
    pub holes: Vec<Hole>,
    /// What follows the last value.
    pub end: Literal,
    pub mode: Mode,
    /// Where each record of the run ends.
    pub ends: Vec<usize>,
}

impl Template {
    /// Reads up to `most` records from the start of the text. Returns their number and their length.
    pub fn read(&mut self, text: &[u8], most: usize, sink: &mut impl ColumnSink) -> (usize, usize) {
        let positions = self.holes.iter().map(|hole| sink.position(&hole.name, hole.kind));
        let is_distinct =
            |all: &Vec<usize>| all.iter().enumerate().all(|(at, it)| !all[..at].contains(it));
        let Some(positions) =
            positions.collect::<Option<Vec<_>>>().filter(|it| is_distinct(it) && sink.fits(it))
        else {
            return (0, 0);
        };
        self.ends.clear();
        let mut rest = text;
        while let Some(after) = (self.ends.len() < most).then(|| self.read_record(rest)).flatten() {
            self.ends.push(text.len() - after.len());
            rest = after;
        }
        let mut records = self.ends.len();
        sink.begin(records);
        for (Hole { kind, tags, fields, .. }, position) in self.holes.iter_mut().zip(positions) {
            records = match *kind {
                Kind::Field => {
                    sink.fill(position, records, |at| Entry::Value(Value::Field(fields[at].take())))
                }
                kind => sink.fill(position, records, |at| Entry::Value(Value::tag(kind, tags[at]))),
            };
            tags.clear();
            fields.clear();
        }
        sink.end(records, self.mode);
        (records, records.checked_sub(1).map_or(0, |last| self.ends[last]))
    }

    #[inline(always)]
    fn read_record<'t>(&mut self, text: &'t [u8]) -> Option<&'t [u8]> {
        let mut rest = text.trim_ascii_start();
        for hole in &mut self.holes {
            rest = hole.read(rest, self.mode)?;
        }
        self.end.strip(rest)
    }
}
