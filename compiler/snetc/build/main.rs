//! Builds the runtime as a static library for `snetc` to carry.
//!
//! Cargo cannot yet depend on a static library, so this script runs a Cargo of its own. That also
//! lets the runtime be optimised whatever the profile of the compiler is.

mod imports;
mod seal;
mod staticlib;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let engine = PathBuf::from(std::env::var("DEP_SNET_RUNTIME_DIR")?);
    std::fs::copy(engine.join("include/snet.h"), out.join("snet.h"))?;
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    if std::env::var_os("CLIPPY_ARGS").is_some() {
        // An empty archive is enough for clippy, which links nothing. It has an `OUT_DIR` of its
        // own, so no build sees this one.
        return Ok(std::fs::write(out.join("libsnet.a"), "")?);
    }
    let library = staticlib::build(&out.join("runtime"))?;
    seal::seal(&library, &out)
}

/// A command that runs in `folder`, with arguments that are separated by spaces.
fn tool(folder: &Path, name: &str, args: &str) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder).args(args.split(' '));
    command
}

/// Runs a tool, and lets its messages through.
fn run(command: &mut Command) -> Result<()> {
    let tool = command.get_program().display().to_string();
    let status = command.stdout(Stdio::null()).status();
    match status.map_err(|error| format!("cannot run `{tool}`: {error}"))?.success() {
        true => Ok(()),
        false => Err(format!("`{tool}` failed to build the S-Net runtime").into()),
    }
}
