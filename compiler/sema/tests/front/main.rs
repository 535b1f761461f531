//! Source text in; signatures, terms and diagnostics out.

mod classic;
mod diagnostics;
mod files;
mod fold;
mod generic;
mod inference;
mod limits;
mod lowering;
mod mutation;
#[path = "../../../../snet-tests/src/mutations.rs"]
mod mutations;
mod parameters;
mod subtyping;
mod types;
mod typos;

use std::path::Path;

use snet_sema::{Analysis, Dialect, Options, STACK_BYTES, Severity};
use tempfile::TempDir;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("a \"földer\" ").tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

fn analyse_file(path: &Path, options: &Options) -> Analysis {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, || snet_sema::analyse(path, options)).unwrap().join().unwrap()
    })
}

/// The first file is the main one.
fn analyse_files(files: &[(&str, &[u8])]) -> Analysis {
    analyse_file(&folder(files).path().join(files[0].0), &Options::default())
}

/// Analyses a source as the file `top.snet`.
fn analyse_with(options: &Options, source: &str) -> Analysis {
    analyse_file(&folder(&[("top.snet", source.as_bytes())]).path().join("top.snet"), options)
}

fn analyse(source: &str) -> Analysis {
    analyse_with(&Options::default(), source)
}

fn analyse_classic(source: &str) -> Analysis {
    analyse_with(&Options { dialect: Dialect::Classic, ..Options::default() }, source)
}

/// A line for each diagnostic. The file is named unless it is `top.snet`.
fn summary(analysis: &Analysis) -> Vec<String> {
    let line = |diagnostic: &snet_sema::Diagnostic| {
        assert!(diagnostic.help.is_some(), "no next step for {}", diagnostic.message);
        let place = diagnostic.span().map_or(String::new(), |span| {
            let at = analysis.sources.position(span);
            let file = at.path.file_name().unwrap().display();
            format!("{file}:{}:{} ", at.line, at.column).replace("top.snet:", "")
        });
        let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        format!("{place}{severity}[{}] {}", diagnostic.code.name(), diagnostic.message)
    };
    let lines: Vec<_> = analysis.diagnostics.iter().map(line).collect();
    assert_eq!(analysis.module.is_none(), lines.iter().any(|line| line.contains("error[")));
    lines
}

#[track_caller]
fn says(source: &str, expected: &[&str]) {
    assert_eq!(summary(&analyse(source)), expected);
}

#[track_caller]
fn signature(analysis: &Analysis) -> &str {
    analysis.signature.as_deref().unwrap_or_else(|| panic!("{}", analysis.render(false)))
}
