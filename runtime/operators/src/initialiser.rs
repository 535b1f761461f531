//! Starts the initialiser boxes of each replica or stage, ahead of its first record.

use rustc_hash::FxHashMap;
use snet_formats::Value;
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
    started: FxHashMap<Stages, Marks<R>>,
}

impl<R> Initialiser<R> {
    pub fn new(triggers: Vec<usize>, splits: u32) -> Initialiser<R> {
        Initialiser { triggers, splits, started: FxHashMap::default() }
    }
}

/// A record with one tag, in the replica of `model` and with its sequence numbers.
pub(crate) fn trigger<'s>(member: usize, model: &Owned<'s>, scratch: &'s mut Scratch) -> Owned<'s> {
    scratch.resize(model.layout().width(), 0);
    let mut trigger = Draft::new(model.layout(), scratch);
    trigger.place_like(model.view());
    trigger.set(member, Value::Tag(0));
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

    /// The marks of replicas that a partition never sees do no harm.
    fn split_off(&mut self, _: &Moves) -> Option<Box<dyn Operator>> {
        Some(Box::new(self.clone()))
    }
}
