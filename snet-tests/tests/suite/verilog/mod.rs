//! `--target verilog`.

mod bench;
mod circuits;
mod commands;
mod generate;
mod random;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use snet_tests::harness::{Job, scratch, snetc};
use snet_tests::interpreter::Boxes;
use snet_tests::{path, read};

/// The boxes of `c/verilog`, and the parameter that one of them takes.
const DECLARATIONS: &str = "tag long p, q; param <lim = 3>; box twice((<a>) -> (<a>)); \
    box sift((<a>) -> (<a>) | (<a>, <p>)); box spread((<a>, <lim>) -> (<a>, <d>));";

static BOXES: LazyLock<Boxes> = LazyLock::new(|| Boxes::load(&[path("c/verilog/boxes.c")]));

fn box_modules() -> PathBuf {
    path("c/verilog/boxes.v")
}

/// The module that `snetc` writes for a network's file.
fn compile(source: &Path, flags: &[String]) -> String {
    let output = source.with_extension("v");
    let command = snetc().args(["--target", "verilog", "-v0"]).args(flags).arg(source);
    command.arg("-o").arg(&output).run("").succeeded();
    read(&output)
}

/// Has Yosys map a design to gates and flip-flops, and returns their number.
fn synthesise(design: &str, top: &str) -> usize {
    let folder = scratch();
    std::fs::write(folder.path().join("design.v"), design).unwrap();
    std::fs::copy(box_modules(), folder.path().join("boxes.v")).unwrap();
    let script = format!(
        "read_verilog design.v boxes.v; synth -flatten -top {top}; check -assert; \
         select -assert-none t:$_DLATCH*; tee -o cells stat"
    );
    let run = Job::new("yosys").args(["-q", "-p", &script]).in_folder(folder.path()).run("");
    run.succeeded();
    let report = read(&folder.path().join("cells"));
    let count = report.lines().find_map(|line| line.trim().strip_prefix("Number of cells:"));
    count.expect("Yosys counts the cells").trim().parse().unwrap()
}
