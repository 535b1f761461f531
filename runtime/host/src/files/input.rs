//! Reads the input on a thread of its own, so that a simulation can go on when the input pauses.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SendError, SyncSender, sync_channel};

use snet_formats::{Error, FileFormat, LabelSink, ReadOptions, Reader, Record, Value};

use super::{Source, Sources};

/// How many events the reader may be ahead.
const READ_AHEAD: usize = 16;

pub enum Event {
    /// The name of the file that the next events are about.
    File(String),
    Format(FileFormat),
    /// A warning about the input.
    Warning(Error),
    /// A record, and the line on which it starts.
    Record(Record, u64),
    /// A malformed record, with its text if it was skipped and the input goes on.
    Malformed(Error, Option<Vec<u8>>),
    /// The message for a file that cannot be opened.
    Unreadable(String),
}

struct Collector {
    record: Record,
    events: SyncSender<Event>,
}

impl LabelSink for Collector {
    fn label(&mut self, name: &str, value: Value) {
        self.record.set(name, value);
    }

    fn discard(&mut self) {
        self.record.discard();
    }

    fn format(&mut self, format: FileFormat) {
        _ = self.events.send(Event::Format(format));
    }

    fn warn(&mut self, warning: Error) {
        _ = self.events.send(Event::Warning(warning));
    }
}

impl Collector {
    fn read(
        &mut self,
        source: Source,
        options: &Arc<ReadOptions>,
        skips_bad_lines: bool,
    ) -> Result<(), SendError<Event>> {
        self.events.send(Event::File(source.name.clone()))?;
        let path = source.path.clone();
        let mut reader = Reader::of_file(source, path.as_os_str().as_bytes(), options.clone());
        while let Some(next) = reader.next(self).transpose() {
            let event = match next {
                Ok(head) => {
                    self.record.mode = head.mode;
                    Event::Record(std::mem::take(&mut self.record), head.line)
                }
                Err(error) => Event::Malformed(
                    error,
                    skips_bad_lines.then(|| reader.skip_line(self)).flatten(),
                ),
            };
            self.events.send(event)?;
        }
        Ok(())
    }
}

/// Starts the reading thread. The channel closes at the end of the last file. Its receiver must
/// stop at an event that closes the input.
pub fn read(mut sources: Sources, options: ReadOptions, skips_bad_lines: bool) -> Receiver<Event> {
    let (events, receiver) = sync_channel(READ_AHEAD);
    std::thread::spawn(move || {
        let (mut sink, options) =
            (Collector { record: Record::default(), events }, Arc::new(options));
        _ = sources.try_for_each(|source| match source {
            Ok(source) => sink.read(source, &options, skips_bad_lines),
            Err(message) => sink.events.send(Event::Unreadable(message)),
        });
    });
    receiver
}
