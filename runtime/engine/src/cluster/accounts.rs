//! Back-pressure between ranks.
//!
//! Records that have left weigh on their station's gauge until their credit is back, and the rank
//! that got them gives it when that station has room there. A crowded collector does not hold back
//! credit, since that would also stop the records that it waits for. It tells its senders which those
//! are.

use std::collections::BTreeMap;

use snet_abi::Kind;

use super::letter::{Item, Post};
use crate::courier::Courier;
use crate::parcel::{Parcel, rank};
use crate::run::Run;
use crate::station::Message;

#[derive(Default)]
pub struct Accounts {
    /// The load whose credit has not come back, by station and depth.
    loans: BTreeMap<(u32, u64), usize>,
    /// The load whose credit has not gone back, by station, depth and rank.
    debts: BTreeMap<(u32, u64, u32), usize>,
    /// For each collector, the ranks that send to it and what they have been told.
    told: BTreeMap<u32, BTreeMap<u32, Vec<u64>>>,
}

impl Accounts {
    pub fn lend(&mut self, run: &Run, parcel: &Parcel) {
        let depth = rank(&parcel.lane.stages);
        if parcel.batch.load > 0 {
            *self.loans.entry((parcel.target, depth)).or_default() += parcel.batch.load;
            // Credit that came while the parcel was queued may have lowered this.
            run.stations[parcel.target as usize].gauge.lend(0, depth);
        }
    }

    pub fn take_credit(&mut self, station: u32, depth: u64, load: usize, courier: &mut Courier) {
        let loan = self.loans.get_mut(&(station, depth)).expect("credit is for a loan");
        *loan -= load;
        if *loan == 0 {
            self.loans.remove(&(station, depth));
        }
        let deepest = self.loans.range((station, 0)..(station + 1, 0)).next_back();
        let gauge = &courier.run.stations[station as usize].gauge;
        gauge.take_back(load, deepest.map_or(0, |(&(_, depth), _)| depth));
        courier.post(station, Message::Served(load));
    }

    pub fn borrow(&mut self, run: &Run, peer: u32, parcel: &Parcel) {
        if parcel.batch.load > 0 {
            let key = (parcel.target, rank(&parcel.lane.stages), peer);
            *self.debts.entry(key).or_default() += parcel.batch.load;
        }
        if run.stations[parcel.target as usize].plan.kind == Kind::Collect {
            self.told.entry(parcel.target).or_default().entry(peer).or_default();
        }
    }

    /// Writes the news of the collectors, and the credit that is due.
    pub fn settle(&mut self, run: &Run, post: &mut Post) {
        for (&station, senders) in &mut self.told {
            let crowd = run.stations[station as usize].crowd.as_ref();
            let heads = crowd.map(|crowd| crowd.heads_if_crowded()).unwrap_or_default();
            for (&peer, told) in senders.iter_mut().filter(|(_, told)| **told != heads) {
                told.clone_from(&heads);
                post.write(peer, Item::Crowd { station, heads: heads.clone() });
            }
        }
        self.debts.retain(|&(station, depth, peer), &mut load| {
            let is_due = run.stations[station as usize].gauge.has_room_here(depth);
            if is_due {
                post.write(peer, Item::Credit { station, depth, load });
            }
            !is_due
        });
    }
}
