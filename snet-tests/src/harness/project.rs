//! A network with its boxes, and the programs built from it.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Job, Target, scratch, snetc};

/// Without the rewrites, and as users build.
pub const LEVELS: [&[&str]; 2] = [&["-O0"], &[]];

pub struct Project {
    folder: TempDir,
    /// The network first.
    sources: Vec<PathBuf>,
    /// One of the sources.
    library: Option<PathBuf>,
}

impl Project {
    /// A network in a file named `net.snet`.
    pub fn new(network: &str) -> Project {
        Project::of_files([]).with_source("net.snet", network)
    }

    /// Existing files, the network first.
    pub fn of_files(sources: impl IntoIterator<Item = PathBuf>) -> Project {
        Project { folder: scratch(), sources: sources.into_iter().collect(), library: None }
    }

    pub fn with_source(self, name: &str, text: &str) -> Project {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).expect("the scratch folder is writable");
        self.with_file(path)
    }

    pub fn with_file(mut self, path: PathBuf) -> Project {
        self.sources.push(path);
        self
    }

    /// A C source that goes straight to the native linker, so that its static data caps no box.
    pub fn with_library(self, source: PathBuf) -> Project {
        Project { library: Some(source.clone()), ..self.with_file(source) }
    }

    pub fn network(&self) -> &Path {
        &self.sources[0]
    }

    pub fn boxes(&self) -> &[PathBuf] {
        &self.sources[1..]
    }

    /// The command that builds the project, still without its `-o`.
    pub fn compiler(&self, target: Target, flags: &[&str]) -> Job {
        self.command(snetc(), target, flags)
    }

    fn command(&self, snetc: Job, target: Target, flags: &[&str]) -> Job {
        let dialect = crate::dialect_flag(self.network());
        let snetc = match &self.library {
            Some(source) => {
                snetc.under(Job::new("env").arg(format!("SNET_EXTRA_LDFLAGS={source:?}")))
            }
            None => snetc,
        };
        let named = self.sources.iter().filter(|&source| Some(source) != self.library.as_ref());
        snetc.args(target.compiler_flags()).args(dialect).args(flags).args(named)
    }

    pub fn build(&self, target: Target, flags: &[&str]) -> Program {
        self.build_with(snetc(), target, flags)
    }

    /// Builds with another `snetc` than the workspace's.
    pub fn build_with(&self, snetc: Job, target: Target, flags: &[&str]) -> Program {
        let (folder, name) = (scratch(), format!("program{}", flags.concat()));
        let path = folder.path().join(name);
        let built = self.command(snetc, target, flags).arg("-o").arg(&path).run("").succeeded();
        Program { _folder: folder, path, target, diagnostics: built.stderr }
    }

    /// A program for each of [`LEVELS`].
    pub fn build_levels(&self, target: Target) -> [Program; 2] {
        LEVELS.map(|flags| self.build(target, flags))
    }
}

pub struct Program {
    _folder: TempDir,
    /// Ends in the compiler's flags, so that a failure shows them.
    path: PathBuf,
    target: Target,
    /// The compiler's warnings and notes.
    pub diagnostics: String,
}

impl Program {
    /// The command that runs the program on so many workers or cores.
    pub fn on(&self, width: usize) -> Job {
        self.target.launch(&self.path, width)
    }

    /// One command for each of the target's machines, the narrowest first.
    pub fn on_each_width(&self) -> impl Iterator<Item = Job> {
        self.target.launch_each(&self.path).into_iter()
    }
}
