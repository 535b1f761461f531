//! Every case of `conformance/`, with random placements.

use snet_tests::cluster::{self, Launcher, RANKS, scatter};
use snet_tests::conformance::Case;
use snet_tests::harness::{Project, Target};

macro_rules! case {
    ($test:ident, $folder:literal) => {
        #[test]
        fn $test() {
            check($folder);
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/conformance.rs"));

fn check(name: &str) {
    let case = Case::load(name);
    let plain = case.project();
    if case.reject {
        let compiler = plain.compiler(Target::Native, &["-distrib", "mpi", "--emit", "flow"]);
        let refusal = compiler.run("").exited(1);
        return assert!(refusal.stderr.contains(&format!("net.snet:{}:", case.line.unwrap())));
    }
    for seed in (name.bytes().map(u64::from).sum()..).take(super::rounds() as usize) {
        let source = scatter(plain.network(), seed);
        let project = plain.boxes().iter().cloned().fold(Project::new(&source), Project::with_file);
        for (flags, runs) in super::trials(seed) {
            let program = cluster::build(&project, flags);
            for (transport, workers) in runs {
                let job = program.on(workers).args(["--to", "text"]);
                let run = Launcher::new(RANKS, transport).run(&job, &case.input()).succeeded();
                case.check(&run.stdout, format!("{source}{run}"));
            }
        }
    }
}
