//! Numbered records, which all refer to two fields that the test keeps.

use std::sync::Arc;

use snet_abi::{LabelKind, LabelPlan, Member};
use snet_data::Field;
use snet_formats::{Mode, Value, ValueRef};
use snet_record::{Batch, Labels, Layout, Record};

/// The members of the layout. The tag is always present, and the field is optional.
pub const NUMBER: usize = 0;
pub const FIELD: usize = 1;

pub fn plan(words: u32) -> snet_abi::Layout {
    let members = vec![
        Member { label: 0, offset: 8 * words - 4, mask: None },
        Member { label: 1, offset: 16, mask: Some(8) },
    ];
    snet_abi::Layout { stride: 8 * words, members, keys: vec![24], seq_nos: vec![], origin: None }
}

pub fn layout(plan: &snet_abi::Layout) -> Arc<Layout> {
    let labels = [("n", LabelKind::Tag), ("f", LabelKind::Field)];
    Arc::new(Layout::new(
        plan,
        &labels.map(|(name, kind)| LabelPlan {
            name: name.into(),
            kind,
            ty: kind.usual_type(),
            is_internal: false,
        }),
    ))
}

pub struct Sample {
    pub layout: Arc<Layout>,
    /// The value of the field `f`, and of the unnamed field `u`.
    named: Field,
    unnamed: Field,
}

impl Sample {
    pub fn new() -> Sample {
        Sample::of_width(4)
    }

    pub fn of_width(words: u32) -> Sample {
        Sample { layout: layout(&plan(words)), named: Field::scalar(1), unnamed: Field::scalar(2) }
    }

    pub fn batch(&self, numbers: impl IntoIterator<Item = i32>) -> Batch {
        let mut batch = Batch::new(&self.layout);
        for number in numbers {
            let unnamed = ("u".into(), Value::Field(Some(self.unnamed.share())));
            batch.push_with(|record| {
                record.set(NUMBER, Value::Tag(number));
                record.set(FIELD, Value::Field(Some(self.named.share())));
                record.set_unnamed(&mut Labels::from_iter([unnamed.clone()]), Mode::Textual);
            });
        }
        batch
    }

    /// Whether some record still refers to the named field, and to the unnamed one.
    pub fn is_referenced(&mut self) -> [bool; 2] {
        [!self.named.is_unique(), !self.unnamed.is_unique()]
    }

    /// Asserts that the references to both fields last exactly as long as this value.
    #[track_caller]
    pub fn assert_last_owner<T>(&mut self, owner: T) {
        assert_eq!(self.is_referenced(), [true; 2], "a reference was released too soon");
        drop(owner);
        assert_eq!(self.is_referenced(), [false; 2], "a reference has leaked");
    }
}

pub fn number(record: Record) -> i32 {
    match record.get(NUMBER) {
        Some(ValueRef::Tag(number)) => number,
        other => panic!("{other:?} is no tag"),
    }
}

pub fn numbers(batch: &Batch) -> Vec<i32> {
    assert_eq!(batch.iter().count(), batch.len());
    batch.iter().map(number).collect()
}
