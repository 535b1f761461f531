//! Writes the records that leave a simulation.

use std::io::{self, Write};

use snet_formats::{Encoder, FileFormat, Record, WriteOptions};

use crate::{RecordFault, Subject, console, fault};

pub struct Output<'a> {
    stream: Box<dyn Write + 'a>,
    name: String,
    is_terminal: bool,
    format: Option<FileFormat>,
    options: WriteOptions,
    /// It is made when the header is written.
    encoder: Option<Encoder>,
    /// Records that came before the format was known.
    early: Vec<Record>,
}

impl<'a> Output<'a> {
    pub fn new(
        (stream, name, is_terminal): (Box<dyn Write + 'a>, String, bool),
        format: Option<FileFormat>,
        options: WriteOptions,
    ) -> Self {
        Output { stream, name, is_terminal, format, options, encoder: None, early: Vec::new() }
    }

    /// Sets the output's format, unless it is known already.
    pub fn suggest_format(&mut self, format: FileFormat) {
        self.format.get_or_insert(format);
    }

    /// Writes records, or keeps them until the format is known. Returns a fault for each record
    /// that the format cannot hold.
    pub fn write(&mut self, records: Vec<Record>) -> io::Result<Vec<RecordFault>> {
        self.early.extend(records);
        let Some(format) = self.format.filter(|_| !self.early.is_empty()) else {
            return Ok(Vec::new());
        };
        let (records, mut bytes, mut faults) =
            (std::mem::take(&mut self.early), Vec::new(), Vec::new());
        let name = self.name.clone();
        let encoder = self.begin(format, records.first(), &mut bytes);
        for record in &records {
            if let Err(cause) = encoder.print(&mut bytes, record) {
                faults.push(fault::unwritable(
                    &name,
                    Subject::new(&Vec::from_iter(record.items()), &[]),
                    &cause,
                ));
            }
        }
        self.send(&bytes).map(|()| faults)
    }

    /// Ends a stream whose format is known, with a terminate record if it `is_complete`.
    pub fn finish(&mut self, is_complete: bool) -> io::Result<()> {
        let mut bytes = Vec::new();
        let terminator =
            self.begin(self.format.unwrap_or(FileFormat::Xml), None, &mut bytes).terminator();
        bytes.extend(if is_complete { terminator } else { b"" });
        self.send(&bytes)
    }

    /// Appends the header, unless that has been done.
    fn begin(
        &mut self,
        format: FileFormat,
        first: Option<&Record>,
        bytes: &mut Vec<u8>,
    ) -> &Encoder {
        self.encoder.get_or_insert_with(|| {
            let encoder = Encoder::new(
                format,
                &self.options,
                &Vec::from_iter(first.into_iter().flat_map(Record::items)),
            );
            if first.is_some()
                && let Some(warning) = encoder.warning()
            {
                console::tell(&format!("warning: {warning}\n"));
            }
            encoder.write_header(bytes);
            encoder
        })
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut write = || self.stream.write_all(bytes).and_then(|()| self.stream.flush());
        let written = if self.is_terminal { console::without_progress(write) } else { write() };
        written.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
        })
    }
}
