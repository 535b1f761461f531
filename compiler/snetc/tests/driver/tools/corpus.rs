//! The conformance programs, the workloads and the manual's examples.

use std::path::{Path, PathBuf};

use snet_sema::{Analysis, Dialect, Options};

use crate::project::{Project, repository};

pub struct Source {
    pub path: PathBuf,
    /// The first dialect in which it compiles, if any.
    pub dialect: Option<Dialect>,
}

impl Source {
    pub fn analyse(&self) -> Analysis {
        analyse(&self.path, self.dialect.unwrap_or_default())
    }

    pub fn flags(&self) -> &'static str {
        if self.dialect == Some(Dialect::Classic) { "--dialect classic" } else { "" }
    }
}

fn analyse(path: &Path, dialect: Dialect) -> Analysis {
    snet_sema::analyse(path, &Options { dialect, ..Options::default() })
}

/// Copies the corpus, so that a test may change it, and lists its networks.
pub fn corpus() -> (Project, Vec<Source>) {
    let project = Project::new(&[]);
    let folders = ["snet-tests/conformance", "benches/workloads", "docs"];
    let folders = folders.map(|folder| format!("'{}'", repository().join(folder).display()));
    let list =
        project.quietly(&format!("cp -r {} .; find . -name '*.snet' | sort", folders.join(" ")));
    let source = |name: &str| {
        let path = project.path(name.trim_start_matches("./"));
        let compiles = |&dialect: &Dialect| analyse(&path, dialect).module.is_some();
        Source { dialect: [Dialect::Standard, Dialect::Classic].into_iter().find(compiles), path }
    };
    let sources: Vec<_> = list.lines().map(source).collect();
    assert!(sources.iter().filter(|source| source.dialect.is_some()).count() > 60);
    (project, sources)
}
