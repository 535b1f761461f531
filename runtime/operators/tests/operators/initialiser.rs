//! The triggers of initialiser boxes.

use std::collections::BTreeSet;

use snet_abi::Kind;

use crate::records::{A, C, Plain, TRIGGER};
use crate::rig::{Rig, by_stream};

#[test]
fn the_triggers_precede_the_first_record_of_each_stage_and_replica() {
    for splits in 0..4 {
        let mut rig = Rig::new(Kind::Once { triggers: vec![C as u32, TRIGGER as u32] }, splits);
        let (mut random, mut started) = (fastrand::Rng::with_seed(1), BTreeSet::new());
        for round in 0..100 {
            let (stages, mut expected) = (vec![random.u64(..3)], Vec::new());
            let batch = [1, 2, 3].map(|n| Plain {
                seq_no: 3 * round + n,
                ..Plain::in_some_replica(&mut random, splits).with(A, 1)
            });
            for record in batch {
                if started.insert((stages[0], record.keys)) {
                    let blank = Plain { seq_no: record.seq_no, ..record.blank() };
                    expected.extend([C, TRIGGER].map(|tag| (stages.clone(), blank.with(tag, 0))));
                }
                expected.push((stages.clone(), record));
            }
            assert_eq!(by_stream(rig.process(&stages, &batch)), by_stream(expected));
            if round == 5 || round == 30 {
                rig.double();
            }
        }
    }
}
