//! `snetc sim`, and the other commands with `--target microgrid`.

use snet_tests::harness::{Job, Project, Target, c_compiler, scratch, snetc, succeed};
use snet_tests::{path, read};

use super::{build, connect, measure};

#[test]
fn run_compiles_its_own_runtime() {
    let project = connect("count");
    let run = snetc().args(["run", "--target", "microgrid", "--cores", "2"]).arg(project.network());
    let run = run.args(project.boxes()).args(["--", "--to", "json"]).run("{<count=2>}").succeeded();
    run.wrote("{\"<n>\":0}\n{\"<n>\":1}").said("on 2 cores").said("exclusive place");
}

#[test]
fn parameters_come_from_files_and_flags() {
    let (folder, program) = (scratch(), build("copy"));
    let file = folder.path().join("chip.toml");
    std::fs::write(&file, "[program]\nwalkers = 2\n[ddr]\ncl = 20\n").unwrap();
    let job = program.on(2).arg("--config").arg(&file).args(["--set", "ddr.cl=30"]);
    let (_, stats) = measure(job.clone(), "{<n=1>}");
    let values = ["cores", "program.walkers", "ddr.cl"].map(|key| stats["config"][key].as_u64());
    assert_eq!(values, [2, 2, 30].map(Some));
    assert!(job.arg("--print-config").run("").succeeded().stdout.contains("program.walkers = 2"));

    let wrong = [
        (["--set", "ddr.colour=1"], "unknown parameter `ddr.colour`"),
        (["--set", "core.families=2"], "core.families to be at least 3"),
        (["--cores", "3"], "power of two"),
        (["-c", "2:nothing"], "no box of this network"),
    ];
    for (flags, text) in wrong {
        program.on(1).args(flags).run("").exited(2).said(text);
    }
    program
        .on(1)
        .arg("-i")
        .arg(&file)
        .arg("--stats")
        .arg(&file)
        .run("")
        .exited(1)
        .said("overwrite");
    let twice = program.on(1).args(["--stats", "both", "--trace", "both"]);
    twice.in_folder(folder.path()).run("").exited(1).said("overwrite");
    snetc().arg("sim").arg(&file).run("").exited(1).said("--target microgrid");
}

#[test]
fn bench_sweeps_cores_and_parameters() {
    let (folder, project) = (scratch(), connect("nap"));
    let [input, svg] = ["in.txt", "chart.svg"].map(|name| folder.path().join(name));
    std::fs::write(&input, "{<n=10>}\n".repeat(8)).unwrap();
    let bench =
        snetc().arg("bench").args(Target::MicroGrid.compiler_flags()).arg(project.network());
    let bench = bench.args(project.boxes()).arg("-i").arg(&input).arg("--svg").arg(&svg);
    let bench = bench.args(["--cores", "1,4", "--set", "program.walkers=1,2", "--json"]);
    let report: serde_json::Value =
        serde_json::from_str(&bench.run("").succeeded().stdout).unwrap();
    let rows = report["results"].as_array().unwrap();
    let speedups: Vec<_> =
        rows.iter().map(|row| row["speedup"].as_f64().unwrap().round()).collect();
    assert_eq!(speedups, [1.0, 4.0, 2.0, 8.0]);
    assert!(read(&svg).contains(">program.walkers=2 cores=4<"));
}

