//! Has Verilator build a program from a design, the user's modules and `assets/verilator.cpp`, and speaks that
//! program's protocol.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use snet_abi::Number;
use snet_net::{Parameter, Supply};
use snet_verilog::{Design, Interface, Port, identifier, parameter_name};

use super::ports;
use crate::pipeline::Build;
use crate::report::{self, Error, Result};

const DRIVER: &str = include_str!("../../assets/verilator.cpp");
/// No net or box has `__` in its name.
const HARNESS: &str = "snet__harness";
const INSTALL: &str =
    "install Verilator 5, make and a C++ compiler (on Debian, verilator and build-essential)";

/// Returns the program's path. Each of the network's parameters has a value.
pub fn build(
    build: &Build,
    interface: &Interface,
    design: &Design,
    parameters: &[(Parameter, Number)],
) -> Result<PathBuf> {
    let (options, scratch) = (build.options, &build.scratch);
    options.verbosity.phase("running Verilator");
    check_folder(scratch.path())?;
    scratch.write(ports::FILE, &design.text)?;
    scratch.write("harness.sv", harness(build, interface, parameters))?;
    scratch.write("driver.cpp", DRIVER)?;
    let (inputs, outputs) = (interface.inputs.len(), interface.outputs.len());
    let mut command = Command::new("verilator");
    command.current_dir(scratch.path());
    command.args(["--cc", "--exe", "--no-MMD", "--no-timing"]);
    command.args(["-Wno-fatal", "-Wno-TIMESCALEMOD", "-Wwarn-UNDRIVEN", "--relative-includes"]);
    command.args(["--top-module", HARNESS, "--prefix", "Vharness", "--Mdir", "obj"]);
    command.arg("-CFLAGS");
    command.arg(format!("-Wall -Wextra -DINPUTS={inputs} -DOUTPUTS={outputs}"));
    command.args(options.front_end.defines.iter().map(|define| format!("-D{define}")));
    let absolute = |path: &PathBuf| path::absolute(path).map_err(Error::cannot("read", path));
    for folder in &options.front_end.include_dirs {
        command.arg(OsString::from_iter(["-I".into(), absolute(folder)?.into_os_string()]));
    }
    command.args(["harness.sv", ports::FILE, "driver.cpp"]);
    command.args(super::modules(options).map(absolute).collect::<Result<Vec<_>>>()?);
    let (succeeded, messages) = run(build, &mut command)?;
    ports::check(build.module(), design, &messages)?;
    if !succeeded {
        return Err(failure(build, &messages));
    }
    if options.tool_warnings {
        report::say(messages);
    }
    compile(build)
}

/// Verilator's makefile refuses a folder with white space in its path.
fn check_folder(folder: &Path) -> Result<()> {
    let folder = folder.canonicalize().map_err(Error::cannot("read", folder))?;
    if !folder.to_string_lossy().contains(char::is_whitespace) {
        return Ok(());
    }
    Err(Error::Failed(format!(
        "`make` cannot build the simulation in {}, whose path has a space\n\
         help: set TMPDIR to a folder without one",
        folder.parent().unwrap_or(&folder).display()
    )))
}

