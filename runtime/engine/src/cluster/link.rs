//! The one thread of a rank that talks to the others.
//!
//! It takes every message at once, so traffic in both directions cannot deadlock.

use std::mem::take;
use std::thread;
use std::time::{Duration, Instant};

use super::accounts::Accounts;
use super::census::{Census, Finding};
use super::letter::{Item, Post};
use super::{Cluster, Mpi};
use crate::courier::Courier;
use crate::run::Run;

/// No more records are encoded while MPI has this much to send.
const UNSENT_BYTES: usize = 32 << 20;
/// How many messages are read before the link turns to sending.
const MESSAGES_IN_A_ROW: usize = 16;

/// MPI has no wait that leaves the core free, so the link sleeps for this share of the time for
/// which nothing has happened.
const NAP_SHARE: u32 = 8;
const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// While no worker is free, a message is of no use yet and each poll takes time from a box.
const SHORTEST_BUSY_NAP: Duration = Duration::from_millis(1);
/// A large message moves only while both sides poll.
const LONGEST_TRANSFER_NAP: Duration = Duration::from_micros(200);
/// While the workers are idle, the link polls for this long before it sleeps.
const VIGIL: Duration = Duration::from_micros(100);

pub struct Link<'r> {
    run: &'r Run,
    cluster: &'r Cluster,
    post: Post<'r>,
    accounts: Accounts,
    census: Census,
    has_cancelled: bool,
}

impl<'r> Link<'r> {
    /// Returns when the whole job has ended.
    pub fn serve(run: &'r Run, mpi: &'r mut Mpi) {
        let cluster = run.cluster.as_ref().expect("only ranks have links");
        _ = cluster.link.set(thread::current());
        let (post, (accounts, census)) = (Post::new(run, mpi), Default::default());
        let mut link = Link { run, cluster, post, accounts, census, has_cancelled: false };
        let mut last_news = Instant::now();
        loop {
            // Read first: all that the workers did before they came to rest is then sent below.
            let (was_at_rest, (has_records, has_input)) = (run.is_at_rest(), run.in_flight());
            if link.receive() | link.send() {
                last_news = Instant::now();
                continue;
            }
            if was_at_rest && last_news.elapsed() < VIGIL {
                thread::yield_now();
                continue;
            }
            if was_at_rest && cluster.outgoing.lock().unwrap().is_empty() {
                link.census.answer(link.post.mpi, has_records, has_input);
            }
            match link.census.finding(link.post.mpi) {
                Some(Finding::Ended) => return,
                Some(Finding::Stalled) => run.relieve(),
                Some(Finding::Nothing) => {}
                None => thread::park_timeout(link.nap(last_news.elapsed())),
            }
        }
    }

    fn nap(&self, silence: Duration) -> Duration {
        let shortest = if self.run.pool.is_busy() { SHORTEST_BUSY_NAP } else { SHORTEST_NAP };
        let is_transferring = self.post.mpi.is_transferring();
        let longest = if is_transferring { LONGEST_TRANSFER_NAP } else { LONGEST_NAP };
        (silence / NAP_SHARE).max(shortest).min(longest)
    }

    /// Returns whether there was anything to send.
    fn send(&mut self) -> bool {
        self.post.mpi.sweep();
        if self.post.mpi.unsent < UNSENT_BYTES {
            let outgoing = take(&mut *self.cluster.outgoing.lock().unwrap());
            for (peer, item) in outgoing {
                if let Item::Records(parcel) = &item {
                    self.accounts.lend(self.run, parcel);
                    self.run.count_records(-(parcel.batch.len() as i64));
                }
                self.post.write(peer, item);
            }
        }
        self.accounts.settle(self.run, &mut self.post);
        if self.cluster.rank == 0 && self.run.is_cancelled() && !self.has_cancelled {
            self.has_cancelled = true;
            (1..self.cluster.size).for_each(|peer| self.post.write(peer, Item::Cancel));
        }
        let letters = self.post.dispatch();
        self.census.sent += letters;
        letters > 0
    }

    /// Returns whether anything has come.
    fn receive(&mut self) -> bool {
        let messages = (0..MESSAGES_IN_A_ROW).take_while(|_| self.post.fetch()).count();
        let mut courier = Courier::new(self.run);
        while let Some((peer, items)) = self.post.open() {
            items.into_iter().for_each(|item| self.take(peer, item, &mut courier));
            self.census.received += 1;
        }
        courier.finish();
        messages > 0
    }

    fn take(&mut self, peer: u32, item: Item, courier: &mut Courier) {
        let run = self.run;
        match item {
            Item::Records(mut parcel) => {
                self.accounts.borrow(run, peer, &parcel);
                let field_bytes = parcel.batch.field_bytes;
                run.settings.weigh(&mut parcel.batch, field_bytes);
                run.count_records(parcel.batch.len() as i64);
                run.spread(vec![parcel]).into_iter().for_each(|parcel| courier.deliver(parcel));
            }
            Item::Credit { station, depth, load } => {
                self.accounts.take_credit(station, depth, load, courier);
            }
            Item::Crowd { station, heads } => {
                let crowd = run.stations[station as usize].crowd.as_ref();
                let crowd = crowd.expect("only a collector with a crowd has news");
                crowd.set_heads_abroad(peer, heads);
                crowd.members.iter().for_each(|&member| courier.poke(member, station));
            }
            Item::Fault(message) => run.fail(|| format!("{message} (on rank {peer})")),
            Item::Cancel => run.cancel(),
        }
    }
}
