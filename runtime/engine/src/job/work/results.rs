//! From a job's ports to the parcels that it reports.

use std::mem::take;

use super::Work;
use crate::parcel::{LaneKey, Parcel, Stages, stages_behind};

/// Fields are weighed one by one if an estimate gives a record more bytes than this.
const LIGHT_BYTES: usize = 256;

impl Work<'_> {
    /// Enters the input up to this record in the ledger.
    pub(super) fn book(&mut self, end: usize) {
        let (layout, start) = (&self.station.layout, std::mem::replace(&mut self.booked, end));
        self.ledger.consumed(layout, &self.input.words()[start * layout.width..end * layout.width]);
    }

    pub(super) fn close(&mut self, port: usize) {
        let (plan, batch) = (&self.station.plan.ports[port], self.ports.close(port));
        if batch.is_empty() {
            return;
        }
        let target = &self.run.stations[plan.target as usize];
        self.ledger.produced(&target.layout, batch.words());
        let lane =
            LaneKey { stages: stages_behind(plan, &self.stages, target.plan.stars), shard: 0 };
        self.outbox.push(Parcel::new(plan.target, port as u32 + 1, lane, batch));
    }

    pub(super) fn close_all(&mut self) {
        while let Some(port) = self.ports.open_port(0) {
            self.close(port);
        }
        for (depth, collector) in self.station.plan.collectors.iter().enumerate() {
            let collector = collector.map(|index| &self.run.stations[index as usize]);
            let tallies = self.ledger.close(depth, collector.map(|collector| &*collector.layout));
            if let Some((collector, tallies)) = collector.zip(tallies) {
                let stages = Stages::from_slice(&self.stages[..collector.plan.stars as usize]);
                let lane = LaneKey { stages, shard: 0 };
                self.outbox.push(Parcel::new(collector.index, Parcel::TALLIES, lane, tallies));
            }
        }
    }

    /// All results so far, weighed and in the order of delivery. `allocated` is what their new fields
    /// may take, if that is known.
    pub(super) fn pack(&mut self, allocated: Option<usize>) -> Vec<Parcel> {
        self.close_all();
        let mut parcels = take(&mut self.outbox);
        let results = parcels.iter().filter(|parcel| parcel.order != Parcel::TALLIES);
        let count: usize = results.map(|parcel| parcel.batch.len()).sum();
        let burden = allocated.map(|bytes| self.burden + bytes.div_ceil(count.max(1)));
        let mut has_shards = false;
        for Parcel { target, order, batch, .. } in &mut parcels {
            let target = &self.run.stations[*target as usize];
            let field_bytes = match burden {
                _ if *order == Parcel::TALLIES => 0,
                Some(bytes) if bytes <= LIGHT_BYTES => bytes * batch.len(),
                _ => batch.records().map(|record| target.layout.field_bytes(record)).sum(),
            };
            self.run.settings.weigh(batch, field_bytes);
            batch.maker = self.courier.seat.map(|seat| seat as u16);
            has_shards |= target.shards > 1;
        }
        parcels.sort_by_key(|parcel| parcel.order);
        if has_shards { self.run.spread(parcels) } else { parcels }
    }

    pub(in crate::job) fn port_full(&mut self, port: usize) {
        if !self.ports.is_open(port) {
            let target = &self.run.stations[self.station.plan.ports[port].target as usize];
            let is_large = !self.station.is_box() && !target.is_box();
            self.ports.open(port, target.layout.width, is_large, self.input.len());
        } else if self.station.is_box() {
            self.hand_on(false);
        } else {
            self.close(port);
        }
    }
}
