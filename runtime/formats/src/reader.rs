//! Reading a stream in any of the formats.

use std::io::Read;
use std::sync::Arc;

use crate::decoder::{AnyDecoder, Decoder, with_decoder};
use crate::detection::{self, Opening};
use crate::error::cause;
use crate::input::{Buffer, Input};
use crate::line::RecordLines;
use crate::ordinary::{Blocks, Lines, PlainObjects, Rows};
use crate::{
    Chunker, ColumnSink, Error, FileFormat, Format, InputLabel, Mode, Progress, ReadOptions, Value,
};
use crate::{MAX_LINE_BYTES, MAX_RECORD_BYTES, json, xml};

/// Receives what a [`Reader`] finds. The labels of one record come with no other call between them.
pub trait LabelSink {
    /// One label of the record. A label may come twice, and then the later value stands.
    fn label(&mut self, name: &str, value: Value);

    /// Likewise for one of the network's input labels, which need not be looked up by its name.
    #[inline]
    fn input(&mut self, label: &InputLabel, value: Value) {
        self.label(&label.name, value);
    }

    /// The record has turned out to be malformed, and any labels that have come are void.
    fn discard(&mut self);

    /// The source is about to be read, which may block.
    fn waiting(&mut self) {}

    /// The input's format. Called once, before the first record other than a leading `{}`, or at
    /// the end of the input: nothing but `{}` is text. Empty input has no format, and an error may come
    /// before the format is known.
    fn format(&mut self, _format: FileFormat) {}

    /// The input can be read, but seems not to be what the user meant.
    fn warn(&mut self, _warning: Error) {}
}

/// What is known of a record besides its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    pub mode: Mode,
    /// Where the record starts, counted from 1.
    pub line: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Reading,
    /// An error has come, and has not been skipped.
    AtError,
    Ended,
}

/// Reads records one at a time. It buffers the source itself.
pub struct Reader<R> {
    source: R,
    buffer: Buffer,
    options: Arc<ReadOptions>,
    file_name: Box<[u8]>,
    record_limit: Option<usize>,
    /// `None` until the format is known.
    decoder: Option<AnyDecoder>,
    state: State,
    /// The records that have been delivered or skipped.
    records: u64,
}

impl<R: Read> Reader<R> {
    /// For a record stream. With no `format`, the first characters tell.
    pub fn new(source: R, format: Option<Format>) -> Reader<R> {
        let options = ReadOptions { format: format.map(Into::into), ..ReadOptions::default() };
        Reader::of_file(source, b"-", Arc::new(options))
    }

    /// The name is the value of the label `file`, and may choose the format.
    pub fn of_file(source: R, name: &[u8], options: Arc<ReadOptions>) -> Reader<R> {
        Reader {
            source,
            buffer: Buffer::new(MAX_LINE_BYTES),
            options,
            file_name: name.into(),
            record_limit: None,
            decoder: None,
            state: State::Reading,
            records: 0,
        }
    }

    /// Replaces [`MAX_RECORD_BYTES`] and [`MAX_LINE_BYTES`].
    pub fn with_record_limit(mut self, bytes: usize) -> Reader<R> {
        (self.buffer.limit, self.record_limit) = (bytes, Some(bytes));
        self
    }

    /// Delivers the next record as soon as its last byte is there. Returns `None` at a terminate
    /// record or the end of the source, and ever after that or an error that was not
    /// [skipped](Reader::skip_line).
    pub fn next(&mut self, sink: &mut impl LabelSink) -> Result<Option<Head>, Error> {
        let result = if self.state == State::Reading { self.advance(sink) } else { Ok(None) };
        match result {
            Ok(Some(_)) => self.records += 1,
            Ok(None) => self.state = State::Ended,
            Err(_) => {
                sink.discard();
                self.state = State::AtError;
            }
        }
        result
    }

    /// Reads a run of records that need no further text and no message, and returns how many. It is quicker than
    /// [`Reader::next`], which must follow if there are none.
    #[inline]
    pub fn next_run(&mut self, sink: &mut impl ColumnSink) -> usize {
        let Reader { buffer, decoder, records, state, .. } = self;
        let Some(decoder) = decoder.as_mut().filter(|_| *state == State::Reading) else { return 0 };
        let run = with_decoder!(decoder, decoder => decoder.read_run(buffer, *records + 1, sink));
        *records += run as u64;
        run
    }

    /// After an error: moves on to the next record, and returns the text of the malformed one.
    /// Returns `None` if the input has no safe place to go on.
    pub fn skip_line(&mut self, sink: &mut impl LabelSink) -> Option<Vec<u8>> {
        let Reader { source, buffer, decoder, records, state, .. } = self;
        let decoder = decoder.as_mut().filter(|_| *state == State::AtError && !buffer.is_stuck)?;
        let text = with_input(
            source,
            buffer,
            sink,
            |input| with_decoder!(decoder, decoder => decoder.skip(input, *records == 0)),
        )?;
        (*state, *records) = (State::Reading, *records + 1);
        Some(text)
    }

