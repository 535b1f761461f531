//! The ranks of a job agree on when a stream has ended, and on which fold releases next.

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::Finished;

use super::{connect, keyed, mixed, spans, spelt};
use crate::support::lines;

fn on_ranks(topology: &str, input: &str, check: impl Fn(Finished) -> Finished) {
    let program = cluster::build(&connect(topology), &[]);
    for (transport, workers) in Transport::ALL.into_iter().zip([1, 3]) {
        check(
            Launcher::new(RANKS, transport).run(&program.on(workers).args(["--to", "text"]), input),
        );
    }
}

#[test]
fn states_from_all_ranks_come_in_the_order_of_their_keys() {
    let mut states = Vec::from_iter((0..50).map(|k| (spelt(k), mixed((k..5000).step_by(50)))));
    states.sort();
    let expected = lines(states, |(word, s)| format!("{{<s={s}>, word=\"{word}\"}}"));
    let topology = format!("span .. {} .. spell .. (mix fold {{<s = 0>}}) !@ word", keyed(50));
    on_ranks(&topology, &spans(5000), |run| run.succeeded().wrote(&expected));
}

#[test]
fn a_later_fold_waits_for_the_states_of_other_ranks() {
    let first = format!("span @ 2 .. {} .. (add fold {{<s = 0>}}) !@ <k>", keyed(3));
    let topology = format!("{first} .. [{{<s>}} -> {{<i = s>}}] @ 2 .. (mix fold {{<s = 0>}}) @ 1");
    let s = mixed((0..3).map(|k| (k..5000).step_by(3).sum()));
    on_ranks(&topology, &spans(5000), |run| run.succeeded().wrote(&format!("{{<s={s}>}}")));
    on_ranks(&topology, "", |run| run.succeeded().wrote("{<s=0>}"));
}

#[test]
fn after_a_fault_on_one_rank_no_rank_releases_a_state() {
    let topology = format!("span .. {} .. (picky fold {{<s = 0>}}) !@ <k>", keyed(2));
    on_ranks(&topology, &spans(4), |run| run.exited(1).wrote("").said("3 is no good"));
}
