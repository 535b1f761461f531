//! Credit-based flow control between ranks.
//!
//! Records that are sent to another rank count in their station's load here until that rank returns
//! their credit, which it does when the station has room there. A reorder buffer whose window is
//! closed does not withhold credit, since that would also stop the records that it waits for. It
//! tells its senders which numbers it waits for instead.

use std::collections::BTreeMap;

use snet_record::depth;
use snet_scheduler::{Delivery, Outbox, Run};

use super::exchange::{Exchange, Item};

#[derive(Default)]
pub struct Credit {
    /// The load that was sent and whose credit has not come back, by station and depth.
    outstanding: BTreeMap<(u32, u64), usize>,
    /// The load that was received and whose credit has not gone back, by station, depth and rank.
    owed: BTreeMap<(u32, u64, u32), usize>,
    /// For each reorder buffer, the ranks that send to it and the window that they know of.
    told: BTreeMap<u32, BTreeMap<u32, Option<Vec<u64>>>>,
}

impl Credit {
    pub fn sent(&mut self, run: &Run, delivery: &Delivery) {
        if let Delivery::Records(routed) = delivery
            && routed.batch.load > 0
        {
            let depth = depth(routed.stages());
            *self.outstanding.entry((routed.target, depth)).or_default() += routed.batch.load;
            // Credit that came while the batch was queued may have lowered the depth.
            run.load(routed.target).add_remote(0, depth);
        }
    }

    pub fn returned(&mut self, station: u32, depth: u64, load: usize, outbox: &mut Outbox) {
        let left = self.outstanding.get_mut(&(station, depth)).expect("credit is for sent records");
        *left -= load;
        if *left == 0 {
            self.outstanding.remove(&(station, depth));
        }
        let deepest = self.outstanding.range((station, 0)..(station + 1, 0)).next_back();
        outbox.run().load(station).remove_remote(load, deepest.map_or(0, |(&(_, depth), _)| depth));
        outbox.served_remotely(station, load);
    }

    pub fn received(&mut self, run: &Run, peer: u32, delivery: &Delivery) {
        if let Delivery::Records(routed) = delivery
            && routed.batch.load > 0
        {
            *self.owed.entry((routed.target, depth(routed.stages()), peer)).or_default() +=
                routed.batch.load;
        }
        if run.window(delivery.target()).is_some() {
            self.told.entry(delivery.target()).or_default().entry(peer).or_default();
        }
    }

    /// Writes the reorder windows that have changed, and the credit that is due.
    pub fn write_due(&mut self, run: &Run, exchange: &mut Exchange) {
        for (&station, senders) in &mut self.told {
            let heads = run.window(station).and_then(|window| window.heads(run.rank()));
            for (&peer, told) in senders.iter_mut().filter(|(_, told)| **told != heads) {
                told.clone_from(&heads);
                exchange.write(peer, Item::Window { station, heads: heads.clone() });
            }
        }
        self.owed.retain(|&(station, depth, peer), &mut load| {
            let is_due = run.load(station).has_room_locally(depth);
            if is_due {
                exchange.write(peer, Item::Credit { station, depth, load });
            }
            !is_due
        });
    }
}
