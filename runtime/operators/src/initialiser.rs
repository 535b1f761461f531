//! Starts the initialiser boxes of each replica or stage, ahead of its first record.

use foldhash::HashMap;
use snet_data::Data;
use snet_formats::{Value, ValueRef};
use snet_record::{Draft, Owned, Records, Stages};

use crate::marks::Marks;
use crate::replica::Replica;
use crate::slots::Scratch;
use crate::{Context, Moves, Operator};

#[derive(Clone)]
pub struct Initialiser<R> {
    /// The layout's member for each box's trigger.
    triggers: Vec<usize>,
    splits: u32,
    started: HashMap<Stages, Marks<R>>,
}

impl<R> Initialiser<R> {
    pub fn new(triggers: Vec<usize>, splits: u32) -> Initialiser<R> {
        Initialiser { triggers, splits, started: HashMap::default() }
    }
}

/// A record with one tag, in the replica of `model`, with its sequence numbers and its internal fields.
pub(crate) fn trigger<'s>(member: usize, model: &Owned<'s>, scratch: &'s mut Scratch) -> Owned<'s> {
    scratch.resize(model.layout().width(), 0);
    let mut trigger = Draft::new(model.layout(), scratch);
    trigger.place_like(model.view());
    trigger.set(member, Value::Tag(0));
    for (index, _) in model.layout().members().iter().enumerate().filter(|(_, it)| it.is_internal) {
        if let Some(ValueRef::Field(field)) = model.view().get(index) {
            trigger.set(index, Value::Field(field.map(Data::share)));
        }
    }
    trigger.finish()
}

impl<R: Replica> Operator for Initialiser<R> {
    fn process(&mut self, input: Records, stages: &[u64], context: &mut dyn Context) {
        let (started, scratch) =
            (self.started.entry(stages.into()).or_default(), &mut Scratch::new());
        for record in input {
            let replica = R::of(record.view(), self.splits);
            if !started.contains(&replica) {
                started.insert(replica);
                for &member in &self.triggers {
                    context.forward(trigger(member, &record, scratch));
                }
            }
            context.forward(record);
        }
    }

    /// Both partitions keep all marks of started replicas. Those of the other's replicas are never
    /// looked up.
    fn split_off(&mut self, _: &Moves) -> Option<Box<dyn Operator>> {
        Some(Box::new(self.clone()))
    }
}
