//! Reads the variables that name a C compiler or hold its flags, as a Makefile would.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// The variable and its default.
pub const C_COMPILER: (&str, &str) = ("CC", "cc");

/// A program and its first arguments. The absolute path of a file is one word even if it has
/// spaces.
pub fn command(variable: &str, default: &str) -> io::Result<Vec<OsString>> {
    let words = match std::env::var_os(variable) {
        Some(path) if Path::new(&path).is_absolute() && Path::new(&path).is_file() => vec![path],
        _ => shell_words(variable)?,
    };
    Ok(if words.is_empty() { vec![default.into()] } else { words })
}

/// The host's C compiler, with the arguments that `$CC` gives it.
pub fn c_compiler() -> io::Result<Command> {
    let (variable, default) = C_COMPILER;
    let words = command(variable, default)?;
    let mut compiler = Command::new(&words[0]);
    compiler.args(&words[1..]);
    Ok(compiler)
}

/// The words of a variable that holds part of a command. Makefiles expect a shell to read such
/// text, with its quotes, wildcards and backquotes.
pub fn shell_words(variable: &str) -> io::Result<Vec<OsString>> {
    if std::env::var_os(variable).is_none_or(|text| text.is_empty()) {
        return Ok(Vec::new());
    }
    let script =
        format!(r#"eval "set -- ${variable}" && for word; do printf '%s\0' "$word"; done"#);
    let output = Command::new("/bin/sh").args(["-c", &script]).stdin(Stdio::null()).output();
    let output =
        output.map_err(|cause| io::Error::other(format!("cannot run /bin/sh: {cause}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!("cannot read ${variable}: {}", complaint.trim_end())));
    }
    let words = output.stdout.split(|&byte| byte == 0).filter(|word| !word.is_empty());
    Ok(words.map(|word| OsString::from_vec(word.to_vec())).collect())
}
