//! `snetc run` with boxes in Python, which the package `snet` carries out.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::Invocation;
use crate::cli::{RunArgs, Target};
use crate::report::{Error, Result, refuse_any};

pub fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "py")
}

/// What the interpreter runs. Without the package, it says how to get it.
const SCRIPT: &str = "\
import importlib.util, sys
if not importlib.util.find_spec('snet'):
    sys.exit(f'error: boxes in Python need the package `snet`, which {sys.executable} lacks\\n'
             'help: install it with pip, or name another interpreter in the variable SNET_PYTHON')
from snet._program import main
sys.exit(main(sys.argv[1:]))";

/// Replaces this process with the Python interpreter. Its arguments are the number of Python files,
/// the number of the build's arguments, then both of those lists, and last the program's flags.
pub fn run(args: &RunArgs, invocation: &Invocation) -> Result<()> {
    let options = args.build.options_to_run()?;
    let others = [
        (args.is_simulated()?, "--target microgrid"),
        (args.build.target == Target::Verilog, "--target verilog"),
        (options.mpi, "-distrib mpi"),
        (options.check_boxes, "--check-boxes"),
    ];
    refuse_any(others, |flag| format!("boxes in Python do not go with `{flag}`"))?;
    let is_script = |word: &&OsString| {
        is_source(word.as_ref()) && args.build.files.iter().any(|it| it == *word)
    };
    let words = invocation.words.iter().skip(2).take_while(|word| *word != "--");
    let (scripts, build): (Vec<_>, Vec<_>) = words.partition(is_script);

    let named = std::env::var_os("SNET_PYTHON").filter(|it| !it.is_empty());
    let python = named.or_else(|| invocation.python.clone()).unwrap_or_else(|| "python3".into());
    let mut command = Command::new(&python);
    command.args(["-P", "-c", SCRIPT]).args([scripts.len(), build.len()].map(|it| it.to_string()));
    let cause = command.args(scripts).args(build).args(&args.program_flags).exec();
    Err(Error::cannot("run", Path::new(&python))(cause))
}
