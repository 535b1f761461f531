//! `snetc run --target verilog`.

use std::io::{self, BufReader, BufWriter, ErrorKind};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use clap::Parser;
use snet_abi::Number;
use snet_formats::{FileFormat, Record, Value};
use snet_host::files::{Output, input};
use snet_verilog::{Cause, Design, Port};

use super::args::RunFlags;
use super::feeder::{Feeder, Journal, lock};
use super::simulator::{self, Message, Values};
use crate::cli::{self, RunArgs};
use crate::pipeline::Build;
use crate::report::{self, Error, Result};
use crate::stages;

/// The most records that wait for one write.
const BATCH_RECORDS: usize = 256;
const ENDED_EARLY: &str =
    "the simulation has ended before `out_last`\nhelp: look for `$finish` or `$stop` in the boxes";

pub fn command(args: &RunArgs) -> Result<()> {
    let flags = RunFlags::try_parse_from(&args.program_flags).unwrap_or_else(|it| cli::exit(it));
    let options = args.build.options_to_run()?;
    stages::on_large_stack(|| simulate(Build::start(&options)?, &flags))
}

fn simulate(mut build: Build, flags: &RunFlags) -> Result<()> {
    let interface = super::interface(&build)?.with_origin();
    build.compile_boxes_and_optimise(false)?;
    let design = super::generate(&build, &interface)?;
    let plan = super::plan::of(build.module());
    let files = flags.streams.files(&plan)?;
    let parameters =
        flags.streams.parameters(&plan)?.into_values().filter_map(|(at, value)| {
            Some((build.module().parameters[at], value.as_ref().number()?))
        });
    let sources = flags.streams.open_inputs(&Vec::from_iter(build.files().cloned()), &[])?;
    let program = simulator::build(&build, &interface, &design, &Vec::from_iter(parameters))?;
    let stream = flags.streams.open_output()?;
    let output = Output::new(stream, files.output_format(&plan), files.write_options(&plan));

    let mut command = Command::new(&program);
    command.args([flags.stall.to_string(), flags.timeout.to_string()]);
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.map_err(Error::cannot("run", &program))?;
    let (to, from) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let (events, journal) =
        (input::read(sources, files.read_options(&plan), false), Arc::default());
    let feeder = Feeder { plan, ports: interface.inputs, journal: Arc::clone(&journal) };
    // Nothing waits for this thread, since a read may block long after a fault. It returns the pipe, which
    // therefore stays open: the simulation takes a closed one to mean that snetc has gone.
    let _feeding = std::thread::spawn(move || {
        let mut stream = BufWriter::new(to);
        (feeder.feed(events, &mut stream), stream)
    });

    let ports = &interface.outputs;
    let mut results = Results { build: &build, flags, design, ports, journal, output };
    let written = results.write_all(BufReader::new(from));
    if written.is_err() {
        _ = child.kill();
    }
    _ = child.wait();
    written
}

/// Writes the records that leave a simulation.
struct Results<'a> {
    build: &'a Build<'a>,
    flags: &'a RunFlags,
    design: Design,
    ports: &'a [Port],
    journal: Arc<Mutex<Journal>>,
    output: Output<'static>,
}

impl Results<'_> {
    fn write_all(&mut self, mut stream: BufReader<ChildStdout>) -> Result<()> {
        let (mut records, mut count) = (Vec::new(), 0u64);
        let ending = loop {
            match simulator::receive(&mut stream, self.ports) {
                Ok(Message::Record(values)) => records.push(self.record(&values)),
                Ok(Message::End { cycles }) => break Ok(cycles),
                Ok(Message::Fault { code, values }) => break Err(self.fault(code, &values)),
                Ok(Message::Timeout) => break Err(self.timeout()),
                Err(_) => break Err(ENDED_EARLY.to_owned()),
            }
            count += 1;
            if stream.buffer().is_empty() || records.len() == BATCH_RECORDS {
                self.write(std::mem::take(&mut records))?;
            }
        };
        self.write(records)?;
        self.output.suggest_format(FileFormat::Xml);
        self.output.finish(ending.is_ok()).map_err(cannot_write)?;
        let cycles = ending.map_err(Error::Failed)?;
        if self.flags.profile {
            let taken = lock(&self.journal).records;
            report::say(format_args!("{taken} records in, {count} out, {cycles} clock cycles\n"));
        }
        Ok(())
    }

    fn write(&mut self, records: Vec<Record>) -> Result<()> {
        if let Some(format) = lock(&self.journal).format {
            self.output.suggest_format(format.usual_output());
        } else if !records.is_empty() {
            // Only an input that has ended without a record has told no format by now.
            self.output.suggest_format(FileFormat::Xml);
        }
        match self.output.write(records).map_err(cannot_write)?.first() {
            Some(fault) => Err(Error::Failed(fault.message())),
            None => Ok(()),
        }
    }

    fn origin(&self, values: &Values) -> Option<u64> {
        self.ports.iter().zip(values).find(|(port, _)| port.label.is_none()).and_then(|it| *it.1)
    }

    fn record(&self, values: &Values) -> Record {
        let labels = &self.build.module().labels;
        let rest = self.origin(values).map(|origin| lock(&self.journal).rest(origin));
        let mut record = rest.unwrap_or_default();
        for (label, bits) in
            self.ports.iter().zip(values).filter_map(|(it, bits)| it.label.zip(*bits))
        {
            let number = Number::from_bits(labels.tag_type(label), bits);
            record.set(&labels[label].name, Value::tag(labels[label].kind, number));
        }
        record
    }

    fn fault(&self, code: u64, values: &Values) -> String {
        let (module, fault) = (self.build.module(), self.design.faults[code as usize - 1]);
        let mut journal = lock(&self.journal);
        if let Some(error) = journal.error.take().filter(|_| fault.cause == Cause::RefusedInput) {
            return error;
        }
        let mut message = format!("{}: {}", module.sites[fault.site], fault.describe(module));
        if let Some(origin) = self.origin(values) {
            message += &format!("\n  note: the record comes from {}", journal.place(origin));
        }
        if fault.cause.is_overflow() {
            let capacity = self.build.options.hardware.capacity;
            message += &format!("\n  help: the capacity is {capacity}; raise it with `--capacity`");
        }
        message
    }

    fn timeout(&self) -> String {
        format!(
            "the module has neither taken nor given a record for {} clock cycles\n\
             help: look for a star without an end or a box that omits `out_last`, or raise `--timeout`",
            self.flags.timeout
        )
    }
}

/// A reader that has gone needs no message.
fn cannot_write(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::BrokenPipe => Error::Reported,
        _ => Error::Failed(error.to_string()),
    }
}
