//! Sends the input's records to a simulation, and keeps the labels that its module has no ports for.

use std::io::{self, BufWriter, Write};
use std::process::ChildStdin;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use snet_abi::Plan;
use snet_formats::{FileFormat, Kind, Record};
use snet_host::files::input::Event;
use snet_host::{Admission, Verdict, console, fault};
use snet_verilog::Port;

use super::simulator::{self, Values};

/// What the feeder has learnt of the input.
#[derive(Default)]
pub struct Journal {
    pub format: Option<FileFormat>,
    pub records: u64,
    /// Why the input was closed early.
    pub error: Option<String>,
    /// The name of a file, and the labels of a record that no port takes. Equal neighbours share an entry.
    rests: Vec<(Arc<str>, Record)>,
}

/// A record's *origin* has the index of its rest above so many bits of its line.
const LINE_BITS: u32 = 32;

impl Journal {
    fn add(&mut self, file: &Arc<str>, line: u64, rest: Record) -> u64 {
        let is_same = |it: &(_, Record)| it.0 == *file && it.1 == rest && it.1.mode == rest.mode;
        if !self.rests.last().is_some_and(is_same) {
            self.rests.push((file.clone(), rest));
        }
        self.records += 1;
        (self.rests.len() as u64 - 1) << LINE_BITS | line.min(u32::MAX.into())
    }

    /// The labels that the outputs of a record inherit.
    pub fn rest(&self, origin: u64) -> Record {
        self.rests[(origin >> LINE_BITS) as usize].1.clone()
    }

    pub fn place(&self, origin: u64) -> String {
        fault::input_line(&self.rests[(origin >> LINE_BITS) as usize].0, (origin as u32).into())
    }
}

pub fn lock(journal: &Mutex<Journal>) -> MutexGuard<'_, Journal> {
    journal.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Feeder {
    pub plan: Plan,
    pub ports: Vec<Port>,
    pub journal: Arc<Mutex<Journal>>,
}

impl Feeder {
    /// Ends the stream with `last`, or after an error with a record that the module refuses. The records before
    /// that one still come out, and no fold releases its state.
    pub fn feed(
        &self,
        events: Receiver<Event>,
        stream: &mut BufWriter<ChildStdin>,
    ) -> io::Result<()> {
        let (admission, mut file) = (Admission::new(&self.plan), Arc::from(""));
        let error = loop {
            let event = match events.try_recv() {
                Ok(event) => Some(event),
                Err(_) => stream.flush().map(|()| events.recv().ok())?,
            };
            match event {
                None => break None,
                Some(Event::File(name)) => file = name.into(),
                Some(Event::Format(format)) => _ = lock(&self.journal).format.get_or_insert(format),
                Some(Event::Warning(warning)) => {
                    let at = fault::input_line(&file, warning.line);
                    console::tell(&format!("warning: {at}: {}\n", warning.cause));
                }
                Some(Event::Record(record, line)) => {
                    match self.admit(&admission, &record, &file, line) {
                        Some(values) => simulator::send(stream, false, &values)?,
                        None => break Some(self.refusal(&record, &fault::input_line(&file, line))),
                    }
                }
                Some(Event::Malformed(error, _)) => break Some(format!("{file}, {error}")),
                Some(Event::Unreadable(message)) => break Some(message),
            }
        };
        let is_complete = error.is_none();
        lock(&self.journal).error = error;
        simulator::send(stream, is_complete, &vec![None; self.ports.len()])?;
        stream.flush()
    }

    /// `None` if the network refuses the record.
    fn admit(
        &self,
        admission: &Admission,
        record: &Record,
        file: &Arc<str>,
        line: u64,
    ) -> Option<Values> {
        let (mut own, mut rest) = (vec![None; admission.visible().len()], Record::default());
        rest.mode = record.mode;
        for item in record.items() {
            let mut value = item.value.to_owned();
            match admission.position(item.name, value.kind()) {
                Some(position) => {
                    admission.convert(position, &mut value).then_some(())?;
                    own[position] = Some(value.as_ref().number()?.bits());
                }
                None => rest.set(item.name, value),
            }
        }
        let bindings = rest.items().filter(|it| it.value.kind() == Kind::BindingTag).count();
        if admission.judge(|position| own[position].is_some(), bindings) == Verdict::Refused {
            return None;
        }
        let origin = lock(&self.journal).add(file, line, rest);
        let value = |port: &Port| match port.label {
            Some(label) => own[admission.visible().binary_search(&label.0).ok()?],
            None => Some(origin),
        };
        Some(self.ports.iter().map(value).collect())
    }

    fn refusal(&self, record: &Record, at: &str) -> String {
        let (items, format) = (Vec::from_iter(record.items()), lock(&self.journal).format);
        fault::refused_from_file(&self.plan, at, &items, format).message()
    }
}
