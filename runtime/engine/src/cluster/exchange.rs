//! Message batches: all that one rank has to tell another at one time.
//!
//! A message batch takes effect as a whole, after those that caused it. It travels as one MPI message,
//! or as several if its fields are large, so that neither side holds them twice.

use std::collections::BTreeMap;
use std::mem::take;

use snet_operators::{CountDelta, SeqNo};
use snet_record::Batch;
use snet_scheduler::{Delivery, RoutedBatch, Run};

use super::Mpi;
use super::causal::{Causal, Count};
use super::wire::{Reader, Writer};

const MESSAGE_BYTES: usize = 1 << 20;

const RECORDS: u64 = 0;
const CREDIT: u64 = 1;
const WINDOW: u64 = 2;
const FAULT: u64 = 3;
const CANCEL: u64 = 4;
const END: u64 = 5;
const DELTAS: u64 = 6;
const RECORD_FAULT: u64 = 7;
const STATES: u64 = 8;
const HALT: u64 = 9;

pub enum Item {
    /// Records or count deltas. A batch keeps the load that the sender gave it, for which the
    /// receiver owes credit.
    Delivery(Delivery),
    /// The sender has found room at a station for this much load, of records at this depth.
    Credit { station: u32, depth: u64, load: usize },
    /// The numbers that a reorder buffer waits for, or `None` if its window is open again.
    Window { station: u32, heads: Option<Vec<u64>> },
    /// For rank 0: the message of a fault that ends the run.
    Fault(String),
    /// For rank 0: an encoded [`RecordFault`](snet_host::RecordFault).
    RecordFault(String),
    /// For rank 0: states that it is to release at this station.
    States { station: u32, batch: Batch },
    /// A record is lost, so no state may be released any more.
    Halt,
    /// Rank 0 cannot write results any more, so all ranks drop their records.
    Cancel,
}

pub struct Exchange<'r> {
    run: &'r Run,
    pub mpi: &'r mut Mpi,
    causal: Causal<Vec<Item>>,
    /// The message batch that is being written for each receiver.
    drafts: BTreeMap<u32, Writer>,
    /// For each sender, the items so far of a message batch whose last message has yet to come.
    incomplete: BTreeMap<u32, Vec<Item>>,
}

