//! Carries one thread's messages to stations, and runs the dispatchers of those that it finds idle.

use snet_executor::{MailboxGuard, Spawner};
use snet_record::{Batch, Stages};

use crate::dispatcher::{Dispatcher, Message};
use crate::job::Job;
use crate::station::Station;
use crate::{Delivery, HostTask, RoutedBatch, Run};

/// Stands for the network's input where a station's index is expected.
pub(crate) const INPUT: u32 = u32::MAX;

/// The assumed duration of a host's task, which is long enough to wake a worker for.
const HOST_TASK_NANOS: u64 = 50_000;

pub(crate) enum Task {
    /// Runs this station's oldest job.
    Job(u32),
    /// Runs this job of the entry. The worker that has parsed its records spawns it, and so usually runs it too.
    EntryJob(Box<Job>),
    Host(HostTask),
}

/// One thread's outgoing messages and new tasks. Nothing that is posted is sure to take effect
/// before [`Outbox::finish`].
pub struct Outbox<'r> {
    pub(crate) run: &'r Run,
    pub(crate) spawner: Spawner<'r, Task>,
    locked: Vec<(&'r Station, MailboxGuard<'r, Message, Dispatcher>)>,
}

impl<'r> Outbox<'r> {
    pub fn new(run: &'r Run) -> Outbox<'r> {
        Outbox { run, spawner: Spawner::new(&run.pool), locked: Vec::new() }
    }

    pub fn run(&self) -> &'r Run {
        self.run
    }

    /// The worker that this belongs to, as [`Batch::producer`] names it.
    pub fn worker(&self) -> Option<u16> {
        self.spawner.slot().map(|slot| slot as u16)
    }

    pub(crate) fn post(&mut self, station: u32, message: Message) {
        let station = self.run.station(station);
        if let Some((mut guard, message)) = station.mailbox.post(message) {
            guard.state().accept(self.run, station, message);
            self.locked.push((station, guard));
        }
    }

    /// Hands something that is already counted as in flight to its station on this rank.
    pub fn deliver(&mut self, delivery: Delivery) {
        let target = self.run.station(delivery.target());
        match delivery {
            Delivery::Records(routed) if target.is_output() => {
                self.run.host.output(self, routed.target, routed.batch);
            }
            delivery => self.post(target.index, target.announce(delivery)),
        }
    }

    /// Hands records to the network's entry. The batch must know the bytes of its fields.
    pub fn submit_input(&mut self, batch: Batch) {
        let field_bytes = batch.field_bytes;
        self.submit(0, batch, field_bytes);
    }

    /// Hands new records to any station to which no port leads.
    pub fn submit(&mut self, station: u32, mut batch: Batch, field_bytes: usize) {
        self.run.weigh(&mut batch, field_bytes);
        self.run.count_records(batch.len() as i64);
        self.deliver(Delivery::Records(RoutedBatch::new(station, Stages::new(), false, batch)));
    }

    /// Has a worker call [`Host::perform`](crate::Host::perform) when one is free.
    pub fn request(&mut self, task: HostTask) {
        self.spawner.spawn(Task::Host(task), HOST_TASK_NANOS);
    }

    /// Tells a station that another rank has found room for this much of its load.
    pub fn served_remotely(&mut self, station: u32, load: usize) {
        self.post(station, Message::Served(load));
    }

    /// Tells the stations inside a deterministic combinator that its reorder window has changed.
    pub fn window_moved(&mut self, reorder_buffer: u32) {
        let members = self.run.window(reorder_buffer).into_iter().flat_map(|it| it.members());
        members.for_each(|&member| self.poke(member, reorder_buffer));
    }

    /// Has a station, or the [`INPUT`], look again at what it waits for from another.
    pub(crate) fn poke(&mut self, who: u32, from: u32) {
        if who == INPUT {
            self.run.input_room.notify()
        } else {
            self.post(who, Message::Poke(from))
        }
    }

    /// Runs the dispatchers that this thread has locked, until none has messages left.
    pub(crate) fn serve(&mut self) {
        while let Some((station, mut guard)) = self.locked.pop() {
            guard.drain(|dispatcher, message| dispatcher.accept(self.run, station, message));
            guard.state().act(station, self);
            self.locked.extend(guard.release().map(|guard| (station, guard)));
        }
    }

    /// Lets everything take effect, and leaves the jobs that it starts to the workers.
    pub fn finish(&mut self) {
        self.serve();
        self.spawner.flush();
    }
}
