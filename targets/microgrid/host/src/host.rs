//! The host's end of the chip's port. It reads and writes the record streams, and prints messages
//! to the user.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use microgrid_sim::{Mark, Probe, Stream};
use snet_abi::{ObserverPlan, Plan};
use snet_formats::{FileFormat, Record};
use snet_host::files::input::{self, Event};
use snet_host::files::{Blocking, Output};
use snet_host::{
    ErrorsFile, Misfits, Observers, RecordFault, Subject, Verdict, console, fault,
    write_observation,
};

use crate::activity::Activity;
use crate::cells::Census;
use crate::entrance::Entrance;
use crate::executable::EMITTERS;
use crate::parameters::Supplier;
use crate::watch::Watch;
use crate::wire::{self, Batch, Kind};
use crate::{Options, Streams, messages};

/// Simulated time stands still while the host reads, so a run does not depend on how fast its input
/// comes. Only when none comes for this long does the chip go on without it.
const INPUT_TIMEOUT: Duration = Duration::from_secs(1);
/// How often a host that waits for input looks for the user's requests.
const REQUEST_POLL_INTERVAL: Duration = Duration::from_millis(200);
const BATCH_RECORDS: usize = 32;
const BATCH_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Flowing,
    Paused,
    /// The input has paused, and the chip has nothing to do.
    Awaited,
    Closed,
}

pub struct Host<'a> {
    plan: &'a Plan,
    entrance: Entrance<'a>,
    /// The first message, until it is sent.
    limits: Option<Vec<u8>>,
    supplier: Supplier<'a>,
    events: Receiver<Event>,
    input: Input,
    input_name: String,
    input_format: Option<FileFormat>,
    output: Output<'a>,
    boxes_print_to: Stream,
    misfits: Misfits,
    pub errors: Option<ErrorsFile>,
    observers: Observers,
    watch: Watch<'a>,
    /// What the threads do. It is followed only for a profile or a trace.
    pub activity: Option<Activity>,
    /// The contents of the synchrocells, once the chip has stopped.
    pub census: Option<Census>,
    pub faulted: bool,
    pub paused: bool,
}

impl<'a> Host<'a> {
    pub fn new(
        plan: &'a Plan,
        (limits, Options { parameters, files, .. }): (&[u64], &Options),
        streams: Streams<'a>,
        watch: Watch<'a>,
        activity: Option<Activity>,
    ) -> Self {
        Host {
            plan,
            entrance: Entrance::new(plan),
            limits: Some(wire::limits(limits, streams.errors.is_some())),
            supplier: Supplier::new(plan, parameters.clone()),
            events: input::read(streams.inputs, files.read_options(plan), streams.errors.is_some()),
            input: Input::Flowing,
            input_name: String::new(),
            input_format: None,
            output: Output::new(
                (streams.output, streams.output_name, streams.output_is_terminal),
                files.output_format(plan),
                files.write_options(plan),
            ),
            boxes_print_to: streams.boxes_print_to,
            misfits: Misfits::default(),
            errors: streams.errors,
            observers: Observers::default(),
            watch,
            activity,
            census: None,
            faulted: false,
            paused: false,
        }
    }

    fn fault(&mut self, message: &str) {
        console::tell(&format!("error: {message}\n"));
        (self.faulted, self.input) = (true, Input::Closed);
    }

    fn record_fault(&mut self, fault: RecordFault) {
        let fault = self.misfits.explain(self.plan, fault);
        // No run can go on without a parameter.
        match self
            .errors
            .as_ref()
            .filter(|_| self.supplier.running.is_none())
            .map(|errors| errors.add(&fault))
        {
            Some(Ok(())) => {}
            Some(Err(message)) => self.fault(&message),
            None => self.fault(&fault.message()),
        }
    }

    fn admit(&mut self, record: &Record, line: u64, batch: &mut Batch) {
        let at = || fault::input_line(&self.input_name, line);
        let subject = || Subject::new(&Vec::from_iter(record.items()), &[]);
        match self.entrance.admit(record, batch) {
            Verdict::Refused => {
                let items = Vec::from_iter(record.items());
                self.record_fault(fault::refused_from_file(
                    self.plan,
                    &at(),
                    &items,
                    self.input_format,
                ))
            }
            Verdict::Misfit if self.misfits.has_room() => {
                self.misfits.add(self.plan, at(), subject())
            }
            Verdict::Misfit | Verdict::Fits => {}
        }
    }