impl<'r> Exchange<'r> {
    pub fn new(run: &'r Run, mpi: &'r mut Mpi) -> Exchange<'r> {
        let causal = Causal::new(mpi.rank(), mpi.size());
        Exchange { run, mpi, causal, drafts: BTreeMap::new(), incomplete: BTreeMap::new() }
    }

    /// Adds to the next message batch for a rank.
    pub fn write(&mut self, peer: u32, item: Item) {
        let draft = self.drafts.entry(peer).or_default();
        match item {
            Item::Delivery(Delivery::Records(routed)) => self.write_records(peer, routed),
            Item::Delivery(Delivery::Deltas(buffer, deltas)) => {
                draft.words(&[DELTAS, buffer.into(), deltas.len() as u64]);
                deltas.iter().for_each(|delta| draft.words(&[delta.seq_no.0, delta.change as u64]));
            }
            Item::Credit { station, depth, load } => {
                draft.words(&[CREDIT, station.into(), depth, load as u64]);
            }
            Item::Window { station, heads } => {
                // A closed window waits for some number, so an empty list can stand for an open one.
                let heads = heads.unwrap_or_default();
                draft.words(&[WINDOW, station.into(), heads.len() as u64]);
                draft.words(&heads);
            }
            Item::Fault(message) => {
                draft.word(FAULT);
                draft.text(&message);
            }
            Item::RecordFault(encoded) => {
                draft.word(RECORD_FAULT);
                draft.text(&encoded);
            }
            Item::States { station, batch } => self.write_states(peer, station, batch),
            Item::Halt => draft.word(HALT),
            Item::Cancel => draft.word(CANCEL),
        }
    }

    fn write_records(&mut self, peer: u32, mut routed: RoutedBatch) {
        let (draft, mut batch) = (self.drafts.entry(peer).or_default(), routed.take_batch());
        let (all, load) = (batch.len(), batch.load);
        while !batch.is_empty() {
            draft.words(&[RECORDS, routed.target.into(), routed.overtakes().into()]);
            draft.words(routed.stages());
            let (blanks, before) = (draft.bytes.len(), batch.len());
            draft.words(&[0, 0]);
            draft.bytes.reserve(batch.bytes().min(MESSAGE_BYTES));
            let has_room =
                |draft: &Writer, left: usize| left == before || draft.bytes.len() < MESSAGE_BYTES;
            while !batch.is_empty() && has_room(draft, batch.len()) {
                batch.drain(1).for_each(|record| draft.record(record.view()));
            }
            let load_of = |left: usize| load * left / all;
            draft.fill_in(blanks, (before - batch.len()) as u64);
            draft.fill_in(blanks + 8, (load_of(before) - load_of(batch.len())) as u64);
            if draft.bytes.len() >= MESSAGE_BYTES {
                self.mpi.send(peer, take(draft).bytes);
            }
        }
    }

    fn write_states(&mut self, peer: u32, station: u32, mut batch: Batch) {
        let draft = self.drafts.entry(peer).or_default();
        while !batch.is_empty() {
            draft.words(&[STATES, station.into(), 0]);
            let (blank, before) = (draft.bytes.len() - 8, batch.len());
            while !batch.is_empty() && draft.bytes.len() < MESSAGE_BYTES {
                batch.drain(1).for_each(|state| draft.record(state.view()));
            }
            draft.fill_in(blank, (before - batch.len()) as u64);
            if draft.bytes.len() >= MESSAGE_BYTES {
                self.mpi.send(peer, take(draft).bytes);
            }
        }
    }

    /// Sends all message batches, and returns their number. All are counted before any is sent, so
    /// whatever one causes also waits for the others.
    pub fn dispatch(&mut self) -> u64 {
        let drafts = take(&mut self.drafts);
        drafts.keys().for_each(|&peer| self.causal.count(peer));
        let batches = drafts.len() as u64;
        for (peer, mut draft) in drafts {
            let counts = self.causal.changed_counts_for(peer);
            draft.words(&[END, counts.len() as u64]);
            for Count { from, to, sent } in counts {
                draft.words(&[u64::from(from) << 32 | u64::from(to), sent]);
            }
            self.mpi.send(peer, draft.bytes);
        }
        batches
    }

    /// Reads a message, if one has come.
    pub fn fetch(&mut self) -> bool {
        let Some((peer, bytes)) = self.mpi.receive() else { return false };
        let (mut reader, items) = (Reader::new(&bytes), self.incomplete.entry(peer).or_default());
        while !reader.is_empty() {
            match reader.word() {
                END => {
                    let counts = (0..reader.word()).map(|_| {
                        let (ranks, sent) = (reader.word(), reader.word());
                        Count { from: (ranks >> 32) as u32, to: ranks as u32, sent }
                    });
                    self.causal.arrive(peer, counts.collect(), take(items));
                }
                kind => items.push(read_item(self.run, kind, &mut reader)),
            }
        }
        true
    }

    /// A message batch whose causes have all been handed on, and its sender.
    pub fn open(&mut self) -> Option<(u32, Vec<Item>)> {
        self.causal.next()
    }
}

fn read_item(run: &Run, kind: u64, reader: &mut Reader) -> Item {
    match kind {
        RECORDS => {
            let (station, overtakes) = (reader.word() as u32, reader.word() != 0);
            let stages = reader.words(run.plan().stations[station as usize].stars.into());
            let (count, load) = (reader.word() as usize, reader.word() as usize);
            let mut batch = reader.records(run.layout(station), count);
            batch.load = load;
            Item::Delivery(Delivery::Records(RoutedBatch::new(station, stages, overtakes, batch)))
        }
        CREDIT => {
            let (station, depth) = (reader.word() as u32, reader.word());
            Item::Credit { station, depth, load: reader.word() as usize }
        }
        WINDOW => {
            let (station, buckets) = (reader.word() as u32, reader.word());
            Item::Window { station, heads: (buckets > 0).then(|| reader.words(buckets)) }
        }
        DELTAS => {
            let (buffer, count) = (reader.word() as u32, reader.word());
            let delta =
                |_| CountDelta { seq_no: SeqNo(reader.word()), change: reader.word() as i64 };
            Item::Delivery(Delivery::Deltas(buffer, (0..count).map(delta).collect()))
        }
        STATES => {
            let (station, count) = (reader.word() as u32, reader.word() as usize);
            Item::States { station, batch: reader.records(run.layout(station), count) }
        }
        HALT => Item::Halt,
        FAULT => Item::Fault(reader.text().into()),
        RECORD_FAULT => Item::RecordFault(reader.text().into()),
        _ => Item::Cancel,
    }
}
