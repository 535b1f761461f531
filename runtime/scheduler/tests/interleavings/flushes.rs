//! A running call against the dispatcher that acknowledges its flushes.

use std::sync::Arc;

use crate::explore::{outcomes, spawn_on};
use crate::unacked::UnackedFlushes;

const LIMIT: u32 = UnackedFlushes::LIMIT;

#[test]
fn a_call_is_resumed_exactly_if_it_blocks() {
    let results = outcomes(|| {
        let unacked = Arc::new(UnackedFlushes::default());
        unacked.add();
        let dispatcher = spawn_on(&unacked, |unacked| unacked.acknowledge(1));
        (1..LIMIT).for_each(|_| unacked.add());
        (unacked.try_block(), dispatcher.join().unwrap(), unacked.count())
    });
    assert_eq!(results, [(false, false, LIMIT - 1), (true, true, LIMIT - 1)]);
}

#[test]
fn two_acknowledgements_resume_a_call_once() {
    let results = outcomes(|| {
        let unacked = Arc::new(UnackedFlushes::default());
        (0..=LIMIT).for_each(|_| unacked.add());
        let dispatcher = spawn_on(&unacked, |it| [1, LIMIT].map(|count| it.acknowledge(count)));
        (unacked.try_block(), dispatcher.join().unwrap(), unacked.count())
    });
    let expected = [(false, [false, false], 0), (true, [false, true], 0), (true, [true, false], 0)];
    assert_eq!(results, expected);
}
