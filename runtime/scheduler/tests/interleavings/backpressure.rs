//! A producer that a full station turns away is always poked (told to try again) once there is
//! room.

use std::sync::Arc;

use crate::dispatch;
use crate::explore::{Plain, bounded_outcomes, outcomes, spawn_on};
use crate::mailbox::Mailbox;
use crate::queue_load::{QueueLoad, Subscribers};

const BOUND: usize = 4;

enum Message {
    Subscribe {
        who: u32,
        depth: u64,
    },
    /// A job takes the deepest lane.
    StartJob,
    Poke,
    Relieve,
}

struct Dispatcher {
    subscribers: Subscribers,
    /// The depth and the load of each lane, deepest last.
    lanes: Vec<(u64, usize)>,
}

struct Station {
    load: QueueLoad,
    mailbox: Mailbox<Message, Dispatcher>,
    /// The producers that have been poked.
    poked: Plain,
}

impl Station {
    fn full(lanes: &[(u64, usize)]) -> Arc<Station> {
        let dispatcher = Dispatcher { subscribers: Subscribers::new(BOUND), lanes: lanes.into() };
        let (load, mailbox) = (QueueLoad::new(BOUND), Mailbox::new(dispatcher));
        load.add(lanes.iter().map(|(_, load)| load).sum());
        assert!(load.is_full());
        let station = Arc::new(Station { load, mailbox, poked: Plain::default() });
        station.post(Message::Poke);
        station
    }

    fn post(&self, message: Message) {
        let accept = |Dispatcher { subscribers, lanes }: &mut _, message| match message {
            Message::Subscribe { who, depth } => subscribers.add(who, depth),
            Message::StartJob => {
                let (_, load) = lanes.pop().expect("records wait");
                self.load.remove(load);
                subscribers.served(&self.load, load);
            }
            Message::Poke => {}
            Message::Relieve => subscribers.relieve(&self.load),
        };
        let act = |Dispatcher { subscribers, lanes }: &mut _| {
            self.load.set_depths(lanes.iter().rev().copied());
            subscribers.notify(&self.load, |who| self.poked.append(who));
        };
        dispatch::post(&self.mailbox, message, accept, act);
    }

    /// Returns whether the producer was turned away, in which case it has subscribed.
    fn turns_away(&self, who: u32, depth: u64) -> bool {
        let is_refused = self.load.is_full() && !self.load.admits_when_full(depth);
        if is_refused {
            self.post(Message::Subscribe { who, depth });
        }
        is_refused
    }
}

/// Whether producer 1 is turned away while another thread makes room, and who is poked.
fn race(lanes: &'static [(u64, usize)], depth: u64, make_room: fn(&Station)) -> Vec<(bool, u32)> {
    outcomes(move || {
        let station = Station::full(lanes);
        let producer = spawn_on(&station, move |station| station.turns_away(1, depth));
        make_room(&station);
        (producer.join().unwrap(), station.poked.get())
    })
}

const POKED_IF_TURNED_AWAY: [(bool, u32); 2] = [(false, 0), (true, 1)];

#[test]
fn a_producer_is_poked_when_jobs_take_the_load() {
    let two_jobs = |station: &Station| (0..2).for_each(|_| station.post(Message::StartJob));
    assert_eq!(race(&[(0, 3), (0, 3)], 0, two_jobs), POKED_IF_TURNED_AWAY);
}

#[test]
fn a_producer_is_poked_when_the_host_has_written_the_output() {
    let write = |station: &Station| {
        station.load.remove(6);
        station.post(Message::Poke);
    };
    assert_eq!(race(&[(0, 6)], 0, write), POKED_IF_TURNED_AWAY);
}

#[test]
fn a_producer_is_poked_when_only_shallower_records_still_fill_the_station() {
    let one_job = |station: &Station| station.post(Message::StartJob);
    assert_eq!(race(&[(0, 6), (2, 6)], 1, one_job), POKED_IF_TURNED_AWAY);
    assert_eq!(race(&[(1, 6), (2, 6)], 1, one_job), [(true, 0)], "its own depth is still full");
}

#[test]
fn a_producer_is_poked_when_a_stall_is_relieved() {
    let results = outcomes(|| {
        let station = Station::full(&[(0, 6)]);
        let other = spawn_on(&station, |station| station.post(Message::Poke));
        let is_refused = station.turns_away(1, 0);
        station.post(Message::Relieve);
        other.join().unwrap();
        (is_refused, station.poked.get(), station.load.is_full())
    });
    assert_eq!(results, [(true, 1, false)]);
}

#[test]
fn each_of_two_producers_is_poked() {
    let results = bounded_outcomes(2, || {
        let station = Station::full(&[(0, 6)]);
        let producers = [1, 2].map(|who| spawn_on(&station, move |it| it.turns_away(who, 0)));
        station.post(Message::StartJob);
        (producers.map(|producer| producer.join().unwrap()), station.poked.get())
    });
    let expected = [
        ([false, false], 0),
        ([false, true], 2),
        ([true, false], 1),
        ([true, true], 12),
        ([true, true], 21),
    ];
    assert_eq!(results, expected);
}
