//! Sorts a station's results into those that stay on this rank and those that leave it.

use snet_abi::{Home, Kind};
use snet_data::Type;
use snet_formats::ValueRef;
use snet_host::words;

use super::Cluster;
use super::letter::Item;
use crate::batch::Batch;
use crate::parcel::{LaneKey, Parcel, Stages, rank};
use crate::record::{Layout, half};
use crate::run::Run;
use crate::station::Station;
use crate::{fault, keepers, rest};

impl Cluster {
    /// Sends off the records that belong on other ranks, and has the others delivered.
    ///
    /// What one of them causes may come round a feedback, and must not overtake another. So the link
    /// gets its share at once, and only when the rest has been delivered.
    pub fn hand_on(&self, run: &Run, parcels: &mut Vec<Parcel>, deliver: impl FnMut(Parcel)) {
        let mut export = Export { run, cluster: self, staying: Vec::new(), leaving: Vec::new() };
        if parcels.iter().any(|parcel| run.stations[parcel.target as usize].scatters) {
            parcels.drain(..).for_each(|parcel| export.sort(parcel));
            parcels.append(&mut export.staying);
        }
        if export.leaving.is_empty() {
            return parcels.drain(..).for_each(deliver);
        }
        let mut outgoing = self.outgoing.lock().unwrap();
        outgoing.append(&mut export.leaving);
        parcels.drain(..).for_each(deliver);
        drop(outgoing);
        self.rouse();
    }
}

struct Export<'r> {
    run: &'r Run,
    cluster: &'r Cluster,
    staying: Vec<Parcel>,
    leaving: Vec<(u32, Item)>,
}

impl Export<'_> {
    fn sort(&mut self, Parcel { target, order, lane, batch, .. }: Parcel) {
        let station = &self.run.stations[target as usize];
        let (layout, own, last) = (&*station.layout, self.cluster.rank, self.cluster.size - 1);
        for (home, mut batch) in by_home(station, batch) {
            if home == own {
                self.staying.push(Parcel::new(target, order, lane.clone(), batch));
                continue;
            }
            if home > last {
                let (record, home) = (fault::show(layout, batch.record(0)), home as i32);
                let complaint = format!(
                    "the record {record} is placed on rank {home}, but the job's ranks are 0 to {last}"
                );
                self.refuse(station, &lane, batch, complaint);
                continue;
            }
            if let Some(name) = batch.records().find_map(|record| pointer_in(layout, record)) {
                let name = name.to_owned();
                let refused = batch.extract(|record| pointer_in(layout, record).is_some());
                let record = fault::show(layout, refused.record(0));
                let complaint = format!(
                    "the field `{name}` of the record {record} is a pointer, and cannot go from rank {own} to rank {home}"
                );
                self.refuse(station, &lane, refused, complaint);
            }
            if !batch.is_empty() {
                station.gauge.lend(batch.load, rank(&lane.stages));
                let parcel = Parcel::new(target, order, lane.clone(), batch);
                self.leaving.push((home, Item::Records(parcel)));
            }
        }
    }

    /// Drops records with a fault. Their collectors are told, or later results would wait for them.
    #[cold]
    fn refuse(&mut self, station: &Station, lane: &LaneKey, batch: Batch, complaint: String) {
        let run = self.run;
        run.fail(|| format!("{}: {complaint}", words::station(&run.network.plan, &station.plan).1));
        let mut collectors = station.plan.collectors.clone();
        match station.plan.kind {
            Kind::Stamp => _ = collectors.pop(),
            Kind::Collect => collectors.push(Some(station.index)),
            _ => {}
        }
        for (depth, collector) in collectors.into_iter().enumerate() {
            let Some(collector) = collector.map(|index| &run.stations[index as usize]) else {
                continue;
            };
            let mut tallies = Batch::empty(collector.layout.width);
            let mut tally = vec![0; collector.layout.width];
            tally[0] = rest::tally_word(-1);
            for record in batch.records() {
                tally[collector.layout.turns[depth]] = record[station.layout.turns[depth]];
                tallies.push(&tally);
            }
            run.settings.weigh(&mut tallies, 0);
            run.count_records(tallies.len() as i64);
            let stages = Stages::from_slice(&lane.stages[..collector.plan.stars as usize]);
            let lane = LaneKey { stages, shard: 0 };
            self.sort(Parcel::new(collector.index, Parcel::TALLIES, lane, tallies));
        }
        batch.records().for_each(|record| station.layout.release(record));
        run.count_records(-(batch.len() as i64));
    }
}

fn by_home(station: &Station, batch: Batch) -> Vec<(u32, Batch)> {
    match station.plan.home {
        Home::Rank(home) => vec![(home, batch)],
        // A tally has no split values, but it goes back to where its turn was given out.
        Home::Key(_) if station.plan.kind == Kind::Collect => {
            let word = station.layout.turns[station.plan.collectors.len()];
            divide(batch, |record| keepers::rank_of(record[word]))
        }
        Home::Key(depth) => {
            let offset = station.layout.keys[depth as usize];
            divide(batch, |record| half(record, offset))
        }
    }
}

/// Inside a replica, all records have one home and need no copy.
fn divide(batch: Batch, home: impl Fn(&[u64]) -> u32) -> Vec<(u32, Batch)> {
    match batch.records().next().map(&home) {
        Some(first) if batch.records().all(|record| home(record) == first) => vec![(first, batch)],
        _ => batch.partition(home),
    }
}

/// The name of a field that would mean nothing in another process.
#[inline]
fn pointer_in<'a>(layout: &'a Layout, record: &'a [u64]) -> Option<&'a str> {
    let mut pointer = None;
    if !layout.fields.is_empty() || rest::is_in(record[0]) {
        layout.each_item(record, |item| match item.value {
            ValueRef::Field(Some(data)) if data.element_type() == Type::Pointer => {
                pointer = Some(item.name)
            }
            _ => {}
        });
    }
    pointer
}
