//! Release builds of `examples/simulate.rs`, from this tree or from a git revision.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Fallible;

const CRATE: &str = "targets/microgrid/sim";

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

/// Runs a tool, and returns its standard output.
pub fn succeed(command: &mut Command) -> Fallible<String> {
    let output = command.stderr(Stdio::inherit()).output();
    match output.map_err(|error| format!("cannot run {command:?}: {error}"))? {
        output if output.status.success() => Ok(String::from_utf8(output.stdout)?),
        _ => Err(format!("{command:?} failed").into()),
    }
}

fn build(tree: &Path, target: &Path) -> Fallible<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--release", "-p", "microgrid-sim", "--example", "simulate"]);
    succeed(cargo.arg("--target-dir").arg(target).current_dir(tree))?;
    Ok(target.join("release/examples/simulate"))
}

pub fn current() -> Fallible<PathBuf> {
    build(&workspace(), &Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."))
}

/// Builds a revision's simulator, and puts its guest library into `guest` in place of this tree's,
/// which may use instructions that the revision lacks. The revision's tree and build are kept in
/// Cargo's target folder for the next time.
pub fn of_revision(revision: &str, guest: &Path) -> Fallible<PathBuf> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(workspace()).args(arguments);
        git
    };
    let commit = succeed(&mut git(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")]))?;
    let tree = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("simulator-{}", commit.trim()));
    let example = tree.join(CRATE).join("examples/simulate.rs");
    let source = include_str!("../../examples/simulate.rs");
    if fs::read_to_string(&example).ok().as_deref() != Some(source) {
        let archive = tree.join("tree.tar");
        fs::create_dir_all(tree.join(CRATE).join("examples"))?;
        succeed(git(&["archive", commit.trim(), "-o"]).arg(&archive))?;
        succeed(Command::new("tar").arg("-xf").arg(&archive).current_dir(&tree))?;
        fs::remove_file(archive)?;
        fs::write(example, source)?;
    }
    for file in fs::read_dir(tree.join(CRATE).join("guest"))? {
        let file = file?;
        fs::copy(file.path(), guest.join(file.file_name()))?;
    }
    build(&tree, &tree.join("target"))
}
