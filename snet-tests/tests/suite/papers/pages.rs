//! Runs the `console` blocks of the manual, and expects the output that they show.
//! `docs/internals/testing.md` has the rules for writing one.

use std::os::unix::fs::symlink;
use std::path::Path;

use snet_tests::harness::{Job, Target, scratch, snetc_path};
use snet_tests::{example, path, read};

use super::manual::{Page, pages};

/// Lets `mpirun` start several ranks on this machine alone, whatever the user and the cores.
const MPI_SETTINGS: [&str; 7] = [
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "OMPI_MCA_rmaps_base_oversubscribe=1",
    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_btl=self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism=none",
    "OMPI_MCA_oob_tcp_if_include=lo",
];

struct Step {
    command: String,
    shown: String,
    /// The output has measurements.
    varies: bool,
}

fn steps(page: &Page) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (info, text) in page.blocks().iter().filter(|block| block.0.starts_with("console")) {
        assert!(text.starts_with("$ "), "a block of {} starts without a command", page.name);
        for line in text.lines() {
            match line.strip_prefix("$ ") {
                Some(command) => steps.push(Step {
                    command: command.to_owned(),
                    shown: String::new(),
                    varies: info == "console varies",
                }),
                None => steps.last_mut().unwrap().shown.extend([line, "\n"]),
            }
        }
    }
    steps
}

/// The words without their digits, sorted, since rows may be in the order of their measurements.
fn wording(text: &str) -> Vec<String> {
    let words = text.split([' ', ',', '\n']).filter(|word| !word.is_empty());
    let mut words = Vec::from_iter(words.map(|word| word.replace(char::is_numeric, "")));
    words.sort_unstable();
    words
}

fn run(step: &Step, folder: &Path, home: &Path, target: Target) {
    let flags: String = target.compiler_flags().iter().map(|flag| format!(" '{flag}'")).collect();
    let command = step.command.replace("cargo run --release --", "snetc");
    let command = command.replace("snetc run", &format!("snetc run{flags}"));
    let search = format!("PATH={}:{}", home.join("bin").display(), std::env::var("PATH").unwrap());
    let shell = Job::new("env")
        .args(["-u", "CARGO_TARGET_DIR", "-u", "RUST_BACKTRACE", "LC_ALL=C", &search])
        .args(MPI_SETTINGS)
        .arg(format!("OMPI_MCA_orte_tmpdir_base={}", home.display()))
        .args(["bash", "-c", &command]);
    let run = shell.in_folder(folder).run("");
    let fails = step.shown.contains("error: ");
    let run = run.exited(fails.into());
    let output = if fails { run.stdout.clone() + &run.stderr } else { run.stdout.clone() };
    if step.varies {
        assert_eq!(wording(&output), wording(&step.shown), "{run}");
    } else {
        assert_eq!(output, step.shown, "{run}");
    }
    assert!(!run.stderr.contains("warning"), "{run}");
}

/// Works in a copy of `docs`, beside links to what the examples use of the repository.
fn follow(name: &str, target: Target) {
    let home = scratch();
    let home = home.path();
    Job::new("cp").arg("-r").arg(path("../docs")).arg(home).run("").succeeded();
    for entry in ["Cargo.toml", "runtime", "snet-tests"] {
        symlink(path("..").join(entry), home.join(entry)).unwrap();
    }
    std::fs::create_dir(home.join("bin")).unwrap();
    symlink(snetc_path().canonicalize().unwrap(), home.join("bin/snetc")).unwrap();

    let steps = steps(&Page::read(name));
    assert!(!steps.is_empty(), "{name} runs nothing");
    let mut folder = home.join(name.strip_suffix("README.md").unwrap_or(""));
    for step in steps {
        match step.command.strip_prefix("cd ") {
            Some(next) => folder = folder.join(next).canonicalize().expect(&step.command),
            None => run(&step, &folder, home, target),
        }
    }
}

/// Makes the tests of each page, and the list `TESTED` of the pages.
macro_rules! tested {
    (both targets: $($example:ident),+; native: $($test:ident = $page:literal),+ $(,)?) => {
        const TESTED: &[&str] =
            &[$(concat!("docs/examples/", stringify!($example), "/README.md"),)+ $($page),+];
        $(
            fn $example(target: Target) {
                follow(concat!("docs/examples/", stringify!($example), "/README.md"), target);
            }
            on_both_targets!($example);
        )+
        $(
            #[test]
            fn $test() {
                follow($page, Target::Native);
            }
        )+
    };
}

tested! {
    both targets:
        cholesky, edges, events, factorial, filter, kmeans, montecarlo, orders, plasma, replicas,
        shapes, weblog;
    native:
        readme = "README.md",
        gzip = "docs/examples/gzip/README.md",
        top_down = "docs/examples/top-down/README.md",
        debugging = "docs/guide/debugging.md",
        migrating = "docs/guide/migrating.md",
        tutorial = "docs/guide/tutorial.md",
        dialects = "docs/internals/dialects.md",
        optimiser = "docs/internals/optimiser.md",
        boxes = "docs/reference/boxes.md",
        clusters = "docs/reference/clusters.md",
        command_line = "docs/reference/command-line.md",
        embedding = "docs/reference/embedding.md",
        files = "docs/reference/files.md",
        microgrid = "docs/reference/microgrid.md",
        replacing = "docs/reference/replacing.md",
        running = "docs/reference/running.md",
        tools = "docs/reference/tools.md",
        verilog = "docs/reference/verilog.md",
}

/// `runtime/python/tests/test_building.py` runs these, since they need the Python package.
const TESTED_WITH_PYTHON: [&str; 2] = ["docs/examples/images/README.md", "docs/guide/python.md"];

#[test]
fn every_page_with_a_transcript_has_a_test() {
    for page in pages() {
        let name = page.name.as_str();
        for (info, text) in page.blocks() {
            let is_run = match info.as_str() {
                "console" | "console varies" => {
                    TESTED.contains(&name) || name == TESTED_WITH_PYTHON[0]
                }
                "pycon" => name == TESTED_WITH_PYTHON[1],
                _ => !text.lines().any(|line| line.starts_with("$ ")),
            };
            assert!(is_run, "no test runs this block of {name}:\n{text}");
        }
    }
}

#[test]
fn commands_outside_a_transcript_are_those_that_a_test_cannot_run() {
    let installing = ["cargo install ", "pip install ", "sudo apt-get "];
    let developing = [
        ".ci/run",
        "snet-tests/",
        "snet-fuzz/run",
        "cargo test ",
        "cargo bench ",
        "python3 benches/plot.py ",
    ];
    let others = ["cargo run --release -p snet-tests ", "#", "mpirun --bind-to none "];
    let starts = [&installing[..], &developing, &others].concat();
    for page in pages() {
        let is_shell = |info: &str| ["sh", "bash", "shell"].contains(&info);
        for (_, text) in page.blocks().iter().filter(|block| is_shell(&block.0)) {
            for line in text.lines() {
                let needs_sac2c = line.contains(".sac ");
                let excused = needs_sac2c || starts.iter().any(|start| line.starts_with(start));
                assert!(excused, "{}: put this in a `console` block: {line}", page.name);
            }
        }
    }
}

#[test]
fn the_readme_shows_the_network_that_it_runs() {
    let network = read(&example("orders").join("orders.snet"));
    assert!(Page::read("README.md").text.contains(network.split_once("*/\n").unwrap().1));
}
