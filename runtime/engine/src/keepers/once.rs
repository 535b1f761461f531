//! Starts the initialiser boxes of each replica or stage, ahead of its first record.

use rustc_hash::{FxHashMap, FxHashSet};
use snet_formats::Value;

use super::Keeper;
use super::replica::{self, Replica};
use crate::batch::Batch;
use crate::job::Work;
use crate::parcel::Stages;

pub struct Once<R> {
    triggers: Vec<u32>,
    started: FxHashMap<Stages, FxHashSet<R>>,
}

impl<R> Once<R> {
    pub fn new(triggers: &[u32]) -> Once<R> {
        Once { triggers: triggers.to_vec(), started: FxHashMap::default() }
    }
}

impl<R: Replica> Keeper for Once<R> {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (station, started) =
            (work.station, self.started.entry(work.stages().clone()).or_default());
        for record in input.records() {
            if started.insert(R::of(record, replica::keys(station))) {
                for label in self.triggers.iter().filter_map(|&label| station.layout.member(label))
                {
                    let trigger = work.forward(record);
                    trigger.fill(0);
                    station.layout.copy_place(trigger, record);
                    label.set(trigger, Value::Tag(0));
                }
            }
            work.forward(record);
        }
    }
}
