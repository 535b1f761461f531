//! The one thread of a rank that talks to the others.
//!
//! It takes every message at once, so traffic in both directions cannot deadlock.

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use snet_host::RecordFault;
use snet_scheduler::{Delivery, Outbox, Run};

use super::credit::Credit;
use super::exchange::{Exchange, Item};
use super::release::Release;
use super::termination::{Finding, TerminationDetector};
use super::{Cluster, Mpi};

/// No more records are encoded while MPI has this much to send.
const UNSENT_BYTES: usize = 32 << 20;
/// How many messages are read before the link turns to sending.
const MESSAGES_IN_A_ROW: usize = 16;

/// MPI's blocking calls spin, so the link polls, and sleeps in between for the time since the last
/// traffic divided by this.
const NAP_SHARE: u32 = 8;
const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// While no worker is free, a message is of no use yet and each poll takes time from a box.
const SHORTEST_BUSY_NAP: Duration = Duration::from_millis(1);
/// A large message moves only while both sides poll.
const LONGEST_TRANSFER_NAP: Duration = Duration::from_micros(200);
/// While the workers are idle, the link polls for this long before it sleeps.
const SPIN: Duration = Duration::from_micros(100);

pub struct Link<'r> {
    run: &'r Run,
    cluster: &'r Cluster,
    exchange: Exchange<'r>,
    credit: Credit,
    detector: TerminationDetector,
    release: Release,
    has_cancelled: bool,
}

impl<'r> Link<'r> {
    /// Returns when the whole job has ended.
    pub fn serve(run: &'r Run, cluster: &'r Cluster, mpi: &'r mut Mpi) {
        _ = cluster.link.set(thread::current());
        let (exchange, (credit, detector, release)) = (Exchange::new(run, mpi), Default::default());
        let mut link =
            Link { run, cluster, exchange, credit, detector, release, has_cancelled: false };
        let mut last_traffic = Instant::now();
        loop {
            // These are read before sending, so that all that the workers did before they became
            // idle is sent below.
            let (was_at_rest, activity) = (run.is_at_rest(), run.activity());
            if link.receive() | link.send() {
                last_traffic = Instant::now();
                continue;
            }
            if was_at_rest && last_traffic.elapsed() < SPIN {
                thread::yield_now();
                continue;
            }
            if was_at_rest && cluster.outgoing.lock().unwrap().is_empty() {
                link.detector.report_idle(link.exchange.mpi, activity);
            }
            match link.detector.finding(link.exchange.mpi) {
                Some(Finding::Ended) if link.release.advance(run, &mut link.exchange) => {}
                Some(Finding::Ended) => return,
                Some(Finding::Stalled) => run.relieve_stall(),
                Some(Finding::Nothing) => {}
                None => thread::park_timeout(link.nap(last_traffic.elapsed())),
            }
        }
    }

    fn nap(&self, silence: Duration) -> Duration {
        let shortest = if self.run.is_busy() { SHORTEST_BUSY_NAP } else { SHORTEST_NAP };
        let is_transferring = self.exchange.mpi.is_transferring();
        let longest = if is_transferring { LONGEST_TRANSFER_NAP } else { LONGEST_NAP };
        (silence / NAP_SHARE).max(shortest).min(longest)
    }

    /// Returns whether there was anything to send.
    fn send(&mut self) -> bool {
        self.exchange.mpi.free_sent();
        if self.exchange.mpi.unsent < UNSENT_BYTES {
            let outgoing = take(&mut *self.cluster.outgoing.lock().unwrap());
            for (peer, item) in outgoing {
                if let Item::Delivery(delivery) = &item {
                    self.credit.sent(self.run, delivery);
                    self.run.count_records(-(delivery.count() as i64));
                }
                self.exchange.write(peer, item);
            }
        }
        self.credit.write_due(self.run, &mut self.exchange);
        if self.cluster.rank == 0 && self.run.is_cancelled() && !self.has_cancelled {
            self.has_cancelled = true;
            (1..self.cluster.size).for_each(|peer| self.exchange.write(peer, Item::Cancel));
        }
        let batches = self.exchange.dispatch();
        self.detector.sent += batches;
        batches > 0
    }

    /// Returns whether anything has come.
    fn receive(&mut self) -> bool {
        let messages = (0..MESSAGES_IN_A_ROW).take_while(|_| self.exchange.fetch()).count();
        let mut outbox = Outbox::new(self.run);
        while let Some((peer, items)) = self.exchange.open() {
            items.into_iter().for_each(|item| self.take(peer, item, &mut outbox));
            self.detector.received += 1;
        }
        outbox.finish();
        messages > 0
    }

    fn take(&mut self, peer: u32, item: Item, outbox: &mut Outbox) {
        let run = self.run;
        match item {
            Item::Delivery(mut delivery) => {
                self.credit.received(run, peer, &delivery);
                if let Delivery::Records(routed) = &mut delivery {
                    let field_bytes = routed.batch.field_bytes;
                    run.weigh(&mut routed.batch, field_bytes);
                }
                run.count_records(delivery.count() as i64);
                outbox.deliver(delivery);
            }
            Item::Credit { station, depth, load } => {
                self.credit.returned(station, depth, load, outbox);
            }
            Item::Window { station, heads } => {
                run.window(station).expect("only a reorder buffer has one").set_heads(peer, heads);
                outbox.window_moved(station);
            }
            Item::Fault(message) => run.fail(|| format!("{message} (on rank {peer})")),
            Item::RecordFault(encoded) => run.fail_record(&|| {
                let mut fault = RecordFault::decode(&encoded).expect("all ranks run one program");
                fault.headline += &format!(" (on rank {peer})");
                fault
            }),
            Item::States { batch, .. } => self.release.gathered.push(batch),
            Item::Halt => run.halt_flag().store(true, Relaxed),
            Item::Cancel => run.cancel(),
        }
    }
}
