//! A folder of files, and a shell in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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

    /// Runs a script that stops at its first failure, with `snetc` on the path.
    pub fn sh(&self, script: &str) -> Outcome {
        let bin = Path::new(env!("CARGO_BIN_EXE_snetc")).parent().unwrap().to_owned();
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&inherited)));
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", path.unwrap());
        for variable in ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"] {
            shell.envs(std::env::var_os(variable).map(|value| (variable, value)));
        }
        shell.env("XDG_CACHE_HOME", self.root.path().join("cache"));
        let output = shell.env("TMPDIR", self.root.path().join("tmp")).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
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

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected `{part}` in:\n{text}");
    }
}
