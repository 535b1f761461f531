//! Pipelines that claim a station, against its senders and its dispatcher.

use std::sync::Arc;

use crate::dispatch;
use crate::explore::{Plain, bounded_outcomes, outcomes, spawn_on};
use crate::mailbox::Mailbox;
use crate::occupancy::{Claim, Occupancy};

/// Records are digits, and running the station's code appends them to `processed`.
struct Station {
    occupancy: Occupancy,
    /// A message is a record, or else a poke. The state is the records that wait.
    mailbox: Mailbox<Option<u32>, Vec<u32>>,
    processed: Plain,
}

impl Station {
    fn new() -> Arc<Station> {
        let (occupancy, processed) = Default::default();
        Arc::new(Station { occupancy, mailbox: Mailbox::new(Vec::new()), processed })
    }

    fn post(&self, message: Option<u32>) {
        let start_jobs = |waiting: &mut Vec<u32>| {
            while !waiting.is_empty() && !self.occupancy.is_held() {
                self.processed.append(waiting.remove(0));
                self.occupancy.finish(1);
            }
        };
        dispatch::post(&self.mailbox, message, |waiting, it| waiting.extend(it), start_jobs);
    }

    fn send(&self, record: u32) {
        self.occupancy.add(1);
        self.post(Some(record));
    }

    fn release(&self, claim: Claim) {
        if self.occupancy.release(claim) {
            self.post(None);
        }
    }

    /// Runs the record in a pipeline, or else sends it. Returns whether the claim succeeded.
    fn hop(&self, claim: Claim, record: u32) -> bool {
        let is_claimed = self.occupancy.try_claim(claim);
        if is_claimed {
            self.processed.append(record);
            self.release(claim);
        } else {
            self.send(record);
        }
        is_claimed
    }

    /// What a station that has come to rest has processed.
    fn result(&self) -> u32 {
        assert!(self.occupancy.try_claim(Claim::Exclusive), "work or a claim is left");
        self.processed.get()
    }
}

#[test]
fn a_pipeline_runs_beside_no_job_and_no_poke_is_lost() {
    for claim in [Claim::Exclusive, Claim::Shared] {
        let results = outcomes(move || {
            let station = Station::new();
            let sender = spawn_on(&station, |station| station.send(1));
            let is_claimed = station.hop(claim, 2);
            sender.join().unwrap();
            (is_claimed, station.result())
        });
        assert_eq!(results, [(false, 12), (false, 21), (true, 12), (true, 21)]);
    }
}

#[test]
fn a_pipeline_overtakes_no_earlier_record() {
    let orders = bounded_outcomes(4, || {
        let station = Station::new();
        let other = spawn_on(&station, |station| station.hop(Claim::Exclusive, 3));
        station.send(1);
        station.hop(Claim::Exclusive, 2);
        other.join().unwrap();
        station.result()
    });
    assert_eq!(orders, [123, 132, 312]);
}

#[test]
fn an_exclusive_claim_excludes_every_other() {
    for claim in [Claim::Exclusive, Claim::Shared] {
        let orders = outcomes(move || {
            let station = Station::new();
            let other = spawn_on(&station, |station| station.hop(Claim::Exclusive, 1));
            assert!(station.hop(claim, 2) | other.join().unwrap(), "the first claim succeeds");
            station.result()
        });
        assert_eq!(orders, [12, 21]);
    }
}

#[test]
fn the_last_of_two_shared_holders_pokes_the_dispatcher() {
    let results = bounded_outcomes(4, || {
        let station = Station::new();
        assert_eq!([(); 2].map(|()| station.occupancy.try_claim(Claim::Shared)), [true; 2]);
        let holders = [(); 2].map(|()| {
            spawn_on(&station, |station| {
                assert_eq!(station.processed.get(), 0, "no job starts while there is a holder");
                station.release(Claim::Shared);
            })
        });
        station.send(1);
        holders.into_iter().for_each(|holder| holder.join().unwrap());
        station.result()
    });
    assert_eq!(results, [1]);
}

#[test]
fn the_dispatcher_trades_work_for_a_claim_only_if_there_is_no_other() {
    let results = outcomes(|| {
        let station = Station::new();
        station.occupancy.add(1);
        let (mut guard, _) = station.mailbox.post(None).expect("the mailbox is idle");
        let sender = spawn_on(&station, |station| station.send(2));
        let is_claimed = station.occupancy.try_claim_with(1);
        guard.state().extend((!is_claimed).then_some(1));
        while let Some(held) = guard.release() {
            guard = held;
            guard.drain(|waiting, record| waiting.extend(record));
        }
        if is_claimed {
            station.processed.append(1);
            station.release(Claim::Exclusive);
        } else {
            // This stands for the dispatcher's action on the messages that were drained above.
            station.post(None);
        }
        sender.join().unwrap();
        (is_claimed, station.result())
    });
    assert_eq!(results, [(false, 12), (true, 12)]);
}

#[test]
fn a_record_that_is_sent_while_jobs_are_delayed_waits_for_the_release() {
    let results = outcomes(|| {
        let station = Station::new();
        let poker = spawn_on(&station, |station| station.post(None));
        station.occupancy.delay_jobs();
        station.send(2);
        station.processed.append(1);
        station.release(Claim::Shared);
        poker.join().unwrap();
        station.result()
    });
    assert_eq!(results, [12]);
}
