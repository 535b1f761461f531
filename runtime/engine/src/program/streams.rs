//! Opens what the flags name.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use snet_host::ErrorsFile;
use snet_host::files::{Blocking, Sources, identity};

use super::flags::{Endpoint, Flags};

pub struct OutputTarget {
    pub stream: Box<dyn Write + Send>,
    pub name: String,
    pub is_terminal: bool,
    /// Whether it is a regular file, so that a write never waits for another process.
    pub is_regular: bool,
    /// Whether a broken pipe ends the program by SIGPIPE, as it does any Unix filter, and not with
    /// an error.
    pub may_close: bool,
}

pub struct Streams {
    pub sources: Sources,
    pub target: OutputTarget,
    pub trace: Option<File>,
    pub errors: Option<ErrorsFile>,
}

/// Opens all streams. The output comes last, so that an error in another leaves its file as it was.
pub fn open(flags: &Flags) -> Result<Streams, String> {
    let sources = sources(flags)?;
    if flags.output == Endpoint::Standard {
        sources.check_standard_output()?;
    }
    let output = if let Endpoint::File(path) = &flags.output { Some(path) } else { None };
    let clash = |path: &Path, role| {
        Err(format!("{} is the {role}; writing to it would destroy it", path.display()))
    };
    let refuse = |path: &Path, other, role| match other {
        Some(other) if identity(fs::metadata(path)) == Some(other) => clash(path, role),
        _ => Ok(()),
    };
    for path in output.into_iter().chain(&flags.trace).chain(&flags.errors) {
        sources.name_of(fs::metadata(path)).map_or(Ok(()), |_| clash(path, "input"))?;
    }
    let are_distinct = || {
        let pairs = [
            (&flags.trace, output, "output"),
            (&flags.errors, output, "output"),
            (&flags.errors, flags.trace.as_ref(), "trace"),
        ];
        pairs.into_iter().try_for_each(|(path, other, role)| match path.as_ref().zip(other) {
            Some((path, other)) => refuse(path, identity(fs::metadata(other)), role),
            None => Ok(()),
        })
    };
    are_distinct()?;
    let trace = flags.trace.as_deref().map(create).transpose()?;
    let errors = flags.errors.as_deref().map(ErrorsFile::create).transpose()?;
    // Two names of a new file can be compared only once it exists.
    are_distinct()?;
    Ok(Streams { sources, target: target(&flags.output)?, trace, errors })
}

/// Like [`open`], for a rank that neither reads nor writes records.
pub fn open_for_follower(flags: &Flags) -> Result<Streams, String> {
    // What its boxes print must stay out of the records only if those go to standard output.
    let nowhere = Endpoint::File("/dev/null".into());
    let output = if let Endpoint::Standard = flags.output { &flags.output } else { &nowhere };
    let (sources, target) = (Sources::of_paths(&["/dev/null".into()])?, target(output)?);
    let trace = flags.trace.as_deref().map(create).transpose()?;
    Ok(Streams { sources, target, trace, errors: None })
}

fn create(path: &Path) -> Result<File, String> {
    File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn sources(flags: &Flags) -> Result<Sources, String> {
    let first = match &flags.input {
        Endpoint::Standard => None,
        Endpoint::File(path) => Some(path),
        Endpoint::Tcp(address) => {
            let client = TcpListener::bind(address).and_then(|listener| listener.accept());
            return Sources::of_stream(
                address,
                client.map(|(stream, _)| OwnedFd::from(stream).into()),
            );
        }
    };
    Sources::of_paths(&Vec::from_iter(first.into_iter().chain(&flags.more_inputs).cloned()))
}

fn target(endpoint: &Endpoint) -> Result<OutputTarget, String> {
    let (name, file) = match endpoint {
        Endpoint::Standard => {
            let file = take_standard_output()
                .map_err(|error| format!("cannot write standard output: {error}"));
            ("standard output".into(), file?)
        }
        Endpoint::File(path) => (path.display().to_string(), create(path)?),
        Endpoint::Tcp(address) => {
            let stream = TcpStream::connect(address)
                .and_then(|stream| stream.set_nodelay(true).map(|()| stream));
            let stream =
                Box::new(stream.map_err(|error| format!("cannot connect to {address}: {error}"))?);
            return Ok(OutputTarget {
                stream,
                name: address.clone(),
                is_terminal: false,
                is_regular: false,
                may_close: false,
            });
        }
    };
    let (is_terminal, is_regular) =
        (file.is_terminal(), file.metadata().is_ok_and(|it| it.is_file()));
    Ok(OutputTarget {
        is_terminal,
        is_regular,
        stream: Box::new(Blocking(file)),
        name,
        may_close: true,
    })
}

/// Keeps standard output for the records. What boxes print goes to standard error from now on.
fn take_standard_output() -> io::Result<File> {
    let records = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(records.into())
}
