//! A record for each line. Its bytes are taken as they are, whatever their encoding.

use snet_data::Field;

use super::ReadOptions;
use super::content::Content;
use super::supplied::Supplied;
use crate::columns::{MAX_RUN_BYTES, RunLength};
use crate::decoder::Decoder;
use crate::input::{Buffer, Input, without_line_end};
use crate::{ColumnSink, Error, Head, InputLabel, LabelSink, Mode};

#[derive(Clone)]
pub(crate) struct Lines {
    content: Content,
    supplied: Supplied,
    has_begun: bool,
    /// The length of the framed line, with its line end.
    length: usize,
    run_length: RunLength,
    /// Where the lines of a run start, and where the last one ends.
    starts: Vec<usize>,
}

impl Lines {
    pub fn new(options: &ReadOptions, file_name: &[u8]) -> Lines {
        let (content, supplied) =
            (Content::new(options, "line"), Supplied::new(options, file_name));
        Lines {
            content,
            supplied,
            has_begun: false,
            length: 0,
            run_length: RunLength::default(),
            starts: Vec::new(),
        }
    }
}

impl Decoder for Lines {
    #[inline]
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        if !std::mem::replace(&mut self.has_begun, true) {
            input.skip_byte_order_mark()?;
        }
        let end = input.find(0, |piece| memchr::memchr(b'\n', piece))?;
        self.length = end.map_or(input.window().len(), |end| end + 1);
        Ok(self.length > 0)
    }

    #[inline]
    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        number: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        self.content
            .deliver(Field::string(without_line_end(&buffer.window()[..self.length])), sink);
        self.supplied.deliver(number, sink);
        let head = Head { mode: Mode::Textual, line: buffer.line() };
        buffer.consume_counted(self.length, 1);
        Ok(head)
    }

    fn read_run(&mut self, buffer: &mut Buffer, number: u64, sink: &mut impl ColumnSink) -> usize {
        let Lines { content, supplied, starts, run_length, has_begun: true, .. } = self else {
            return 0;
        };
        run_length.try_run(sink.room(), |most| {
            if !sink
                .fits(&Vec::from_iter(content.position().into_iter().chain(supplied.positions())))
            {
                return 0;
            }
            let text = &buffer.window()[..buffer.window().len().min(MAX_RUN_BYTES)];
            starts.clear();
            starts.extend(
                [0].into_iter()
                    .chain(memchr::memchr_iter(b'\n', text).take(most).map(|end| end + 1)),
            );
            sink.begin(starts.len() - 1);
            let lines = content.fill(starts.len() - 1, sink, |at| {
                without_line_end(&text[starts[at]..starts[at + 1]])
            });
            let lines = supplied.fill(number, lines, sink);
            sink.end(lines, Mode::Textual);
            buffer.consume_counted(starts[lines], lines as u64);
            lines
        })
    }

    fn ordinal(&self) -> Option<&InputLabel> {
        self.supplied.ordinal()
    }

    fn fork(&self) -> Option<Lines> {
        self.has_begun.then(|| self.clone())
    }

    fn cut(&self, text: &[u8]) -> Option<usize> {
        memchr::memrchr(b'\n', text).map(|end| end + 1)
    }
}