/// Returns whether the tool has succeeded, and its standard error.
fn run(build: &Build, command: &mut Command) -> Result<(bool, String)> {
    build.options.verbosity.command(command);
    let output = command.stdin(Stdio::null()).output().map_err(|cause| {
        let message = format!("cannot run `{}`: {cause}", command.get_program().display());
        match cause.kind() {
            io::ErrorKind::NotFound => Error::Failed(format!("{message}\nhelp: {INSTALL}")),
            _ => Error::Failed(message),
        }
    })?;
    Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// Compiles the C++ that Verilator has written, whose warnings are not the user's concern.
fn compile(build: &Build) -> Result<PathBuf> {
    let folder = build.scratch.path().join("obj");
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let mut command = Command::new("make");
    command.current_dir(&folder).env("LC_ALL", "C").arg(format!("-j{jobs}"));
    command.args(["-f", "Vharness.mk", "OPT_FAST=-O1", "OPT_GLOBAL=-O0"]);
    let (succeeded, messages) = run(build, &mut command)?;
    if succeeded {
        return Ok(folder.join("Vharness"));
    }
    report::say(&messages);
    // That is the status of a command that was not found.
    let lacks_tool = messages.contains("] Error 127");
    let help = if lacks_tool { format!("\nhelp: {INSTALL}") } else { String::new() };
    Err(Error::Failed(format!("`make` cannot build the simulation{help}")))
}

fn failure(build: &Build, messages: &str) -> Error {
    let module = build.module();
    let is_missing = |name: &str| messages.contains(&format!("containing module: '{name}'"));
    if let Some(decl) = module.boxes.values().find(|decl| is_missing(&decl.name)) {
        return Error::Failed(format!(
            "{}: box `{}` has no module\nhelp: name a .v or .sv file with a module of that name",
            module.sites[decl.site], decl.name
        ));
    }
    report::say(messages);
    Error::Failed("Verilator cannot build the simulation".to_owned())
}

/// A module around the design that has the same ports for every network: arrays in place of the tags.
fn harness(build: &Build, interface: &Interface, parameters: &[(Parameter, Number)]) -> String {
    let control = "clk rst in_valid in_ready in_last out_valid out_ready out_last fault cause";
    let mut connections = Vec::from_iter(control.split(' ').map(|port| format!(".{port}({port})")));
    connections.push(".overflow()".to_owned());
    let mut padding = String::new();
    for (side, ports) in [("in", &interface.inputs), ("out", &interface.outputs)] {
        for (index, port) in ports.iter().enumerate() {
            let value = format!("{side}_value[{index}]");
            connections.push(format!(".{}({value}[{}:0])", port.value(side), port.width - 1));
            connections.push(format!(".{}({side}_present[{index}])", port.presence(side)));
            if side == "out" && port.width < 64 {
                padding += &format!("  assign {value}[63:{}] = '0;\n", port.width);
            }
        }
    }
    let mut overrides = Vec::new();
    for (parameter, number) in parameters {
        let name = parameter_name(parameter.label, &build.module().labels);
        let text = format!(".{name}({}'(64'd{}))", 8 * number.ty().bytes(), number.bits());
        match parameter.supply {
            Supply::Required => connections.push(text),
            _ => overrides.push(text),
        }
    }
    let (inputs, outputs) = (interface.inputs.len(), interface.outputs.len());
    format!(
        "module {HARNESS} (
  input clk, rst, in_valid, in_last, out_ready,
  input [63:0] in_value [{inputs}],
  input in_present [{inputs}],
  output in_ready, out_valid, out_last, fault,
  output [31:0] cause,
  output [63:0] out_value [{outputs}],
  output out_present [{outputs}]
);
{padding}  {}#({}) net__0 (\n    {}\n  );
endmodule
",
        identifier(&build.module().name),
        overrides.join(", "),
        connections.join(",\n    ")
    )
}

/// What each port holds.
pub type Values = Vec<Option<u64>>;

/// Sends one transfer of the module's input.
pub fn send(stream: &mut impl Write, last: bool, values: &Values) -> io::Result<()> {
    let pairs = values.iter().flat_map(|value| [value.is_some().into(), value.unwrap_or(0)]);
    [last.into()]
        .into_iter()
        .chain(pairs)
        .try_for_each(|it: u64| stream.write_all(&it.to_ne_bytes()))
}

pub enum Message {
    Record(Values),
    End { cycles: u64 },
    Fault { code: u64, values: Values },
    Timeout,
}

pub fn receive(stream: &mut impl Read, ports: &[Port]) -> io::Result<Message> {
    let mut bytes = vec![0; 16 * (1 + ports.len())];
    stream.read_exact(&mut bytes)?;
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
    let values = words[2..].chunks(2).map(|pair| (pair[0] != 0).then_some(pair[1])).collect();
    Ok(match words[0] {
        0 => Message::Record(values),
        1 => Message::End { cycles: words[1] },
        2 => Message::Fault { code: words[1], values },
        _ => Message::Timeout,
    })
}
