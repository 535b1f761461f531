//! Renames the symbols of an object or an archive.

use std::path::Path;
use std::process::Command;

use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::toolchain;

/// Each line of `renames` has an old name and a new one.
pub fn rename(build: &Build, renames: &str, file: &Path) -> Result<()> {
    let mut command = Command::new("objcopy");
    command.arg("--redefine-syms").arg(build.scratch.write("renames", renames)?).arg(file);
    build.options.verbosity.command(&command);
    let output = command.output().map_err(Error::cannot("run", Path::new("objcopy")))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(Error::Failed(format!("`objcopy` failed:\n{}", toolchain::messages(&output)))),
    }
}
