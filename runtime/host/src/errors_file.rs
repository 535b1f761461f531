//! The file of `--errors`, which takes a line of JSON for each fault of one record.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::RecordFault;

pub struct ErrorsFile {
    name: String,
    /// `None` once a write has failed.
    file: Mutex<Option<File>>,
    faults: AtomicU64,
    written: AtomicU64,
}

impl ErrorsFile {
    pub fn create(path: &Path) -> Result<ErrorsFile, String> {
        let name = path.display().to_string();
        let file = File::create(path).map_err(|error| format!("cannot write {name}: {error}"))?;
        Ok(ErrorsFile { name, file: Mutex::new(Some(file)), faults: 0.into(), written: 0.into() })
    }

    /// Writes the line at once, so that it outlasts a crash or a signal. The error is the message for
    /// the first write that fails, which names the fault too. Later faults are only counted.
    pub fn add(&self, fault: &RecordFault) -> Result<(), String> {
        let line = fault.json() + "\n";
        let mut guard = self.file.lock().unwrap();
        self.faults.fetch_add(1, Relaxed);
        let Some(file) = guard.as_mut() else { return Ok(()) };
        if let Err(error) = file.write_all(line.as_bytes()) {
            *guard = None;
            return Err(format!(
                "cannot write {}: {error}\n  after {}",
                self.name,
                fault.message()
            ));
        }
        self.written.fetch_add(1, Relaxed);
        Ok(())
    }

    /// The run's last message, if there were faults. It does not wait for a write that blocks.
    pub fn summary(&self) -> Option<String> {
        let (written, faults) = (self.written.load(Relaxed), self.faults.load(Relaxed));
        let name = &self.name;
        match faults {
            0 => None,
            1 if written == 1 => Some(format!("1 fault, listed in {name}")),
            1 => Some(format!("1 fault, which {name} lacks")),
            _ if written == faults => Some(format!("{faults} faults, listed in {name}")),
            _ => Some(format!("{faults} faults, of which {name} lists {written}")),
        }
    }
}
