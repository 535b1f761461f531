//! A record for each block of bytes. Every block but the last is full.

use snet_data::Field;

use super::content::Content;
use super::supplied::Supplied;
use super::{InputLabel, ReadOptions};
use crate::decoder::Decoder;
use crate::input::{Buffer, Input};
use crate::{Error, Head, Kind, LabelSink, Mode, Value};

pub(crate) struct Blocks {
    content: Content,
    supplied: Supplied,
    last: Option<InputLabel>,
    size: usize,
    has_begun: bool,
}

impl Blocks {
    pub fn new(options: &ReadOptions, file_name: &[u8], size: usize) -> Blocks {
        Blocks {
            content: Content::new(options, "block"),
            supplied: Supplied::new(options, file_name),
            last: options.label("last", Kind::Tag).cloned(),
            size,
            has_begun: false,
        }
    }
}

impl Decoder for Blocks {
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        // Only the byte behind a block shows that it is not the last.
        input.byte(if self.last.is_some() { self.size } else { self.size - 1 })?;
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        Ok(!input.window().is_empty() || is_first && self.last.is_some())
    }

    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        number: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        let length = self.size.min(buffer.window().len());
        self.content.deliver(Field::binary(&buffer.window()[..length]), sink);
        self.supplied.deliver(number, sink);
        if let Some(last) = &self.last {
            sink.input(last, Value::Tag((length == buffer.window().len()).into()));
        }
        let head = Head { mode: Mode::Textual, line: buffer.line() };
        buffer.consume(length);
        Ok(head)
    }

    /// There is nothing to parse, and so nothing for other threads to do.
    fn fork(&self) -> Option<Blocks> {
        None
    }

    fn cut(&self, _: &[u8]) -> Option<usize> {
        None
    }
}