    fn next_event(&mut self) -> Option<Event> {
        let event = match self.input {
            Input::Closed => return None,
            Input::Flowing => self.events.recv_timeout(INPUT_TIMEOUT),
            Input::Paused => self.events.recv_timeout(Duration::ZERO),
            Input::Awaited => loop {
                match self.events.recv_timeout(REQUEST_POLL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) if !self.watch.has_request() => {}
                    event => break event,
                }
            },
        };
        self.input = match event {
            Ok(_) => Input::Flowing,
            Err(RecvTimeoutError::Timeout) => Input::Paused,
            Err(RecvTimeoutError::Disconnected) => Input::Closed,
        };
        self.paused |= self.input == Input::Paused;
        event.ok()
    }

    /// Without an errors file, only the first record that the format cannot hold gets a message.
    fn write(&mut self, records: Vec<Record>) -> io::Result<()> {
        for fault in self.output.write(records)? {
            if !self.faulted {
                self.record_fault(fault);
            }
        }
        Ok(())
    }

    /// The whole chip stands still while an interactive observer waits for its answer.
    fn observe(&self, observer: &ObserverPlan, records: &[Record]) {
        let notice = |text: &str| console::tell(&format!("note: {text}\n"));
        for record in records {
            let (mut message, mut items) = (Vec::new(), Vec::from_iter(record.items()));
            write_observation(self.plan, observer, record.mode, &mut items, &mut message);
            self.observers.send(
                self.plan,
                observer,
                &message,
                || !self.watch.is_stopping(),
                notice,
            );
        }
    }

    /// Ends the output, with a terminate record if all went well.
    pub fn finish(&mut self, exited: bool) -> io::Result<()> {
        self.output.suggest_format(FileFormat::Xml);
        self.write(Vec::new())?;
        self.output.finish(exited && !self.faulted)
    }
}

impl microgrid_sim::Host for Host<'_> {
    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.limits.is_some() {
            return Ok(self.limits.take());
        }
        if self.faulted {
            return Ok(Some(wire::abandon()));
        }
        match self.supplier.next() {
            Ok(None) => {}
            Ok(message) => return Ok(message),
            Err(message) => {
                self.fault(&message);
                return Ok(None);
            }
        }
        let mut batch = Batch::default();
        while batch.count < BATCH_RECORDS && batch.bytes() < BATCH_BYTES {
            match self.next_event() {
                None => break,
                Some(Event::Warning(warning)) => {
                    let at = fault::input_line(&self.input_name, warning.line);
                    console::tell(&format!("warning: {at}: {}\n", warning.cause));
                }
                Some(Event::Format(format)) => {
                    self.input_format = Some(format);
                    self.output.suggest_format(format.usual_output());
                    self.write(Vec::new())?;
                }
                Some(Event::File(name)) => self.input_name = name,
                Some(Event::Unreadable(message)) => self.fault(&message),
                Some(Event::Record(record, line)) => self.admit(&record, line, &mut batch),
                Some(Event::Malformed(error, Some(text))) => {
                    let at = fault::input_line(&self.input_name, error.line);
                    self.record_fault(RecordFault::malformed(&at, &error.cause, &text));
                }
                Some(Event::Malformed(error, None)) => {
                    self.fault(&format!("{}, {error}", self.input_name));
                }
            }
        }
        self.watch.records_in += batch.count as u64;
        Ok(match (batch.count, self.input) {
            (0, Input::Closed) => (self.faulted || self.watch.is_stopping()).then(wire::abandon),
            (0, _) => Some(wire::pause()),
            _ => Some(batch.finish()),
        })
    }

    fn send(&mut self, message: &[u8]) -> io::Result<()> {
        let damaged = || io::Error::other("a record is damaged; a box may have overwritten it");
        let message = wire::decode(self.plan, message).ok_or_else(damaged)?;
        match message.kind {
            Kind::Records if let Some((_, made)) = &mut self.supplier.running => {
                made.extend(message.records)
            }
            Kind::Records => match &self.plan.stations[message.station].kind {
                snet_abi::Kind::Observe(observer) => self.observe(observer, &message.records),
                _ => {
                    self.watch.records_out += message.records.len() as u64;
                    self.write(message.records)?;
                }
            },
            Kind::Idle if self.input == Input::Paused && !self.watch.has_request() => {
                self.input = Input::Awaited
            }
            Kind::Idle
            | Kind::Pause
            | Kind::Limits
            | Kind::Parameter
            | Kind::Make
            | Kind::Abandon => {}
            Kind::Fault | Kind::Variant | Kind::Stuck | Kind::Failure => {
                self.record_fault(messages::fault(self.plan, &message).ok_or_else(damaged)?);
            }
        }
        Ok(())
    }

    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let stream = if stream == Stream::Output { self.boxes_print_to } else { stream };
        console::without_progress(|| match stream {
            Stream::Output => {
                let mut stdout = Blocking(io::stdout());
                stdout.write_all(bytes).and_then(|()| stdout.flush())
            }
            Stream::Error => Blocking(io::stderr()).write_all(bytes),
        })
    }

    fn mark(&mut self, mark: &Mark) {
        self.activity.iter_mut().for_each(|activity| activity.note(mark));
    }

    fn follows_calls(&self) -> bool {
        self.activity.is_some()
    }

    fn call(&mut self, call: &Mark, chip: &Probe) {
        let activity = self.activity.iter_mut().filter(|_| call.count >= EMITTERS.len() as u64);
        activity.for_each(|activity| activity.note_call(call, chip));
    }

    fn poll(&mut self, chip: &Probe) -> io::Result<()> {
        self.watch.poll(chip)
    }

    fn stopped(&mut self, chip: &Probe) {
        console::without_progress(|| ());
        self.activity.iter_mut().for_each(|activity| activity.stop(chip));
        self.census = Some(self.watch.last_census(chip));
    }
}
