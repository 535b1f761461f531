//! The one thread of a rank that talks to the others.
//!
//! It takes every message at once, so traffic in both directions cannot deadlock. What it holds back
//! is the credit for a parcel, until the station that got it has room.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use snet_data::Type;
use snet_formats::ValueRef;
use snet_host::words;

use super::causal::{Causal, Count};
use super::census::{Census, Finding};
use super::wire::{Reader, Writer};
use super::{Cluster, Mpi, Outgoing};
use crate::courier::Courier;
use crate::fault;
use crate::parcel::{LaneKey, Parcel, rank};
use crate::run::Run;
use crate::station::{Message, Station};

/// A batch with large fields is cut into messages of about this size.
const MESSAGE_BYTES: usize = 1 << 20;
/// No more is encoded while MPI has this much to send.
const UNSENT_BYTES: usize = 32 << 20;
/// MPI has no wait that leaves the core free, so the link sleeps for a share of the time for which
/// nothing has happened, within these limits.
const NAPS: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(10)];
const NAP_SHARE: u32 = 8;
/// While the workers are idle, it first polls for this long.
const VIGIL: Duration = Duration::from_micros(100);

const RECORDS: u64 = 0;
const CREDIT: u64 = 1;
const FAULT: u64 = 2;
/// Stands for the parcel's number in all its messages but the last.
const NO_CREDIT: u64 = 0;

/// A parcel whose credit has not come back.
struct Loan {
    load: usize,
    depth: u64,
}

/// A parcel whose credit has not gone back.
struct Debt {
    peer: u32,
    station: u32,
    number: u64,
    depth: u64,
}

pub struct Link<'r> {
    run: &'r Run,
    cluster: &'r Cluster,
    mpi: &'r mut Mpi,
    /// Each message, and where its contents start.
    causal: Causal<(Vec<u8>, usize)>,
    census: Census,
    /// By station and number.
    loans: BTreeMap<(u32, u64), Loan>,
    debts: Vec<Debt>,
    parcels: u64,
}

impl<'r> Link<'r> {
    /// Returns when the whole job has ended.
    pub fn serve(run: &'r Run, mpi: &'r mut Mpi) {
        let cluster = run.cluster.as_ref().expect("only ranks have links");
        _ = cluster.link.set(std::thread::current());
        let (causal, census) = (Causal::new(cluster.rank, cluster.size), Census::default());
        let (loans, debts) = Default::default();
        let mut link = Link { run, cluster, mpi, causal, census, loans, debts, parcels: 0 };
        let mut last_news = Instant::now();
        loop {
            // Read first: all that the workers did before they came to rest is then sent below.
            let (was_at_rest, before) =
                (run.is_at_rest(), (link.census.sent, link.census.received));
            let (has_records, has_input) = run.in_flight();
            link.mpi.sweep();
            link.send_queued();
            link.receive();
            link.repay();
            let is_quiet = before == (link.census.sent, link.census.received);
            if is_quiet && was_at_rest && cluster.outgoing.is_empty() {
                link.census.answer(link.mpi, has_records, has_input);
            }
            match link.census.finding(link.mpi) {
                Some(Finding::Ended) => return,
                Some(Finding::Stalled) => run.relieve(),
                Some(Finding::Unsettled) if was_at_rest => last_news = Instant::now(),
                _ => {}
            }
            if !is_quiet {
                last_news = Instant::now();
            } else if was_at_rest && last_news.elapsed() < VIGIL {
                std::thread::yield_now();
            } else {
                let longest = if link.mpi.is_transferring() { NAPS[1] / 50 } else { NAPS[1] };
                std::thread::park_timeout(
                    (last_news.elapsed() / NAP_SHARE).clamp(NAPS[0], longest),
                );
            }
        }
    }

    fn begin(&mut self, peer: u32, words: &[u64]) -> Writer {
        let (mut writer, counts) = (Writer::default(), self.causal.stamp(peer));
        writer.word(counts.len() as u64);
        for Count { from, to, messages } in counts {
            writer.word(u64::from(from) << 32 | u64::from(to));
            writer.word(messages);
        }
        words.iter().for_each(|&word| writer.word(word));
        writer
    }

    fn send(&mut self, peer: u32, writer: Writer) {
        self.census.sent += 1;
        self.mpi.send(peer, writer.bytes);
    }

    fn send_queued(&mut self) {
        for _ in 0..=self.cluster.outgoing.len() {
            match (self.mpi.unsent < UNSENT_BYTES).then(|| self.cluster.outgoing.pop()).flatten() {
                None => return,
                Some(Outgoing::Records(peer, parcel)) => self.send_records(peer, parcel),
                Some(Outgoing::Fault(message)) => {
                    let mut writer = self.begin(0, &[FAULT]);
                    writer.text(&message);
                    self.send(0, writer);
                }
            }
        }
    }

