//! `snetc sim` for a program that is written against `microgrid.h` and has no network.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use microgrid_sim::{Config, Host, Options, Probe, Program, Run, Stream, simulate};
use object::Object;
use snet_host::files::Blocking;
use snet_microgrid_host::{Requests, Streams};

use super::args::SimFlags;
use crate::report::{self, Error, Result};

/// `None` for a network, and for a stripped file, which may be one.
pub fn load(file: &[u8]) -> Option<Program> {
    let elf = object::File::parse(file).ok()?;
    let is_bare = elf.symbols().next().is_some() && elf.symbol_by_name("snet_plan").is_none();
    is_bare.then(|| Program::load(file).ok())?
}

/// Unlike a network, a bare program may be given any `program.NAME`, and any chip.
pub fn config(flags: &SimFlags, settings: &[String]) -> Result<Config> {
    let for_networks = [
        ("--from", flags.streams.from.is_some()),
        ("--to", flags.streams.to.is_some()),
        ("--raw-cells", flags.streams.raw_cells),
        ("--errors", flags.errors.is_some()),
        ("-c", flags.concurrency.is_some()),
        ("-p", !flags.streams.parameters.is_empty()),
        ("--profile", flags.profile),
        ("--trace", flags.trace.is_some()),
    ];
    let given = for_networks.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag);
    if let Some(flag) = given.chain(flags.streams.table_flags().map(|(flag, _)| flag)).next() {
        return Err(Error::Usage(format!("`{flag}` is for networks, and this program has none")));
    }
    let mut config = snet_microgrid_host::default_config();
    let keys = settings.iter().filter_map(|setting| Some(setting.split_once('=')?.0.trim()));
    keys.filter_map(|key| key.strip_prefix("program.")).for_each(|name| config.declare(name, 0));
    flags.apply(&mut config, settings)?;
    config.check().map_err(|error| Error::Usage(error.to_string()))?;
    Ok(config)
}

struct Terminal<'a> {
    input: Box<dyn Read>,
    output: Box<dyn Write>,
    requests: &'a Requests,
}

impl Host for Terminal<'_> {
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Output => self.output.write_all(bytes).and_then(|()| self.output.flush()),
            Stream::Error => Blocking(io::stderr()).write_all(bytes),
        }
    }

    fn read_input(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer)
    }

    fn poll(&mut self, chip: &Probe) -> io::Result<()> {
        if self.requests.report.swap(false, Relaxed) {
            report::say(format_args!("note: at cycle {}\n", chip.cycle));
        }
        if self.requests.stop.load(Relaxed) {
            let message = format!("interrupted at cycle {}", chip.cycle);
            return Err(io::Error::new(ErrorKind::Interrupted, message));
        }
        Ok(())
    }
}

/// The streams are the program's standard input and output.
pub fn run(
    program: &Program,
    config: &Config,
    flags: &SimFlags,
    requests: &Requests,
    streams: Streams<'static>,
) -> Result<Run> {
    let options = Options { max_cycles: flags.machine.max_cycles, ..Options::default() };
    let mut input: Box<dyn Read> = Box::new(io::empty());
    for source in streams.inputs {
        input = Box::new(input.chain(source.map_err(Error::Failed)?));
    }
    let mut host = Terminal { input, output: streams.output, requests };
    simulate(program, config, &options, &mut host).map_err(Error::internal)
}