#[test]
fn bench_compares_each_input_with_its_own_run_on_one_core() {
    let folder = scratch();
    let source = r#"
        #include <microgrid.h>
        #include "C4SNet.h"
        static void part(long index) { (void)index; mg_idle(1000000); }
        void *spread(void *hnd, int n) {
          mg_family f = mg_allocate(MG_PLACE(0, mg_cores()), MG_SUSPEND);
          mg_set_limit(f, n);
          mg_set_block(f, 1);
          mg_join(mg_create(f, part));
          return hnd;
        }"#;
    let project = Project::new("box spread((<n>) -> (<n>)); net top connect spread;");
    let project = project.with_source("spread.c", source);
    for (name, parts) in [("a&b", 2), ("many", 8)] {
        std::fs::write(folder.path().join(name), format!("{{<n={parts}>}}")).unwrap();
    }
    let bench =
        snetc().arg("bench").args(Target::MicroGrid.compiler_flags()).arg(project.network());
    let bench = bench.args(project.boxes()).in_folder(folder.path());
    let bench = bench.args(["-i", "a&b", "-i", "many", "--cores", "8,4", "--svg", "chart.svg"]);

    let json = bench.clone().arg("--json").run("").succeeded().stdout;
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    let rows = report["results"].as_array().unwrap().iter();
    let rows = rows.map(|row| (row["input"].as_str(), row["speedup"].as_f64().unwrap().round()));
    let expected = [("a&b", 2.0), ("a&b", 2.0), ("many", 8.0), ("many", 4.0)];
    assert_eq!(Vec::from_iter(rows), expected.map(|(input, speedup)| (Some(input), speedup)));
    let svg = read(&folder.path().join("chart.svg"));
    assert_eq!((svg.matches("<polyline").count(), svg.matches("<circle").count()), (2, 4));
    assert!(svg.contains(">a&amp;b<") && svg.contains(">many<"), "{svg}");

    let table = bench.clone().run("").succeeded().stdout;
    let cycles = &report["baselines"][1]["cycles"];
    let (_, second) = table.split_once("top on many").unwrap();
    assert!(second.contains(&format!("over cores=1, which took {cycles} cycles")), "{table}");
    bench.args(["-i", "absent"]).run("").exited(1).said("absent");
}

#[test]
fn bench_names_the_cores_of_a_file_and_each_flag_that_it_refuses() {
    let (folder, project) = (scratch(), connect("copy"));
    std::fs::write(folder.path().join("in.txt"), "{<n=1>}").unwrap();
    std::fs::write(folder.path().join("chip.toml"), "cores = 2").unwrap();
    let bench =
        snetc().arg("bench").args(Target::MicroGrid.compiler_flags()).arg(project.network());
    let bench = bench.args(project.boxes()).in_folder(folder.path()).args(["-i", "in.txt"]);

    let run = bench.clone().args(["--config", "chip.toml", "--json"]).run("").succeeded();
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let rows = report["results"].as_array().unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["setting"])), ["cores=2"]);
    assert_eq!(report["baselines"][0]["setting"], "cores=1");

    let run = bench.clone().args(["--stats", "stats.json"]).run("").exited(2).said("`--json`");
    assert!(!run.stderr.contains("`-w`"), "{run}");
    let run = bench.args(["-w", "2"]).run("").exited(2).said("`--cores` takes the place of `-w`");
    assert!(!run.stderr.contains("`--json`"), "{run}");
}

#[test]
fn boxes_that_cannot_run_there_are_refused_by_name() {
    let folder = scratch();
    let object = folder.path().join("intel.o");
    let source = folder.path().join("intel.c");
    std::fs::write(&source, "void *copy(void *hnd) { return hnd; }").unwrap();
    succeed(c_compiler().arg("-c").arg(source).arg("-o").arg(&object));
    let network = || Project::new("box copy((<n>) -> (<n>)); net top connect copy;");
    let refusals = [
        (network().with_file(object), "intel.o is x86-64 code"),
        (network().with_source("crab.rs", ""), "crab.rs is Rust code"),
        (network(), "box `copy` has no definition"),
    ];
    for (project, text) in refusals {
        project
            .compiler(Target::MicroGrid, &[])
            .in_folder(folder.path())
            .run("")
            .exited(1)
            .said(text);
    }
}

#[test]
fn a_missing_cross_compiler_is_named_with_its_packages() {
    let (folder, network) = (scratch(), path("c/microgrid/jobs.snet"));
    let compile = snetc().args(["--target", "microgrid"]).arg(network);
    let run = compile.under(Job::new("env").arg("PATH=/nowhere")).in_folder(folder.path()).run("");
    run.exited(1).said("gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf");
}
