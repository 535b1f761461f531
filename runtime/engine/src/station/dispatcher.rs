//! The state of a station, and its decisions: which jobs to start and what to hand on.
//!
//! [`Dispatcher::accept`] only notes a message. [`Dispatcher::act`] then does what all the messages
//! so far call for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use smallvec::SmallVec;
use snet_abi::{Kind, TILE_RECORDS};

use super::lane::Lane;
use super::pace::Pace;
use super::pressure::Valve;
use super::{Message, Overlap, Station};
use crate::courier::Courier;
use crate::job::{Borrower, Job, Outcome, Report, Turns};
use crate::keepers::Kept;
use crate::parcel::{LaneKey, Parcel, rank, stages_behind};
use crate::pool::Task;
use crate::snapshot::{Snapshot, Totals};
use crate::sync::credit;

/// Deep stages go first, which keeps memory low. One job in so many goes round the lanes instead.
const FAIR_SHARE: u64 = 16;

/// Flushes of a running call that have not been repaid.
struct Debt {
    ticket: u64,
    lane: LaneKey,
    borrower: Arc<Borrower>,
    turns: Turns,
    flushes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Admission {
    Outside,
    Queueing,
    Granted,
    Inside,
    Leaving,
}

pub struct Dispatcher {
    lanes: BTreeMap<LaneKey, Lane>,
    /// An emptied lane, kept for its memory.
    spare: Lane,
    /// By shard; away while a job has it.
    keepers: Vec<Option<Kept>>,
    running: usize,
    tickets: u64,
    cursor: LaneKey,
    debts: Vec<Debt>,
    outgoing: Vec<Parcel>,
    /// Records made less records consumed, since the run was last told.
    balance: i64,
    valve: Valve,
    /// The full stations that owe this one a poke, and for which rank.
    subscriptions: SmallVec<[(u32, u64); 2]>,
    admission: Admission,
    /// A collector's members may be waiting for news.
    was_crowded: bool,
    has_news: bool,
    inspectors: Vec<Sender<Snapshot>>,
    pace: Pace,
    totals: Totals,
}

impl Dispatcher {
    pub fn new(bound: usize, keepers: Vec<Option<Kept>>) -> Dispatcher {
        Dispatcher {
            lanes: BTreeMap::new(),
            spare: Lane::default(),
            keepers,
            running: 0,
            tickets: 0,
            cursor: LaneKey::default(),
            debts: Vec::new(),
            outgoing: Vec::new(),
            balance: 0,
            valve: Valve::new(bound),
            subscriptions: SmallVec::new(),
            admission: Admission::Outside,
            was_crowded: false,
            has_news: false,
            inspectors: Vec::new(),
            pace: Pace::default(),
            totals: Totals::default(),
        }
    }

    pub fn accept(&mut self, stations: &[Station], station: &Station, message: Message) {
        match message {
            Message::Records(key, batch) => {
                self.lanes
                    .entry(key)
                    .or_insert_with(|| std::mem::take(&mut self.spare))
                    .enqueue(batch);
            }
            Message::Report(report) => self.take_report(stations, station, report),
            Message::Subscribe { who, rank } => self.valve.subscribe(who, rank),
            Message::Poke(from) => self.subscriptions.retain(|&mut (target, _)| target != from),
            Message::Served(load) => self.valve.served(&station.gauge, load),
            Message::Granted => self.admission = Admission::Granted,
            Message::Relieve => {
                self.valve.relieve(&station.gauge);
                station.crowd.iter().for_each(|crowd| crowd.relieve());
                self.has_news = true;
            }
            Message::Inspect(inspector) => self.inspectors.push(inspector),
        }
    }