    fn send_records(&mut self, peer: u32, Parcel { target, lane, batch, .. }: Parcel) {
        let (station, depth) = (&self.run.stations[target as usize], rank(&lane.stages));
        self.parcels += 1;
        self.loans.insert((target, self.parcels), Loan { load: batch.load, depth });
        station.gauge.raise_deepest_abroad(depth);
        let mut records = batch.records().peekable();
        while records.peek().is_some() {
            let mut writer = self.begin(peer, &[RECORDS, target.into(), NO_CREDIT]);
            let number = writer.bytes.len() - 8..writer.bytes.len();
            lane.stages.iter().for_each(|&stage| writer.word(stage));
            writer.bytes.reserve(batch.bytes().min(MESSAGE_BYTES));
            while let Some(record) =
                records.next_if(|_| writer.bytes.len() < MESSAGE_BYTES + number.end)
            {
                if self.can_cross(station, record, peer) {
                    writer.record(&station.layout, record);
                }
                station.layout.release(record);
            }
            if records.peek().is_none() {
                writer.bytes[number].copy_from_slice(&self.parcels.to_le_bytes());
            }
            self.send(peer, writer);
        }
        self.run.count_records(-(batch.len() as i64));
    }

    /// A pointer means nothing in another process, so one is a fault.
    #[inline]
    fn can_cross(&self, station: &Station, record: &[u64], peer: u32) -> bool {
        let mut pointer = None;
        if !station.layout.fields.is_empty() || crate::rest::is_in(record[0]) {
            station.layout.each_item(record, |item| match item.value {
                ValueRef::Field(Some(data)) if data.element_type() == Type::Pointer => {
                    pointer = Some(item.name)
                }
                _ => {}
            });
        }
        let Some(name) = pointer else { return true };
        self.run.fail(|| {
            let site = words::station(&self.run.network.plan, &station.plan).1;
            let (record, from) = (fault::show(&station.layout, record), self.cluster.rank);
            format!("{site}: the field `{name}` of the record {record} is a pointer, and cannot go from rank {from} to rank {peer}")
        });
        false
    }

    fn receive(&mut self) {
        for _ in 0..16 {
            let Some((peer, bytes)) = self.mpi.receive() else { break };
            let mut reader = Reader::new(&bytes);
            let counts = (0..reader.word()).map(|_| {
                let (ranks, messages) = (reader.word(), reader.word());
                Count { from: (ranks >> 32) as u32, to: ranks as u32, messages }
            });
            let (counts, start) = (counts.collect(), bytes.len() - reader.bytes.len());
            self.causal.arrive(peer, counts, (bytes, start));
        }
        while let Some((peer, (bytes, start))) = self.causal.next() {
            let (mut reader, mut courier) = (Reader::new(&bytes[start..]), Courier::new(self.run));
            match reader.word() {
                RECORDS => self.take_records(peer, reader, &mut courier),
                CREDIT => self.take_credit(reader.word() as u32, reader.word(), &mut courier),
                _ => self.run.fail(|| format!("{} (on rank {peer})", reader.text())),
            }
            courier.finish();
            self.census.received += 1;
        }
    }

    fn take_records(&mut self, peer: u32, mut reader: Reader, courier: &mut Courier) {
        let (target, number) = (reader.word() as u32, reader.word());
        let station = &self.run.stations[target as usize];
        let lane =
            LaneKey { stages: (0..station.plan.stars).map(|_| reader.word()).collect(), shard: 0 };
        if number != NO_CREDIT {
            self.debts.push(Debt { peer, station: target, number, depth: rank(&lane.stages) });
        }
        let (mut batch, field_bytes) = reader.records(&station.layout);
        if !batch.is_empty() {
            self.run.settings.weigh(&mut batch, field_bytes);
            self.run.count_records(batch.len() as i64);
            let parcels = self.run.spread(vec![Parcel::new(target, 0, lane, batch)]);
            parcels.into_iter().for_each(|parcel| courier.deliver_here(parcel));
        }
    }

    fn take_credit(&mut self, station: u32, number: u64, courier: &mut Courier) {
        let loan = self.loans.remove(&(station, number)).expect("credit comes once");
        let gauge = &self.run.stations[station as usize].gauge;
        let depths = self.loans.range((station, 0)..(station + 1, 0)).map(|(_, loan)| loan.depth);
        gauge.set_deepest_abroad(depths.max().unwrap_or(0));
        gauge.remove(loan.load);
        courier.post(station, Message::Served(loan.load));
    }

    fn repay(&mut self) {
        let is_due = |debt: &mut Debt| {
            let station = &self.run.stations[debt.station as usize];
            let is_crowded = station.crowd.as_ref().is_some_and(|crowd| crowd.is_crowded());
            !is_crowded && (!station.gauge.is_full() || station.gauge.admits_when_full(debt.depth))
        };
        for debt in self.debts.extract_if(.., is_due).collect::<Vec<_>>() {
            let writer = self.begin(debt.peer, &[CREDIT, debt.station.into(), debt.number]);
            self.send(debt.peer, writer);
        }
    }
}
