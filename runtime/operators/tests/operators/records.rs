//! Records as plain values, and their conversion to and from the runtime's layout.

use std::sync::Arc;

use snet_abi::{LabelKind, LabelPlan, Member};
use snet_data::Field;
use snet_formats::{Value, ValueRef};
use snet_record::{Batch, Layout, Record};

/// The tags. The nth pattern of a cell asks for the nth tag.
pub const A: usize = 0;
pub const B: usize = 1;
pub const C: usize = 2;
pub const TRIGGER: usize = 3;
pub const TAGS: usize = 4;
/// The member behind the tags.
pub const FIELD: usize = TAGS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Plain {
    pub keys: [u32; 3],
    pub tags: [Option<i32>; TAGS],
    pub seq_no: u64,
}

impl Plain {
    pub fn of(record: Record) -> Plain {
        let tag = |member| match record.get(member) {
            Some(ValueRef::Tag(value)) => Some(value),
            _ => None,
        };
        let keys = std::array::from_fn(|depth| record.key(depth));
        Plain { keys, tags: std::array::from_fn(tag), seq_no: record.seq_no(0) }
    }

    /// A record without tags, in one of a few replicas inside so many splits.
    pub fn in_some_replica(random: &mut fastrand::Rng, splits: u32) -> Plain {
        let key = |depth| if depth < splits as usize { random.i32(-1..3) as u32 } else { 0 };
        Plain { keys: std::array::from_fn(key), ..Plain::default() }
    }

    /// A record without tags in the same replica.
    pub fn blank(self) -> Plain {
        Plain { keys: self.keys, ..Plain::default() }
    }

    pub fn with(mut self, tag: usize, value: i32) -> Plain {
        self.tags[tag] = Some(value);
        self
    }

    /// The patterns that the record satisfies, as bits.
    pub fn fits(self, patterns: usize) -> u64 {
        (0..patterns).map(|slot| u64::from(self.tags[slot].is_some()) << slot).sum()
    }

    /// Each part gives its pattern's tag, and the first also gives all that no pattern names.
    pub fn join(parts: &[Plain]) -> Plain {
        let mut joined = parts[0];
        parts.iter().enumerate().for_each(|(slot, part)| joined.tags[slot] = part.tags[slot]);
        joined
    }
}

/// Makes records that all refer to one field. Dropping it asserts that no reference has leaked.
pub struct Source {
    pub layout: Arc<Layout>,
    field: Field,
}

impl Source {
    pub fn new() -> Source {
        let label = |label| {
            let kind = if label == FIELD { LabelKind::Field } else { LabelKind::Tag };
            LabelPlan { name: format!("l{label}"), kind, ty: kind.usual_type(), is_internal: false }
        };
        let member = |(label, offset)| Member { label, offset, mask: Some(8) };
        let plan = snet_abi::Layout {
            stride: 64,
            members: (0..).zip([48, 52, 56, 60, 16]).map(member).collect(),
            keys: vec![32, 36, 40],
            seq_nos: vec![24],
            origin: None,
        };
        let layout = Layout::new(&plan, &Vec::from_iter((0..=FIELD).map(label)));
        Source { layout: Arc::new(layout), field: Field::scalar(0) }
    }

    pub fn batch(&self, records: &[Plain]) -> Batch {
        let mut batch = Batch::new(&self.layout);
        for plain in records {
            batch.push_with(|record| {
                for (member, tag) in plain.tags.iter().enumerate() {
                    tag.iter().for_each(|&tag| record.set(member, Value::Tag(tag)));
                }
                plain.keys.iter().enumerate().for_each(|(depth, &key)| record.set_key(depth, key));
                record.set_seq_no(0, plain.seq_no);
                record.set(FIELD, Value::Field(Some(self.field.share())));
            });
        }
        batch
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.field.is_unique(), "a reference has leaked");
    }
}