    fn take_report(&mut self, stations: &[Station], station: &Station, report: Report) {
        let Report { ticket, lane: key, parcels, outcome } = report;
        let lane = self.lanes.get_mut(&key).expect("a lane stays while it has jobs");
        self.balance += parcels.iter().map(|parcel| parcel.batch.len() as i64).sum::<i64>();
        lane.report(ticket, parcels);
        match outcome {
            Outcome::Progress { loan, narrowed, slow } => {
                if let Some((origin, rest)) = narrowed {
                    station.gauge.add(rest.load);
                    lane.narrow(ticket, origin, rest);
                }
                if slow {
                    self.pace = Pace::default();
                }
                if let Some((borrower, turns)) = loan {
                    let earlier = self.debts.extract_if(.., |debt| debt.ticket == ticket).next();
                    let flushes = 1 + earlier.map_or(0, |debt| debt.flushes);
                    self.debts.push(Debt { ticket, lane: key.clone(), borrower, turns, flushes });
                }
            }
            Outcome::Done { consumed, totals, keeper } => {
                lane.finish(ticket);
                self.running -= 1;
                self.balance -= consumed as i64;
                self.debts.retain(|debt| debt.ticket != ticket);
                self.pace.measured(totals.records as usize, totals.nanos);
                self.totals += totals;
                self.has_news = true;
                if keeper.is_some() {
                    self.keepers[key.shard as usize] = keeper;
                }
                if self.admission == Admission::Inside {
                    self.admission = Admission::Leaving;
                }
            }
        }
        lane.release(&mut self.outgoing);
        if lane.is_empty() {
            self.spare = self.lanes.remove(&key).unwrap_or_default();
        } else if station.plan.splits > 0 && station.is_box() {
            lane.overtake(|target| stations[target as usize].layout.origin, &mut self.outgoing);
        }
    }

    pub fn act(&mut self, station: &Station, courier: &mut Courier) {
        let run = courier.run;
        if self.balance != 0 {
            run.count_records(std::mem::take(&mut self.balance));
        }
        let mut outgoing = std::mem::take(&mut self.outgoing);
        let deliver = |parcel: Parcel| {
            if parcel.target == station.index {
                station.gauge.add(parcel.batch.load);
                self.accept(&run.stations, station, Message::Records(parcel.lane, parcel.batch));
            } else {
                courier.deliver(parcel);
            }
        };
        match &run.cluster {
            Some(cluster) => cluster.hand_on(run, &mut outgoing, deliver),
            None => outgoing.drain(..).for_each(deliver),
        }
        self.outgoing = outgoing;

        self.publish_depth(station);
        self.start_jobs(station, courier);
        self.repay(station, courier);
        self.valve.settle(&station.gauge, |who| courier.poke(who, station.index));
        if let Some(crowd) = &station.crowd
            && std::mem::take(&mut self.has_news)
            && std::mem::replace(&mut self.was_crowded, crowd.is_crowded())
        {
            crowd.members.iter().for_each(|&member| courier.poke(member, station.index));
        }
        if !self.inspectors.is_empty() && self.keepers.iter().all(Option::is_some) {
            for inspector in self.inspectors.drain(..) {
                let keepers = self.keepers.iter().flatten();
                _ = inspector.send(Snapshot::new(station, self.totals, keepers));
            }
        }
    }

    fn publish_depth(&self, station: &Station) {
        if station.plan.stars > 0 {
            let deepest = self.lanes.iter().rfind(|(_, lane)| lane.has_waiting());
            station.gauge.set_deepest(deepest.map_or(0, |(key, _)| rank(&key.stages)));
        }
    }

    fn start_jobs(&mut self, station: &Station, courier: &mut Courier) {
        if let Overlap::Exclusive(turnstile) = &station.overlap {
            if self.admission == Admission::Granted && self.start_one(station, courier) {
                self.admission = Admission::Inside;
            }
            if matches!(self.admission, Admission::Granted | Admission::Leaving) {
                self.admission = Admission::Outside;
                turnstile.leave().into_iter().for_each(|next| courier.post(next, Message::Granted));
            }
            if self.admission == Admission::Outside && self.choose(station, courier).is_some() {
                self.admission = Admission::Queueing;
                let first = turnstile.enter(station.index);
                first.into_iter().for_each(|next| courier.post(next, Message::Granted));
            }
            return;
        }
        // A call that waits for credit has given up its worker.
        let parked = self.debts.iter().filter(|debt| debt.flushes >= credit::LIMIT).count();
        let limit = match station.overlap {
            Overlap::Kept if self.inspectors.is_empty() => self.keepers.len(),
            Overlap::Kept => 0,
            _ if station.is_box() => courier.run.settings.workers + parked,
            _ => courier.run.pool.open_seats(),
        };
        while self.running < limit && self.start_one(station, courier) {}
    }

