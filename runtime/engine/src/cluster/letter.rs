//! Letters: all that one rank has to tell another at one time.
//!
//! A letter takes effect as a whole, after those that caused it. It travels as one message, or as
//! several if its fields are large, so that neither side holds them twice.

use std::collections::BTreeMap;
use std::mem::take;

use super::Mpi;
use super::causal::{Causal, Count};
use super::wire::{Reader, Writer};
use crate::parcel::{LaneKey, Parcel};
use crate::run::Run;

const MESSAGE_BYTES: usize = 1 << 20;

const RECORDS: u64 = 0;
const CREDIT: u64 = 1;
const CROWD: u64 = 2;
const FAULT: u64 = 3;
const CANCEL: u64 = 4;
const END: u64 = 5;

pub enum Item {
    /// Its batch has the load that the sender gave it, which the receiver owes.
    Records(Parcel),
    /// A station has found room for so much, of the stages of this depth.
    Credit { station: u32, depth: u64, load: usize },
    /// The turns that a collector waits for, or none if it is no longer crowded.
    Crowd { station: u32, heads: Vec<u64> },
    /// For rank 0.
    Fault(String),
    /// No result can be written any more.
    Cancel,
}

pub struct Post<'r> {
    run: &'r Run,
    pub mpi: &'r mut Mpi,
    causal: Causal<Vec<Item>>,
    /// By receiver.
    drafts: BTreeMap<u32, Writer>,
    /// By sender: what has come of its next letter.
    beginnings: BTreeMap<u32, Vec<Item>>,
}

impl<'r> Post<'r> {
    pub fn new(run: &'r Run, mpi: &'r mut Mpi) -> Post<'r> {
        let causal = Causal::new(mpi.rank(), mpi.size());
        Post { run, mpi, causal, drafts: BTreeMap::new(), beginnings: BTreeMap::new() }
    }

    /// Adds to the next letter for a rank.
    pub fn write(&mut self, peer: u32, item: Item) {
        let draft = self.drafts.entry(peer).or_default();
        match item {
            Item::Records(parcel) => self.write_records(peer, parcel),
            Item::Credit { station, depth, load } => {
                draft.words(&[CREDIT, station.into(), depth, load as u64]);
            }
            Item::Crowd { station, heads } => {
                draft.words(&[CROWD, station.into(), heads.len() as u64]);
                draft.words(&heads);
            }
            Item::Fault(message) => {
                draft.word(FAULT);
                draft.text(&message);
            }
            Item::Cancel => draft.word(CANCEL),
        }
    }

    fn write_records(&mut self, peer: u32, Parcel { target, lane, batch, .. }: Parcel) {
        let layout = &self.run.stations[target as usize].layout;
        let (draft, mut done) = (self.drafts.entry(peer).or_default(), 0);
        while done < batch.len() {
            draft.words(&[RECORDS, target.into()]);
            draft.words(&lane.stages);
            let (blanks, first) = (draft.bytes.len(), done);
            draft.words(&[0, 0]);
            draft.bytes.reserve(batch.bytes().min(MESSAGE_BYTES));
            while done < batch.len() && (done == first || draft.bytes.len() < MESSAGE_BYTES) {
                draft.record(layout, batch.record(done));
                layout.release(batch.record(done));
                done += 1;
            }
            let load_before = |records| batch.load * records / batch.len();
            draft.fill_in(blanks, (done - first) as u64);
            draft.fill_in(blanks + 8, (load_before(done) - load_before(first)) as u64);
            if draft.bytes.len() >= MESSAGE_BYTES {
                self.mpi.send(peer, take(draft).bytes);
            }
        }
    }

    /// Sends all letters, and says how many they were. None counts as later than another.
    pub fn dispatch(&mut self) -> u64 {
        let drafts = take(&mut self.drafts);
        drafts.keys().for_each(|&peer| self.causal.count(peer));
        let letters = drafts.len() as u64;
        for (peer, mut draft) in drafts {
            let counts = self.causal.news_for(peer);
            draft.words(&[END, counts.len() as u64]);
            for Count { from, to, letters } in counts {
                draft.words(&[u64::from(from) << 32 | u64::from(to), letters]);
            }
            self.mpi.send(peer, draft.bytes);
        }
        letters
    }

    /// Reads a message, if one has come.
    pub fn fetch(&mut self) -> bool {
        let Some((peer, bytes)) = self.mpi.receive() else { return false };
        let (mut reader, items) = (Reader::new(&bytes), self.beginnings.entry(peer).or_default());
        while !reader.is_empty() {
            match reader.word() {
                END => {
                    let counts = (0..reader.word()).map(|_| {
                        let (ranks, letters) = (reader.word(), reader.word());
                        Count { from: (ranks >> 32) as u32, to: ranks as u32, letters }
                    });
                    self.causal.arrive(peer, counts.collect(), take(items));
                }
                kind => items.push(read_item(self.run, kind, &mut reader)),
            }
        }
        true
    }

    /// A letter whose turn has come, and its sender.
    pub fn open(&mut self) -> Option<(u32, Vec<Item>)> {
        self.causal.next()
    }
}

fn read_item(run: &Run, kind: u64, reader: &mut Reader) -> Item {
    match kind {
        RECORDS => {
            let station = &run.stations[reader.word() as usize];
            let lane = LaneKey { stages: reader.words(station.plan.stars.into()), shard: 0 };
            let (count, load) = (reader.word() as usize, reader.word() as usize);
            let mut batch = reader.records(&station.layout, count);
            batch.load = load;
            Item::Records(Parcel::new(station.index, 0, lane, batch))
        }
        CREDIT => {
            let (station, depth) = (reader.word() as u32, reader.word());
            Item::Credit { station, depth, load: reader.word() as usize }
        }
        CROWD => {
            let (station, buckets) = (reader.word() as u32, reader.word());
            Item::Crowd { station, heads: reader.words(buckets) }
        }
        FAULT => Item::Fault(reader.text().into()),
        _ => Item::Cancel,
    }
}
