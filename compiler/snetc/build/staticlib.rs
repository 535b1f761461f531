//! Compiles the runtime's crates into one static library.

use std::env::var;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, run};

/// The runtime's crates. Each has a `links` key and a build script that gives its folder, wherever
/// Cargo put it.
const CRATES: [&str; 11] = [
    "snet-runtime",
    "snet-scheduler",
    "snet-operators",
    "snet-ffi",
    "snet-executor",
    "snet-record",
    "snet-abi",
    "snet-data",
    "snet-formats",
    "snet-host",
    "snet-label",
];

/// Builds in `dir`, and returns the library's path.
pub fn build(dir: &Path) -> Result<PathBuf> {
    fs::create_dir_all(dir)?;
    write_if_changed(&dir.join("Cargo.toml"), &manifest()?)?;
    write_if_changed(&dir.join("lib.rs"), "extern crate snet_data;\nextern crate snet_runtime;\n")?;
    let target = var("TARGET")?;
    let cargo = |subcommand: &str| -> Result<Command> {
        let mut cargo = Command::new(var("CARGO")?);
        cargo.args([subcommand, "--quiet", "--target", &target]).current_dir(dir);
        // A folder that is shared with the outer Cargo would deadlock on its lock.
        cargo.env("CARGO_TARGET_DIR", dir).env("CARGO_BUILD_BUILD_DIR", dir);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Crelocation-model=pic");
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        Ok(cargo)
    };

    // The network is the last resort. The outer build has already fetched the locked versions, or
    // newer ones if it ignored the lock, so try those two offline first.
    let lock = dir.join("Cargo.lock");
    if let Some(outer) = outer_lock()? {
        println!("cargo::rerun-if-changed={}", outer.display());
        fs::write(&lock, fs::read(outer)?)?;
    }
    let fetched_offline = || -> Result<bool> {
        let output = cargo("fetch")?.arg("--offline").output()?;
        Ok(output.status.success())
    };
    if !fetched_offline()? {
        fs::write(&lock, "")?;
        if !fetched_offline()? {
            run(&mut cargo("fetch")?)?;
        }
    }

    let profile = if var("PROFILE")? == "release" { "whole" } else { "incremental" };
    run(cargo("build")?.args(["--offline", "--profile", profile]))?;
    Ok(dir.join(target).join(profile).join("libsnet_archive.a"))
}

fn manifest() -> Result<String> {
    let mut crates = String::new();
    for name in CRATES {
        let dir = var(format!("DEP_{}_DIR", name.to_uppercase().replace('-', "_")))?;
        let parts = ["Cargo.toml", "src", "include"].map(|part| Path::new(&dir).join(part));
        for part in parts.iter().filter(|part| part.exists()) {
            println!("cargo::rerun-if-changed={}", part.display());
        }
        let dir = dir.replace('\\', "\\\\").replace('"', "\\\"");
        crates += &format!("{name} = {{ path = \"{dir}\" }}\n");
    }
    // Packaged crates depend on each other by version, so `[patch]` points those dependencies at
    // the same folders.
    Ok(format!(
        r#"[package]
name = "snet-archive"
edition = "2024"

[workspace]

[lib]
path = "lib.rs"
crate-type = ["staticlib"]

[dependencies]
{crates}
[patch.crates-io]
{crates}
[profile.whole]
inherits = "release"
opt-level = 3
panic = "abort"
strip = false
lto = "fat"
codegen-units = 1

# As optimised within each crate, and quick to rebuild.
[profile.incremental]
inherits = "whole"
lto = false
codegen-units = 16
incremental = true
"#
    ))
}

/// The packaged crate's lock file, or else the workspace's.
fn outer_lock() -> Result<Option<PathBuf>> {
    let home = PathBuf::from(var("CARGO_MANIFEST_DIR")?);
    Ok(home.ancestors().take(3).map(|dir| dir.join("Cargo.lock")).find(|lock| lock.exists()))
}

/// Leaves an unchanged file alone, since a new modification time would make Cargo rebuild.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if !fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        fs::write(path, text)?;
    }
    Ok(())
}
