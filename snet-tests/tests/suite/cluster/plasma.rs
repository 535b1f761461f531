//! The plasma example with its cells spread over ranks.

use snet_tests::cluster::RANKS;
use snet_tests::harness::Target;
use snet_tests::plasma::{Plasma, Results};

use crate::papers::plasma::CROWDED;

#[test]
fn it_agrees_with_the_sequential_program() {
    let plasma = Plasma::build_from("ranks.snet", Target::Native, &["-distrib", "mpi"]);
    let expected = Results::parse(&plasma.sequential(&CROWDED).run("").succeeded().stdout);
    super::each_transport(&plasma.network, |launcher, job| {
        let run = launcher.run(job, &CROWDED.record_for_ranks(RANKS)).succeeded();
        let found = Results::parse(&run.stdout);
        assert_eq!(found.judge(&CROWDED, &expected), Ok(()), "{run}");
        assert!(found.windows.iter().all(|&count| count > 0), "{:?}", found.windows);
        assert!(!run.stderr.contains("warning"), "{run}");
    });
    // A job with one rank too few fails, which shows that the last cells run on the last rank.
    let launcher = snet_tests::cluster::Launcher::new(2, snet_tests::cluster::Transport::Tcp);
    let run = launcher.run(&plasma.network.on(1), &CROWDED.record_for_ranks(RANKS));
    run.exited(1).said("is placed on rank 2");
}