    fn start_one(&mut self, station: &Station, courier: &mut Courier) -> bool {
        let Some((key, position)) = self.choose(station, courier) else { return false };
        let keeper = self.keepers.get_mut(key.shard as usize).and_then(Option::take);
        let mut quota = keeper.as_ref().map_or(self.pace.quota(), |kept| kept.keeper.quota());
        if keeper.is_none() && station.has_tiles_for(courier.run.pool.open_seats()) {
            quota = quota.next_multiple_of(TILE_RECORDS);
        }
        let (ticket, lane) = (self.tickets, self.lanes.get_mut(&key).expect("it was just chosen"));
        let input = lane.start(position, quota, ticket);
        let is_alone = lane.len() == 1;
        if ticket.is_multiple_of(FAIR_SHARE) {
            self.cursor = key.clone();
        }
        self.tickets += 1;
        self.running += 1;
        station.gauge.remove(input.load);
        self.valve.served(&station.gauge, input.load);
        self.publish_depth(station);
        let nanos = self.pace.estimate_nanos(input.len());
        station.jobs.push(Job { ticket, lane: key, input, keeper, is_alone });
        courier.spawn(Task::Job(station.index), nanos);
        true
    }

    /// The lane to start a job from, and the position of its records.
    fn choose(&mut self, station: &Station, courier: &mut Courier) -> Option<(LaneKey, usize)> {
        let Dispatcher { lanes, keepers, subscriptions, .. } = self;
        let window = 2 * courier.run.settings.workers;
        let mut first_of = |lanes: &mut dyn Iterator<Item = (&LaneKey, &Lane)>| {
            for (key, lane) in lanes {
                let available = match station.overlap {
                    Overlap::Capped(calls) => lane.running < calls,
                    Overlap::Kept => keepers[key.shard as usize].is_some(),
                    _ => true,
                };
                let Some((position, batch)) = lane.next(window).filter(|_| available) else {
                    continue;
                };
                // What is full for this lane is full for the shallower ones.
                if !has_room(station, key, subscriptions, courier) {
                    return None;
                }
                let turn = |depth: usize| batch.record(0)[station.layout.turns[depth]];
                if is_awaited(station, turn, courier) {
                    return Some((key.clone(), position));
                }
            }
            None
        };
        let takes_turns = self.tickets.is_multiple_of(FAIR_SHARE) && lanes.len() > 1;
        let fair = takes_turns.then(|| first_of(&mut lanes.range(..&self.cursor).rev())).flatten();
        fair.or_else(|| first_of(&mut lanes.iter().rev()))
    }

    fn repay(&mut self, station: &Station, courier: &mut Courier) {
        let Dispatcher { debts, lanes, subscriptions, .. } = self;
        debts.retain(|debt| {
            let lane = lanes.get_mut(&debt.lane).expect("a lane stays while it has jobs");
            let due = !lane.holds_for(debt.ticket)
                && has_room(station, &debt.lane, subscriptions, courier)
                && is_awaited(station, |depth| debt.turns[depth], courier);
            if due && debt.borrower.credit.repay(debt.flushes) {
                courier.spawn(Task::Resume(debt.borrower.gate.clone()), u64::from(u32::MAX));
            }
            !due
        });
    }
}

/// Whether every station that the lane leads to can take more. If not, one will poke this station.
fn has_room(
    station: &Station,
    lane: &LaneKey,
    subscriptions: &mut SmallVec<[(u32, u64); 2]>,
    courier: &mut Courier,
) -> bool {
    for port in station.plan.ports.iter().filter(|port| !port.feedback) {
        let target = &courier.run.stations[port.target as usize];
        if !target.gauge.is_full() {
            continue;
        }
        let rank = rank(&stages_behind(port, &lane.stages, target.plan.stars));
        if target.gauge.admits_when_full(rank) {
            continue;
        }
        if !subscriptions.iter().any(|&(to, asked)| to == port.target && asked >= rank) {
            subscriptions.retain(|&mut (to, _)| to != port.target);
            subscriptions.push((port.target, rank));
            courier.post(port.target, Message::Subscribe { who: station.index, rank });
        }
        return false;
    }
    true
}

/// False if a crowded collector would only hold what a record with these turns becomes.
fn is_awaited(station: &Station, turn: impl Fn(usize) -> u64, courier: &Courier) -> bool {
    let collectors = &station.plan.collectors;
    collectors.iter().enumerate().all(|(depth, collector)| {
        let crowd = collector.and_then(|index| courier.run.stations[index as usize].crowd.as_ref());
        let is_new = station.plan.kind == Kind::Stamp && depth + 1 == collectors.len();
        crowd.is_none_or(|crowd| match is_new {
            true => !crowd.is_crowded(),
            false => crowd.is_calm() || crowd.awaits(turn(depth), courier.run.rank()),
        })
    })
}
