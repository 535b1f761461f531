//! The faults of all ranks go to one file, which rank 0 writes.

use snet_tests::cluster::{self, Launcher, RANKS, Transport};

use super::{connect, faults_in, is_bad, lost};
use crate::support::lines;

#[test]
fn one_file_and_one_count_for_the_job() {
    let program = cluster::build(&connect("picky !!@ <to>"), &[]);
    // The job has no rank 3.
    let record = |n: i32| format!("{{<n={n}>, <to={}>}}", n % 4);
    let (bad, good): (Vec<_>, Vec<_>) = (0..2000).partition(|n| is_bad(n) || n % 4 == 3);
    for transport in Transport::ALL {
        let launcher = Launcher::new(RANKS, transport);
        let run =
            launcher.run(&program.on(2).args(["--errors", "errors"]), &lines(0..2000, record));
        let summary = format!("error: {} faults, listed in errors", bad.len());
        run.exited(1).wrote(&lines(good.clone(), record)).said("error: ").said(&summary);
        assert_eq!(lost(&faults_in(&launcher.folder().join("errors"))), bad);
    }
}
