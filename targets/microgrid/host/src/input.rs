//! Reads the input on a thread of its own, so that the chip can go on when the input pauses.

use std::io::Read;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use snet_formats::{Error, Format, Reader, Record, Sink, Value};

/// How many events the reader may be ahead.
const READ_AHEAD: usize = 16;

pub enum Event {
    Format(Format),
    /// With its line.
    Record(Record, u64),
    /// With the text that was skipped, if the input goes on.
    Malformed(Error, Option<Vec<u8>>),
}

struct Collector {
    record: Record,
    events: SyncSender<Event>,
}

impl Sink for Collector {
    fn label(&mut self, name: &str, value: Value) {
        self.record.set(name, value);
    }

    fn waiting(&mut self) {}

    fn format(&mut self, format: Format) {
        _ = self.events.send(Event::Format(format));
    }
}

/// The channel closes at the end of the input.
pub fn read(
    source: Box<dyn Read + Send>,
    format: Option<Format>,
    skips_bad_lines: bool,
) -> Receiver<Event> {
    let (events, receiver) = sync_channel(READ_AHEAD);
    std::thread::spawn(move || {
        let mut reader = Reader::new(source, format);
        let mut sink = Collector { record: Record::default(), events };
        while let Some(next) = reader.next(&mut sink).transpose() {
            let event = match next {
                Ok(head) => {
                    sink.record.mode = head.mode;
                    Event::Record(std::mem::take(&mut sink.record), head.line)
                }
                Err(error) if skips_bad_lines => {
                    Event::Malformed(error, reader.skip_line(&mut sink))
                }
                Err(error) => Event::Malformed(error, None),
            };
            if sink.events.send(event).is_err() {
                break;
            }
        }
    });
    receiver
}
