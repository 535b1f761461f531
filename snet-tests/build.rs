//! Builds the measuring tool, and lists the folders of cases so that each is a test with a name.

// As a build dependency, the whole crate would be compiled a second time.
#[path = "../compiler/syntax/src/environment.rs"]
mod environment;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    list_cases("conformance", &out.join("conformance.rs"))?;
    list_cases("found", &out.join("found.rs"))?;
    list_cases("../benches/workloads", &out.join("workloads.rs"))?;

    println!("cargo::rerun-if-changed=c/measure.c");
    let mut cc = environment::c_compiler()?;
    cc.args(["-O2", "-Wall", "-Wextra", "c/measure.c", "-o"]).arg(out.join("measure"));
    assert!(cc.status()?.success(), "c/measure.c does not compile");
    Ok(())
}

fn list_cases(folder: &str, list: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={folder}");
    let mut cases = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            let name = entry.file_name().display().to_string();
            cases.push(format!("case!({}, {name:?});\n", name.replace('-', "_")));
        }
    }
    cases.sort();
    fs::write(list, cases.concat())
}
