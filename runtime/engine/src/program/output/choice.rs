//! The output's format, which may have to wait for the input's.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use snet_formats::FileFormat;

/// How long results wait for the input to show its format, when it has only had `{}` so far.
const FORMAT_TIMEOUT: Duration = Duration::from_millis(200);

struct Known {
    format: Option<FileFormat>,
    has_empty_record: bool,
}

pub struct FormatChoice {
    known: Mutex<Known>,
    changed: Condvar,
}

impl FormatChoice {
    pub fn new(format: Option<FileFormat>) -> FormatChoice {
        FormatChoice {
            known: Mutex::new(Known { format, has_empty_record: false }),
            changed: Condvar::new(),
        }
    }

    /// Sets the format, unless it is known already.
    pub fn suggest(&self, format: FileFormat) {
        self.known.lock().unwrap().format.get_or_insert(format);
        self.changed.notify_all();
    }

    pub fn note_empty_record(&self) {
        if !std::mem::replace(&mut self.known.lock().unwrap().has_empty_record, true) {
            self.changed.notify_all();
        }
    }

    pub fn wait(&self) -> FileFormat {
        let unknown = |known: &mut Known| known.format.is_none();
        let silent = |known: &mut Known| unknown(known) && !known.has_empty_record;
        let known = self.changed.wait_while(self.known.lock().unwrap(), silent).unwrap();
        let (mut known, _) =
            self.changed.wait_timeout_while(known, FORMAT_TIMEOUT, unknown).unwrap();
        *known.format.get_or_insert(FileFormat::Text)
    }
}
