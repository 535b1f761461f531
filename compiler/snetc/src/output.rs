//! Writes results whole or not at all, and never over a source.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use snet_host::files::Blocking;

use crate::inputs::Kind;
use crate::report::{Error, Result};
use crate::scratch::Scratch;

/// Permissions, before the umask.
pub const DATA: u32 = 0o666;
pub const PROGRAM: u32 = 0o777;

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = Blocking(io::stdout().lock());
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Error::Reported),
        result => result.map_err(Error::cannot("write to", Path::new("standard output"))),
    }
}

/// Writes text to the file if there is one, and otherwise to standard output.
pub fn text(path: Option<&Path>, text: String) -> Result<()> {
    match path {
        Some(path) => write(path, text.as_bytes(), DATA),
        None => print(text),
    }
}

pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    replace(path, bytes, mode).map_err(Error::cannot("write", path))
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    // A device or a pipe must stay what it is, and so must a symbolic link.
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let scratch = Scratch::inside(path.parent().unwrap_or(&path))?;
    let new = scratch.path().join("output");
    create(&new, bytes, mode)?;
    fs::rename(new, path)
}

pub fn create(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(bytes)
}

/// Refuses an output that is one of `inputs` under any name.
pub fn protect<P: AsRef<Path>>(output: &Path, inputs: impl IntoIterator<Item = P>) -> Result<()> {
    let identity = |path: &Path| snet_host::files::identity(fs::metadata(path));
    let Some(old) = identity(output) else { return Ok(()) };
    // `inputs` lacks the files that C sources include, so any existing file that is named like a
    // source is protected.
    let real = fs::canonicalize(output).map_err(Error::cannot("write", output))?;
    let named_like_source = matches!(Kind::of(&real), Some(Kind::Net | Kind::Source(_)));
    if named_like_source || inputs.into_iter().any(|input| identity(input.as_ref()) == Some(old)) {
        return Err(would_overwrite(output));
    }
    Ok(())
}

/// Refuses to replace a C header or a Verilog file, unless it starts with `mark`, which shows that
/// we wrote it.
pub fn protect_header(output: &Path, mark: Option<&str>) -> Result<()> {
    let is_header = output.extension().is_some_and(|e| e == "h" || e == "hpp" || e == "hh")
        || crate::verilog::is_module(output);
    let ours = |old: &[u8]| old.is_empty() || mark.is_some_and(|m| old.starts_with(m.as_bytes()));
    if is_header && output.is_file() && !fs::read(output).is_ok_and(|old| ours(&old)) {
        return Err(would_overwrite(output));
    }
    Ok(())
}

fn would_overwrite(output: &Path) -> Error {
    let output = output.display();
    Error::Failed(format!(
        "the output would overwrite {output}, which is a source\nhelp: choose another name"
    ))
}
