//! Sorts a station's results into those that stay on this rank and those that leave it.

use std::collections::BTreeMap;

use snet_abi::Home;
use snet_data::Type;
use snet_formats::ValueRef;
use snet_host::{RecordFault, words};
use snet_operators::{CountDelta, SeqNo};
use snet_record::{Batch, Record, depth};
use snet_scheduler::{Delivery, Ranks, RoutedBatch, Run};

use super::Cluster;
use super::exchange::Item;

/// Takes out what belongs on other ranks, and returns it with those ranks.
pub fn take_remote(
    cluster: &Cluster,
    run: &Run,
    deliveries: &mut Vec<Delivery>,
) -> Vec<(u32, Item)> {
    let mut export = Export { run, cluster, staying: Vec::new(), leaving: Vec::new() };
    if deliveries.iter().any(|delivery| run.may_be_remote(delivery.target())) {
        for delivery in deliveries.drain(..) {
            match delivery {
                Delivery::Records(routed) => export.sort_records(routed),
                Delivery::Deltas(buffer, deltas) => export.sort_deltas(buffer, deltas),
            }
        }
        deliveries.append(&mut export.staying);
    }
    export.leaving
}

struct Export<'r> {
    run: &'r Run,
    cluster: &'r Cluster,
    staying: Vec<Delivery>,
    leaving: Vec<(u32, Item)>,
}

impl Export<'_> {
    fn send(&mut self, home: u32, delivery: Delivery) {
        match home == self.cluster.rank {
            true => self.staying.push(delivery),
            false => self.leaving.push((home, Item::Delivery(delivery))),
        }
    }

    /// A delta goes back to where its sequence number was given out. The deltas must count as one
    /// record in flight.
    fn sort_deltas(&mut self, buffer: u32, deltas: Vec<CountDelta>) {
        let mut by_home = BTreeMap::<u32, Vec<_>>::new();
        deltas.into_iter().for_each(|it| by_home.entry(it.seq_no.rank()).or_default().push(it));
        self.run.count_records(by_home.len() as i64 - 1);
        by_home
            .into_iter()
            .for_each(|(home, deltas)| self.send(home, Delivery::Deltas(buffer, deltas)));
    }

    fn sort_records(&mut self, mut routed: RoutedBatch) {
        let (own, last, target) = (self.cluster.rank, self.cluster.size - 1, routed.target);
        let (plan, station) = (self.run.plan(), &self.run.plan().stations[target as usize]);
        let cluster = self.cluster;
        let placing = |record: Record, word: u32| cluster.placing(plan, station, word, record);
        let parts = match station.home {
            Home::Rank(home) => vec![(home, routed.take_batch())],
            Home::Key(depth) => {
                let rank =
                    |record: Record| u32::try_from(placing(record, depth)).unwrap_or(u32::MAX);
                routed.take_batch().partition(rank)
            }
        };
        for (home, mut batch) in parts {
            if home > last {
                self.refuse(target, batch, |refused, record| {
                    let home = match station.home {
                        Home::Rank(home) => home.into(),
                        Home::Key(depth) => placing(refused, depth),
                    };
                    format!(
                        "{record} is placed on rank {home}, but the job's ranks are 0 to {last}"
                    )
                });
                continue;
            }
            let has_pointer = |record: Record| pointer_in(record).is_some();
            if home != own && batch.iter().any(has_pointer) {
                self.refuse(target, batch.extract(has_pointer), |refused, record| {
                    let name = pointer_in(refused).unwrap_or_default();
                    format!(
                        "the field `{name}` of {record} is a pointer, and cannot go from rank {own} to rank {home}"
                    )
                });
            }
            if batch.is_empty() {
                continue;
            }
            if home != own {
                self.run.load(target).add_remote(batch.load, depth(routed.stages()));
            }
            self.send(home, Delivery::Records(routed.with(batch)));
        }
    }

    /// Drops records, each with a fault. Their reorder buffers are told, or later results would wait for
    /// them. `cause` gets a record, and the words for it.
    #[cold]
    fn refuse(&mut self, station: u32, batch: Batch, cause: impl Fn(Record, &str) -> String) {
        let (run, plan) = (self.run, self.run.plan());
        let at = words::station(plan, &plan.stations[station as usize]).1;
        for record in batch.iter() {
            run.lose_record(&|| RecordFault::new(at, record.subject(), |it| cause(record, it)));
        }
        for (depth, &buffer) in run.input_orders(station).iter().enumerate() {
            let Some(buffer) = buffer else { continue };
            let lost =
                |record: Record| CountDelta { seq_no: SeqNo(record.seq_no(depth)), change: -1 };
            run.count_records(1);
            self.sort_deltas(buffer, batch.iter().map(lost).collect());
        }
        run.count_records(-(batch.len() as i64));
    }
}

/// The name of a field that would mean nothing in another process.
#[inline]
pub fn pointer_in(record: Record<'_>) -> Option<&str> {
    let mut pointer = None;
    if record.layout().has_fields() || record.unnamed().is_some() {
        record.each_item(|item| match item.value {
            ValueRef::Field(Some(data)) if data.element_type() == Type::Pointer => {
                pointer = Some(item.name)
            }
            _ => {}
        });
    }
    pointer
}
