//! A record for each object of plain JSON.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::ReadOptions;
use super::binding::{Binding, Unbindable};
use super::cell::{is_textual, number};
use super::number::Marks;
use super::supplied::Supplied;
use crate::decoder::Decoder;
use crate::error::{Cause, Excerpt, cause};
use crate::inherited::push_piece;
use crate::input::{Buffer, Input};
use crate::objects::{Member, Nesting, Objects, error_at};
use crate::{Error, Head, InputLabel, LabelSink, Mode, Value, json};

/// The most bytes of keys whose bindings are remembered.
const MAX_REMEMBERED_BYTES: usize = 64 << 10;

/// How the objects with one sequence of keys are read.
struct Schema {
    /// The keys as they are written, one after another.
    keys: Box<[u8]>,
    /// The members that count, which are the binding's columns. Of repeated keys, that is the last.
    members: Vec<usize>,
    binding: Binding,
}

pub(crate) struct PlainObjects {
    objects: Objects,
    options: Arc<ReadOptions>,
    supplied: Supplied,
    schemas: Vec<Schema>,
    by_keys: HashMap<Box<[u8]>, usize>,
    remembered_bytes: usize,
    latest: usize,
    /// In a fork: whether records get their number. That must hold for all of a chunk, or for none.
    is_numbered: Option<bool>,
    scratch: Vec<u8>,
}

impl PlainObjects {
    pub fn new(options: &Arc<ReadOptions>, file_name: &[u8]) -> PlainObjects {
        PlainObjects::with(Objects::default(), options.clone(), Supplied::new(options, file_name))
    }

    fn with(objects: Objects, options: Arc<ReadOptions>, supplied: Supplied) -> PlainObjects {
        let (schemas, by_keys, scratch) = Default::default();
        PlainObjects {
            objects,
            options,
            supplied,
            schemas,
            by_keys,
            remembered_bytes: 0,
            latest: 0,
            is_numbered: None,
            scratch,
        }
    }

    /// Makes the framed object's schema the latest.
    fn find_schema(&mut self, buffer: &Buffer) -> Result<(), Error> {
        self.scratch.clear();
        for member in &self.objects.members {
            self.scratch.extend_from_slice(&buffer.window()[member.key.clone()]);
        }
        if self.schemas.get(self.latest).is_some_and(|schema| *schema.keys == *self.scratch) {
            return Ok(());
        }
        if let Some(&known) = self.by_keys.get(&*self.scratch) {
            self.latest = known;
            return Ok(());
        }
        let schema = self.new_schema(buffer)?;
        self.remembered_bytes += schema.keys.len();
        if self.remembered_bytes > MAX_REMEMBERED_BYTES {
            (self.schemas, self.by_keys, self.remembered_bytes) = Default::default();
        }
        self.latest = self.schemas.len();
        self.by_keys.insert(schema.keys.clone(), self.latest);
        self.schemas.push(schema);
        Ok(())
    }

    fn new_schema(&self, buffer: &Buffer) -> Result<Schema, Error> {
        let all = &self.objects.members;
        let (mut names, mut members, mut columns) = (Vec::new(), Vec::new(), HashMap::new());
        for (index, Member { key, .. }) in all.iter().enumerate() {
            let name = json::text_of(&buffer.window()[key.clone()]);
            let column = *columns.entry(name.clone()).or_insert(names.len());
            if column == names.len() {
                names.push(name);
                members.push(index);
            }
            members[column] = index;
        }
        let binding = Binding::new(&self.options, &self.supplied, &names, true);
        let binding = binding.map_err(|Unbindable { column, cause }| {
            error_at(buffer, all[members[column]].key.start, cause)
        })?;
        Ok(Schema { keys: self.scratch[..].into(), members, binding })
    }
}

impl Decoder for PlainObjects {
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        self.objects.frame(input)
    }

    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        number: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        self.find_schema(buffer)?;
        let (Schema { members, binding, .. }, window) =
            (&self.schemas[self.latest], buffer.window());
        if self.is_numbered.is_some_and(|it| it != binding.supplied.ordinal().is_some()) {
            return Err(buffer.error(0, cause!("only some objects have the key `nr`")));
        }
        let member = |column: usize| &self.objects.members[members[column]];
        let marks = Marks { separator: b',', decimal: self.options.decimal };
        for (column, label) in &binding.bound {
            let Member { key, value } = member(*column);
            deliver_value(label, &window[value.clone()], marks, sink).map_err(|cause| {
                let key = json::text_of(&window[key.clone()]);
                error_at(buffer, value.start, cause!("in {}: {cause}", Excerpt(&key)))
            })?;
        }
        binding.deliver_inherited(&mut self.scratch, sink, |out, column| {
            push_piece(out, &on_one_line(&window[member(column).value.clone()]));
            Ok(())
        })?;
        binding.supplied.deliver(number, sink);
        Ok(Head { mode: Mode::Textual, line: self.objects.consume(buffer) })
    }

    fn skip(&mut self, input: &mut Input, _: bool) -> Option<Vec<u8>> {
        self.objects.skip(input)
    }

    fn fork(&self) -> Option<PlainObjects> {
        let latest = || Some(self.schemas.get(self.latest)?.binding.supplied.ordinal().is_some());
        let fork =
            PlainObjects::with(self.objects.fork()?, self.options.clone(), self.supplied.clone());
        Some(PlainObjects { is_numbered: Some(self.is_numbered.or_else(latest)?), ..fork })
    }

    fn ordinal(&self) -> Option<&InputLabel> {
        self.supplied.ordinal().filter(|_| self.is_numbered == Some(true))
    }

    fn cut(&self, text: &[u8]) -> Option<usize> {
        self.objects.cut(text)
    }
}

/// Converts a JSON value to its label's type, and hands it over. `marks` apply only to numbers in
/// strings.
#[inline]
fn deliver_value(
    label: &InputLabel,
    value: &[u8],
    marks: Marks,
    sink: &mut impl LabelSink,
) -> Result<(), Cause> {
    let (text, marks) = match value {
        b"null" => return Ok(()),
        [b'"', ..] => (json::unescaped(value)?, marks),
        _ => (on_one_line(value), Marks::OF_C),
    };
    if is_textual(label) {
        sink.input(label, Value::string(&text));
        return Ok(());
    }
    number(label, &text, marks).map(|value| value.into_iter().for_each(|it| sink.input(label, it)))
}

/// A value that spans lines loses the white space between its tokens.
#[inline]
fn on_one_line(value: &[u8]) -> Cow<'_, [u8]> {
    if !matches!(value, [b'{' | b'[', ..]) || memchr::memchr2(b'\n', b'\r', value).is_none() {
        return value.into();
    }
    let mut nesting = Nesting::default();
    let is_kept = |byte: &u8| {
        nesting.step(*byte);
        nesting.is_in_string || !byte.is_ascii_whitespace()
    };
    value.iter().copied().filter(is_kept).collect()
}
