//! What `microgrid.h` offers: programs without a network, and a region of interest.

use std::process::Command;

use snet_tests::harness::{Job, Project, Target, c_compiler, scratch, snetc, succeed};
use snet_tests::{path, read};

use super::measure;

#[test]
fn a_bare_program_is_built_with_the_printed_flags_and_simulated() {
    let folder = scratch();
    let [program, input, output] = ["squares", "in", "out"].map(|name| folder.path().join(name));
    let config = snetc().args(["config", "--target", "microgrid", "--bare", "--cflags", "--libs"]);
    let cached = Job::new("env").arg(format!("XDG_CACHE_HOME={}", folder.path().display()));
    let flags = config.under(cached).run("").succeeded().stdout;
    let mut compile = Command::new("sh");
    let script =
        format!(r#"riscv64-unknown-elf-gcc -O2 -Wall -Wextra -Werror "$0" -o "$1" {flags}"#);
    succeed(compile.args(["-c", &script]).arg(path("c/microgrid/squares.c")).arg(&program));

    let sim = || snetc().arg("sim").arg(&program).args(["--cores", "4"]);
    let (run, stats) = measure(sim().args(["--set", "program.block=3"]), "1000");
    run.wrote("332833500").said("on 4 cores").said("all figures are of 1 stretch,");
    assert_eq!(stats["threads_created"], 1000);
    assert_eq!(stats["cores"][1]["thread_table"]["peak"], 3);

    std::fs::write(&input, "4").unwrap();
    sim().arg("-i").arg(&input).arg("-o").arg(&output).run("").succeeded().wrote("");
    assert_eq!(read(&output), "14\n");
    sim().run("").exited(3).said("expected a count");
    sim().args(["--max-cycles", "100"]).run("4").exited(1).said("is running");
    sim().arg("--profile").run("4").exited(2).said("`--profile` is for networks");
    sim().arg("-o").arg(&program).run("4").exited(1).said("overwrite");
    succeed(Command::new("riscv64-unknown-elf-strip").arg(&program));
    sim().run("4").exited(1).said("stripped");
    snetc().args(["config", "--bare", "--libs"]).run("").exited(2).said("--target microgrid");
}

#[test]
fn a_box_marks_a_region_of_interest() {
    let source = r#"
        #include <microgrid.h>
        #include "C4SNet.h"
        void *nap(void *hnd, int n) {
          mg_idle(1000000);
          mg_region_begin();
          mg_idle(n);
          mg_region_end();
          C4SNetOut(hnd, 1, n);
          return hnd;
        }"#;
    let project = Project::new("box nap((<n>) -> (<n>)); net top connect nap;");
    let program = project.with_source("nap.c", source).build(Target::MicroGrid, &["-v0"]);
    let (run, stats) = measure(program.on(4).arg("--profile"), "{<n=50000>}");
    assert!((50_000.0..51_000.0).contains(&super::cycles(&stats)), "{}", run.stderr);
    let whole = stats["region"]["run_cycles"].as_u64().unwrap();
    assert!(whole > 1_050_000);
    run.said(&format!("profile of `top`: {whole} cycles"));
}

#[test]
fn the_header_says_that_it_is_not_for_other_processors() {
    let header = path("../targets/microgrid/sim/guest/microgrid.h");
    let compiled = c_compiler().arg("-fsyntax-only").arg(header).output().unwrap();
    let messages = String::from_utf8_lossy(&compiled.stderr);
    assert!(
        !compiled.status.success() && messages.contains("for the MicroGrid only"),
        "{messages}"
    );
}
