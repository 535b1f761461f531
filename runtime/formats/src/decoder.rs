//! What the readers of all formats have in common.

use crate::input::{Buffer, Input};
use crate::ordinary::{Blocks, Lines, PlainObjects, Rows};
use crate::{ColumnSink, Error, Head, InputLabel, LabelSink, json, line, xml};

/// Reads a record in two steps, so that a sink gets no label while the source may block.
pub(crate) trait Decoder: Sized {
    /// Reads until the whole of the next record is there. False if the stream has ended.
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error>;

    /// Hands over the labels of the framed record, and consumes it. `number` counts the file's records from 1.
    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        number: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error>;

    /// Reads and consumes a run of records that are wholly in the buffer, and returns how many. The first has the `number`.
    #[inline]
    fn read_run(
        &mut self,
        _buffer: &mut Buffer,
        _number: u64,
        _sink: &mut impl ColumnSink,
    ) -> usize {
        0
    }

    /// A warning about the start of the stream, once the first record is framed.
    fn take_warning(&mut self) -> Option<Error> {
        None
    }

    /// The label `<nr>`, if a [fork](Decoder::fork) of this decoder gives it each record's number.
    fn ordinal(&self) -> Option<&InputLabel> {
        None
    }

    /// After an error: consumes the malformed record and returns its text, if there is a safe place to go on.
    fn skip(&mut self, _input: &mut Input, _is_first: bool) -> Option<Vec<u8>> {
        None
    }

    /// A decoder that goes on from any boundary between two records, as this one would. In a chunk it must
    /// fail before it consumes anything that would change how later records are read.
    fn fork(&self) -> Option<Self>;

    /// Guesses where the last whole record ends, in a text that starts at a boundary.
    fn cut(&self, text: &[u8]) -> Option<usize>;
}

#[expect(clippy::large_enum_variant, reason = "a reader has one, and reaches it for every record")]
pub(crate) enum AnyDecoder {
    Xml(xml::Parser),
    RecordLines(line::RecordLines),
    RecordArray(json::RecordArray),
    Lines(Lines),
    Blocks(Blocks),
    Rows(Rows),
    PlainObjects(PlainObjects),
}

/// Evaluates an expression for the decoder that is inside, so that each gets code of its own.
macro_rules! with_decoder {
    ($any:expr, $decoder:ident => $body:expr) => {
        $crate::decoder::with_decoder!($any, $decoder, _variant => $body)
    };
    ($any:expr, $decoder:ident, $variant:ident => $body:expr) => {
        $crate::decoder::with_decoder!(@each $any, $decoder, $variant, $body,
            Xml RecordLines RecordArray Lines Blocks Rows PlainObjects)
    };
    (@each $any:expr, $decoder:ident, $variant:ident, $body:expr, $($name:ident)*) => {
        match $any {
            $($crate::decoder::AnyDecoder::$name($decoder) => {
                let $variant = $crate::decoder::AnyDecoder::$name;
                $body
            })*
        }
    };
}
pub(crate) use with_decoder;

impl AnyDecoder {
    pub fn fork(&self) -> Option<AnyDecoder> {
        with_decoder!(self, decoder, variant => decoder.fork().map(variant))
    }
}
