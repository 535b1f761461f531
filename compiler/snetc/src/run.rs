//! `snetc run`.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::cli::RunArgs;
use crate::report::{Error, Result};
use crate::{microgrid, pipeline};

/// Becomes the program, which therefore gets our signals and gives our status.
pub fn command(args: &RunArgs) -> Result<()> {
    if args.is_simulated()? {
        return microgrid::sim::build_and_run(args);
    }
    let program = pipeline::temporary_program(&args.build.options_to_run()?)?;
    // An open file can be run after its folder is gone, so nothing is left to clean up.
    let file = File::open(&program.path).map_err(Error::cannot("read", &program.path))?;
    let name = program.name.clone();
    drop(program);
    let mut command = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()));
    let cause = command.arg0(&name).args(&args.program_flags).exec();
    Err(Error::cannot("run", Path::new(&name))(cause))
}
