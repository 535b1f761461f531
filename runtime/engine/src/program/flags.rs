//! A compiled program's command line.

use std::ffi::{OsStr, OsString};
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use snet_abi::{Plan, parse_size, watch};
use snet_host::files::FileFlags;
use snet_host::{Concurrency, Parameters, parameters};
use snet_scheduler::{MAX_WORKERS, Settings};

use super::console;
use crate::environment;

const OPTIONS: &str = "
  -i FILE         read records from FILE, before any other (default: standard input)
  -o FILE         write records to FILE (default: standard output)
  -I [ADDR:]PORT  read records from one TCP client; ADDR defaults to 127.0.0.1
  -O HOST:PORT    write records to a TCP server
  --from F        the input's format: xml, text, json, lines, bytes[:SIZE], csv, tsv or plain-json
                  (default: the first characters or the file's name tell)
  --to F          the output's format (default: the input's; text for lines and bytes)
  --map COL=NAME  bind a column or key to an input label; a number is a column of a file without a header
  --separator C   the character between the input's cells, or `tab` (default: the header tells)
  --decimal C     the input's decimal mark, `.` or `,`; the other one then stands between thousands
  --columns A,B   write only these columns or keys, in this order
  --raw-cells     put no `'` before text that a spreadsheet would run as a formula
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
    /// The input files that are given as plain arguments.
    pub more_inputs: Vec<PathBuf>,
    pub files: FileFlags,
    pub errors: Option<PathBuf>,
    pub settings: Settings,
    pub parameters: Parameters,
    pub trace: Option<PathBuf>,
    /// The socket to `snetc run --watch`.
    pub watcher: Option<RawFd>,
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
        if !word.as_encoded_bytes().starts_with(b"-") || word == "-" {
            flags.more_inputs.push(word.into());
            continue;
        }
        let word = word.as_bytes();
        let (flag, mut attached) = match word.iter().position(|&byte| byte == b'=') {
            Some(at) if word.starts_with(b"--") => {
                (&word[..at], Some(OsStr::from_bytes(&word[at + 1..]).to_owned()))
            }
            _ => (word, None),
        };
        let flag = &*String::from_utf8_lossy(flag);
        let mut raw =
            || attached.take().or_else(|| words.next()).ok_or(format!("`{flag}` needs a value"));
        let mut text = || raw().map(|value: OsString| value.to_string_lossy().into_owned());
        let file = |path: OsString| {
            if path == "-" { Endpoint::Standard } else { Endpoint::File(path.into()) }
        };
        match flag {
            "-h" | "--help" => {
                let usage = format!(
                    "Usage: {} [FLAGS] [FILE...]\nRuns the S-Net network `{}`.",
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
            _ if FileFlags::WITH_VALUES.contains(&flag) => flags.files.set(plan, flag, &text()?)?,
            "--raw-cells" => flags.files.raw_cells = true,
            "--" => flags.more_inputs.extend(words.by_ref().map(PathBuf::from)),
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
            "--profile" => flags.settings.profiles = true,
            "--trace" => flags.trace = Some(raw()?.into()),
            watch::FLAG => flags.watcher = Some(text()?.parse().unwrap_or(-1)),
            _ if OLD_SWITCHES.contains(&flag) || OLD_OPTIONS.contains(&flag) => {
                let is_value = |word: &OsString| !word.as_encoded_bytes().starts_with(b"-");
                if flag == "-rs" || OLD_OPTIONS.contains(&flag) {
                    words.next_if(is_value);
                }
                flags.ignored.push(flag.into());
            }
            _ => return Err(format!("unknown flag `{flag}`; -h lists the flags")),
        }
        if attached.is_some() {
            return Err(format!("`{flag}` takes no value"));
        }
    }
    flags.settings.traces = flags.trace.is_some();
    if let (Endpoint::Tcp(_), Some(path)) = (&flags.input, flags.more_inputs.first()) {
        return Err(format!("`-I` reads from a socket, and so cannot read {}", path.display()));
    }
    flags.files.check(plan)?;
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
    parse_size(text).ok_or_else(|| format!("`{flag}` takes a size such as 256M, not `{text}`"))
}