    fn advance(&mut self, sink: &mut impl LabelSink) -> Result<Option<Head>, Error> {
        if self.decoder.is_none()
            && let Some(empty_record) = self.open(sink)?
        {
            return Ok(Some(empty_record));
        }
        let Reader { source, buffer, decoder, records, .. } = self;
        with_decoder!(decoder.as_mut().expect("the format is known"), decoder => {
            let is_framed = with_input(source, buffer, sink, |input| decoder.frame(input))?;
            if let Some(warning) = decoder.take_warning() {
                sink.warn(warning);
            }
            is_framed.then(|| decoder.deliver(buffer, *records + 1, sink)).transpose()
        })
    }

    /// Chooses the decoder, or else returns a leading `{}`.
    #[cold]
    fn open(&mut self, sink: &mut impl LabelSink) -> Result<Option<Head>, Error> {
        let Reader { source, buffer, options, file_name, .. } = self;
        let named = detection::by_name(file_name).filter(|_| self.records == 0);
        let opening = match options.format {
            Some(format) => Opening::Format(format),
            None => with_input(source, buffer, sink, |input| detection::open(input, named))?,
        };
        let format = match opening {
            Opening::EmptyRecord(head) => return Ok(Some(head)),
            Opening::Format(format) => {
                if let (Some(_), Some(flag)) = (Format::of(format), options.flag_for_tables()) {
                    return Err(buffer.error(0, cause!(
                        "`{flag}` is for csv, tsv and plain-json, but the input is taken for {format}; name its format with `--from`"
                    )));
                }
                sink.format(format);
                format
            }
            Opening::End => {
                if self.records > 0 {
                    sink.format(FileFormat::Text);
                }
                FileFormat::Text
            }
        };
        let is_array = format == FileFormat::Json
            && with_input(source, buffer, sink, |input| input.skip_blanks())? == Some(b'[');
        let record = ("record", MAX_RECORD_BYTES);
        let (decoder, (noun, limit)) = match format {
            FileFormat::Xml => (AnyDecoder::Xml(xml::Parser::default()), record),
            FileFormat::Text => (AnyDecoder::RecordLines(RecordLines::new(Format::Text)), record),
            FileFormat::Json if is_array => {
                (AnyDecoder::RecordArray(json::RecordArray::default()), record)
            }
            FileFormat::Json => (AnyDecoder::RecordLines(RecordLines::new(Format::Json)), record),
            FileFormat::Lines => {
                (AnyDecoder::Lines(Lines::new(options, file_name)), ("line", MAX_LINE_BYTES))
            }
            FileFormat::Bytes(size) => {
                let blocks = Blocks::new(options, file_name, size as usize);
                (AnyDecoder::Blocks(blocks), ("block", size as usize + MAX_LINE_BYTES))
            }
            FileFormat::Csv | FileFormat::Tsv => {
                let rows = Rows::new(options, file_name, format == FileFormat::Tsv);
                (AnyDecoder::Rows(rows), ("row", MAX_LINE_BYTES))
            }
            FileFormat::PlainJson => {
                let objects = PlainObjects::new(options, file_name);
                (AnyDecoder::PlainObjects(objects), ("object", MAX_LINE_BYTES))
            }
        };
        (buffer.noun, buffer.limit) = (noun, self.record_limit.unwrap_or(limit));
        self.decoder = Some(decoder);
        Ok(None)
    }
}

/// Lets other threads read a part of the stream. The caller takes the [unread](Reader::take_unread) text, reads on
/// from the source, puts back what it has not used, and then tells the reader how far it has [come](Reader::pass).
impl<R> Reader<R> {
    /// The bytes that have been taken from the source, and not yet consumed.
    #[inline]
    pub fn unread(&self) -> usize {
        self.buffer.window().len()
    }

    /// `None` if this stream can only be read in one piece, or has yet to give a record.
    pub fn chunker(&self) -> Option<Chunker> {
        let is_under_way = self.state == State::Reading && !self.buffer.is_exhausted();
        self.decoder.as_ref().filter(|_| is_under_way)?.fork().map(Chunker)
    }

    pub fn take_unread(&mut self) -> Vec<u8> {
        self.buffer.take_window()
    }

    pub fn source_mut(&mut self) -> &mut R {
        &mut self.source
    }

    /// The records so far, skipped ones included.
    pub fn records(&self) -> u64 {
        self.records
    }

    pub fn pass(&mut self, progress: Progress) {
        self.buffer.pass(progress);
        self.records += progress.records;
    }
}

#[inline]
fn with_input<T>(
    source: &mut impl Read,
    buffer: &mut Buffer,
    sink: &mut impl LabelSink,
    job: impl FnOnce(&mut Input) -> T,
) -> T {
    let read = &mut |space: &mut [u8]| {
        sink.waiting();
        source.read(space)
    };
    job(&mut Input { buffer, read })
}
