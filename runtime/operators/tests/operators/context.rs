//! A sink that is a `Vec`, with Rust in place of the code for a cell's patterns.

use snet_formats::Value;
use snet_operators::{Context, Sink};
use snet_record::{Draft, Owned, Record};

use crate::records::{FIELD, Plain};

/// A record with this value in a tag makes a guard fault.
pub const FAULTY: i32 = i32::MIN;

#[derive(Default)]
pub struct VecSink {
    pub patterns: usize,
    pub stages: Vec<u64>,
    /// Each record with its stages.
    pub forwarded: Vec<(Vec<u64>, Plain)>,
    pub endless: Vec<Plain>,
    /// How many records are suspended now, and how many have ever been.
    pub suspended: usize,
    pub suspensions: usize,
    /// How often a record has been matched, which measures an operator's work.
    pub matched: usize,
}

impl Sink for VecSink {
    fn forward(&mut self, record: Owned) {
        self.forwarded.push((self.stages.clone(), Plain::of(record.view())));
    }

    fn set_stages(&mut self, stages: &[u64]) {
        self.stages = stages.into();
    }

    fn fail_endless(&mut self, record: Owned) {
        self.endless.push(Plain::of(record.view()));
    }

    fn suspend(&mut self, _: Record) {
        (self.suspended, self.suspensions) = (self.suspended + 1, self.suspensions + 1);
    }

    fn resume(&mut self, _: Record) {
        self.suspended -= 1;
    }
}

impl Context for VecSink {
    fn matches<'r>(&mut self, record: Owned<'r>, free: u64) -> Option<(Owned<'r>, u64)> {
        self.matched += 1;
        let plain = Plain::of(record.view());
        (!plain.tags.contains(&Some(FAULTY))).then(|| (record, plain.fits(self.patterns) & free))
    }

    fn join(&mut self, parts: &mut dyn Iterator<Item = Owned>, joined: &mut Draft) {
        let parts = Vec::from_iter(parts);
        assert_eq!(parts.len(), self.patterns);
        let plain = Plain::join(&Vec::from_iter(parts.iter().map(|part| Plain::of(part.view()))));
        for (member, tag) in plain.tags.iter().enumerate() {
            tag.iter().for_each(|&tag| joined.set(member, Value::Tag(tag)));
        }
        joined.set(
            FIELD,
            snet_formats::ValueRef::to_owned(
                parts[0].view().get(FIELD).expect("each part has the field"),
            ),
        );
        joined.place_like(parts[0].view());
    }

    /// The rest of a stage takes the records that satisfy all patterns.
    fn passes(&mut self, record: Record) -> bool {
        Plain::of(record).fits(self.patterns).count_ones() < self.patterns as u32
    }
}
