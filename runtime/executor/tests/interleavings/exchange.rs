//! The exchange of a value under its readers.

use std::sync::Arc;

use crate::explore::{Plain, outcomes, spawn_on};
use crate::hazard::{Exchangeable, Hazard};

/// Dropping it is a write, so loom reports a race unless every read happens before the drop.
struct Value(Arc<Plain>);

impl Drop for Value {
    fn drop(&mut self) {
        self.0.append(0);
    }
}

#[test]
fn a_value_is_dropped_only_after_its_readers_and_no_reader_sees_it_after_its_successor() {
    let reads = outcomes(|| {
        let value = |digit| Value(Arc::new(Plain::of(digit)));
        let shared = Arc::new((Exchangeable::new(value(1)), Hazard::default()));
        let reader = spawn_on(&shared, |(current, hazard)| {
            [(); 2].map(|()| {
                // SAFETY: the hazard protects the value.
                let digit = unsafe { &*current.protect(hazard) }.0.get();
                hazard.clear();
                digit
            })
        });
        // SAFETY: there is no other hazard.
        unsafe { shared.0.exchange(value(2)).reclaim([&shared.1]) };
        reader.join().unwrap()
    });
    assert_eq!(reads, [[1, 1], [1, 2], [2, 2]]);
}
