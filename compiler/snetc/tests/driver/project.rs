//! A folder of files, and a shell in it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use snet_tests::harness::{Finished, Job};
use tempfile::TempDir;

pub const DOUBLE_NET: &str = "net double { box twice((<n>) -> (<m>)); } connect twice;\n";
pub const TWICE_C: &str = r#"#include "C4SNet.h"
void *twice(void *hnd, int n) { C4SNetOut(hnd, 1, 2 * n); return hnd; }
"#;

pub struct Project {
    root: TempDir,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { root: TempDir::new().unwrap() };
        for dir in ["work", "tmp"] {
            fs::create_dir(project.root.path().join(dir)).unwrap();
        }
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// `double.snet` and `boxes.c`, which turn `{<n=21>}` into `{<m=42>}`.
    pub fn double() -> Project {
        Project::new(&[("double.snet", DOUBLE_NET), ("boxes.c", TWICE_C)])
    }

    /// A copy of a folder of the repository.
    pub fn copy_of(folder: &str) -> Project {
        let project = Project::new(&[]);
        project.quietly(&format!("cp -r '{}/.' .", repository().join(folder).display()));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A script that stops at its first failure, with `snetc` on the path.
    pub fn job(&self, script: &str) -> Job {
        let bin = Path::new(env!("CARGO_BIN_EXE_snetc")).parent().unwrap();
        let root = self.root.path().display();
        let own = [
            format!("PATH={}:{}", bin.display(), env::var("PATH").unwrap()),
            format!("XDG_CACHE_HOME={root}/cache"),
            format!("TMPDIR={root}/tmp"),
        ];
        let kept = ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}={}", env::var(name).ok()?)));
        let shell = Job::new("env").arg("-i").args(own).args(kept).args(["sh", "-ec", script]);
        shell.in_folder(&self.path(""))
    }

    pub fn sh(&self, script: &str) -> Outcome {
        let Finished { status, stdout, stderr, .. } = self.job(script).run("");
        Outcome { status: status.code(), stdout, stderr }
    }

    /// Asserts success.
    #[track_caller]
    pub fn ok(&self, script: &str) -> Outcome {
        let outcome = self.sh(script);
        assert_eq!(outcome.status, Some(0), "{script}\n{}{}", outcome.stdout, outcome.stderr);
        outcome
    }

    /// Asserts success with nothing on standard error, and gives standard output.
    #[track_caller]
    pub fn quietly(&self, script: &str) -> String {
        let outcome = self.ok(script);
        assert_eq!(outcome.stderr, "", "{script}");
        outcome.stdout
    }

    /// Asserts this status and that standard error has all these parts, and gives the latter.
    #[track_caller]
    pub fn fails(&self, script: &str, status: i32, parts: &[&str]) -> String {
        let outcome = self.sh(script);
        assert_eq!(outcome.status, Some(status), "{script}\n{}", outcome.stderr);
        assert_has(&outcome.stderr, parts);
        outcome.stderr
    }

    /// Asserts that a command turns `{<n=21>}` into `{<m=42>}`.
    #[track_caller]
    pub fn doubles(&self, command: &str) {
        assert_eq!(self.ok(&format!("echo '{{<n=21>}}' | {command}")).stdout, "{<m=42>}\n");
    }

    /// Asserts all that is in the project's folder, and that no temporary file is left.
    #[track_caller]
    pub fn holds(&self, files: &str) {
        let found = self.quietly("find . -mindepth 1 | cut -c3- | sort; ls -A \"$TMPDIR\"");
        assert_eq!(found.trim_end().replace('\n', " "), files);
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The text of a page of the manual, by its path within `docs`.
pub fn manual_page(name: &str) -> String {
    snet_tests::read(&repository().join("docs").join(name))
}

/// Polls until there is a result.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..12_000 {
        match attempt() {
            Some(result) => return result,
            None => std::thread::sleep(std::time::Duration::from_millis(10)),
        }
    }
    panic!("it has not happened in two minutes")
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected `{part}` in:\n{text}");
    }
}
