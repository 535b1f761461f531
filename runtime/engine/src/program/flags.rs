//! A compiled program's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use snet_abi::Plan;
use snet_formats::Format;
use snet_host::{Concurrency, Parameters, parameters};
use snet_scheduler::{MAX_WORKERS, Settings};

use super::console;
use crate::environment;

const OPTIONS: &str = "
  -i FILE         read records from FILE (default: standard input)
  -o FILE         write records to FILE (default: standard output)
  -I [ADDR:]PORT  read records from one TCP client; ADDR defaults to 127.0.0.1
  -O HOST:PORT    write records to a TCP server
  --from F        the input's format: xml, text or json (default: the first characters tell)
  --to F          the output's format (default: the input's)
  --errors FILE   go on after a bad record or line, and list each in FILE as JSON
  -p NAME=VALUE   set a parameter; a field takes @FILE for the bytes of a file
  -w N            workers (default: the cores that the process may use)
  -c SPEC         calls under way in each box: \"16 3:f,g\" allows 16, but 3 in f and g
  --stack SIZE    stack for box calls, such as 512K or 1G (default: 64M)
  -s SIZE         the same, but ignored if it is below the default
  --profile       say on standard error where the time went
  --trace FILE    write a timeline that Perfetto opens
  -h, -V          this help; the version

SNET_ARGS holds flags that come before these. SIGUSR1 lists the records that wait in synchrocells.
";

/// The runtime's own frames need this much, below those of a box.
const MIN_STACK_BYTES: usize = 128 << 10;

/// Flags of the 2013 runtimes that change nothing here, without and with a value.
const OLD_SWITCHES: [&str; 16] = [
    "-FD",
    "-FN",
    "-r",
    "-rs",
    "-v",
    "-d",
    "-g",
    "-z",
    "-excl",
    "-np",
    "-sosi",
    "-dloc",
    "-tm",
    "-nd",
    "-debugWait",
    "-logComm",
];
const OLD_OPTIONS: [&str; 10] =
    ["-x", "-y", "-T", "-t", "-m", "-cw", "-co", "-threshold", "-pf", "-rl"];

#[derive(Debug, Default, PartialEq)]
pub enum Endpoint {
    #[default]
    Standard,
    File(PathBuf),
    Tcp(String),
}

#[derive(Debug, Default, PartialEq)]
pub struct Flags {
    pub input: Endpoint,
    pub output: Endpoint,
    pub from: Option<Format>,
    pub to: Option<Format>,
    pub errors: Option<PathBuf>,
    pub settings: Settings,
    pub parameters: Parameters,
    pub profile: bool,
    pub trace: Option<PathBuf>,
    pub ignored: Vec<String>,
}

pub enum Request {
    Run(Box<Flags>),
    Print(String),
}

pub fn parse(words: impl Iterator<Item = OsString>, plan: &Plan) -> Result<Request, String> {
    let (mut words, mut flags) = (
        words.peekable(),
        Flags {
            settings: environment::settings()?,
            parameters: Parameters::new(plan),
            ..Flags::default()
        },
    );
    while let Some(word) = words.next() {
        let word = word.to_string_lossy();
        let (flag, mut attached) = match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (flag, Some(value.into())),
            _ => (&*word, None),
        };
        let mut raw =
            || attached.take().or_else(|| words.next()).ok_or(format!("`{flag}` needs a value"));
        let mut text = || raw().map(|value: OsString| value.to_string_lossy().into_owned());
        let file = |path: OsString| {
            if path == "-" { Endpoint::Standard } else { Endpoint::File(path.into()) }
        };
        match flag {
            "-h" | "--help" => {
                let usage = format!(
                    "Usage: {} [FLAGS]\nRuns the S-Net network `{}`.",
                    console::name(),
                    plan.name
                );
                return Ok(Request::Print(format!("{usage}\n{}{OPTIONS}", parameters::help(plan))));
            }
            "-V" | "--version" => {
                return Ok(Request::Print(format!(
                    "{} (snetc {})\n",
                    plan.name,
                    env!("CARGO_PKG_VERSION")
                )));
            }
            "-i" => flags.input = file(raw()?),
            "-o" => flags.output = file(raw()?),
            "-I" => flags.input = Endpoint::Tcp(socket(flag, text()?, Some("127.0.0.1"))?),
            "-O" => flags.output = Endpoint::Tcp(socket(flag, text()?, None)?),
            "--from" => flags.from = Some(text()?.parse()?),
            "--to" => flags.to = Some(text()?.parse()?),
            "--errors" => flags.errors = Some(raw()?.into()),
            "-p" => flags.parameters.set_from_flag(plan, raw()?.as_encoded_bytes())?,
            "-w" => flags.settings.workers = workers(&text()?)?,
            "-c" => flags.settings.concurrency = Concurrency::parse(&text()?, plan)?,
            "-s" => match stack_bytes(flag, &text()?)? {
                bytes if bytes > flags.settings.stack_bytes => flags.settings.stack_bytes = bytes,
                _ => flags.ignored.push("-s below its default".into()),
            },
            "--stack" => match stack_bytes(flag, &text()?)? {
                bytes @ MIN_STACK_BYTES.. => flags.settings.stack_bytes = bytes,
                _ => return Err(format!("`--stack` takes at least {}K", MIN_STACK_BYTES >> 10)),
            },
            "--profile" => flags.profile = true,
            "--trace" => flags.trace = Some(raw()?.into()),
            _ if OLD_SWITCHES.contains(&flag) || OLD_OPTIONS.contains(&flag) => {
                let is_value = |word: &OsString| !word.as_encoded_bytes().starts_with(b"-");
                if flag == "-rs" || OLD_OPTIONS.contains(&flag) {
                    words.next_if(is_value);
                }
                flags.ignored.push(flag.into());
            }
            _ if flag.starts_with('-') => {
                return Err(format!("unknown flag `{flag}`; -h lists the flags"));
            }
            _ => {
                return Err(format!(
                    "unexpected argument `{flag}`; to read records from a file, use -i"
                ));
            }
        }
        if attached.is_some() {
            return Err(format!("`{flag}` takes no value"));
        }
    }
    (flags.settings.profiles, flags.settings.traces) = (flags.profile, flags.trace.is_some());
    flags.parameters.check_flags(plan)?;
    Ok(Request::Run(Box::new(flags)))
}

fn workers(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=MAX_WORKERS).contains(count));
    count.ok_or_else(|| format!("`-w` takes a number from 1 to {MAX_WORKERS}, not `{text}`"))
}

fn socket(flag: &str, text: String, default_host: Option<&str>) -> Result<String, String> {
    let (host, port) =
        text.rsplit_once(':').map_or((default_host, &*text), |(host, port)| (Some(host), port));
    match (host.filter(|host| !host.is_empty()), port.parse::<u16>()) {
        (Some(host), Ok(port)) => Ok(format!("{host}:{port}")),
        _ => Err(format!("`{flag}` takes a host and a port, such as 127.0.0.1:5000, not `{text}`")),
    }
}

fn stack_bytes(flag: &str, text: &str) -> Result<usize, String> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit =
        ["", "K", "M", "G"].iter().position(|unit| text[digits.len()..].eq_ignore_ascii_case(unit));
    let bytes = unit.and_then(|unit| digits.parse::<usize>().ok()?.checked_mul(1 << (10 * unit)));
    bytes.ok_or_else(|| format!("`{flag}` takes a size such as 256M, not `{text}`"))
}
