//! Renames the symbols of an object or an archive.

use std::path::Path;
use std::process::Command;

use super::Binary;
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::toolchain;

/// Each line of `renames` has an old name and a new one.
pub fn rename(build: &Build, renames: &str, file: &Path) -> Result<()> {
    let objcopy = build.backend.objcopy();
    let mut command = Command::new(objcopy);
    command.arg("--redefine-syms").arg(build.scratch.write("renames", renames)?).arg(file);
    build.options.verbosity.command(&command);
    let output = command.output().map_err(Error::cannot("run", Path::new(objcopy)))?;
    match output.status.success() {
        true => Ok(()),
        false => {
            Err(Error::Failed(format!("`{objcopy}` failed:\n{}", toolchain::messages(&output))))
        }
    }
}

/// The copy is made from the bytes in memory, in which a thin archive has its members.
pub fn renamed_copy(build: &Build, renames: &str, binary: &Binary) -> Result<Binary> {
    let copy = build.scratch.folder()?.join(binary.path.file_name().unwrap_or_default());
    std::fs::write(&copy, &binary.bytes).map_err(Error::cannot("write", &copy))?;
    rename(build, renames, &copy)?;
    Binary::read(&copy, Path::new(&binary.name))
}
