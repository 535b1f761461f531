//! `snet_flush`.

use super::{connect, keyed};
use crate::hosts::with_host_of;

/// Each script is the steps of `c/folds/host.c`, and the lines that it prints with commas between them.
fn follow(topology: &str, scripts: &[(&str, &str)]) {
    with_host_of("c/folds/host.c", &connect(topology), |host| {
        for (steps, printed) in scripts {
            let job = |workers| host.clone().arg(workers).args(steps.split(' '));
            for job in [job("1"), job("4"), job("2").under_valgrind()] {
                job.run("").succeeded().wrote(&printed.replace(", ", "\n"));
            }
        }
    });
}

#[test]
fn a_flush_releases_every_fold_and_leaves_the_input_open() {
    let first = format!("{} .. (add fold {{<s = 0>}}) ! <k>", keyed(2));
    let again = (
        "1 2 3 flush flush 5 flush 6 close flush",
        "flush 0, 2, 4, flush 0, flush 0, 5, close, 6, flush -1",
    );
    follow(&first, &[again, ("1 2", "")]);
    let both = format!("{first} .. [{{<s>}} -> {{<i = s>}}] .. mix fold {{<s = 0>}}");
    follow(&both, &[("1 2 3 flush 7 close", "flush 0, 66, close, 7")]);
}

#[test]
fn only_the_first_state_exists_without_a_record() {
    follow(
        "add fold {<s = 9>}",
        &[("flush flush 1 flush close", "flush 0, 9, flush 0, flush 0, 10, close")],
    );
}

#[test]
fn a_fault_of_an_initialiser_keeps_a_window_from_being_released() {
    let lost = "(two | []) .. ([{<s>} -> {<i = 100 / (s - 100)>}] | [])";
    follow(&format!("{lost} .. add fold {{<s = 0>}} until {{<s>}}"), &[("close", "close")]);
}

#[test]
fn a_flush_after_a_fault_releases_nothing() {
    follow("picky fold {<s = 0>}", &[("1 flush 2 3 flush close", "flush 0, 1, flush -1, close")]);
}
