//! Releases the states of folds when nothing moves.
//!
//! No job has a state while no record is in flight. So the thread that releases takes them out of their
//! partitions, sorts them, and feeds them to the network as the input does.

use std::collections::BTreeMap;
use std::sync::Mutex;

use snet_abi::Home;
use snet_abi::fold::FoldPlan;
use snet_ffi::WorkerShared;
use snet_operators::{InKeyOrder, SeqNo};
use snet_record::{BATCH_WORDS, Batch, Owned, Stages};

use crate::ordering::Ledger;
use crate::station::Station;
use crate::{Delivery, Outbox, RoutedBatch, Run, backpressure};

/// One instance of a fold: its [`FoldPlan::place`], interleaved with its stage in each enclosing
/// star. Instances sort from left to right in the network with its stars unrolled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FoldInstance(pub Vec<u64>);

impl FoldInstance {
    fn new(plan: &FoldPlan, stages: &[u64]) -> FoldInstance {
        let pairs = plan
            .place
            .iter()
            .enumerate()
            .map(|(star, &number)| [Some(number.into()), stages.get(star).copied()]);
        FoldInstance(pairs.flatten().flatten().collect())
    }

    fn stages(&self) -> Stages {
        self.0.iter().copied().skip(1).step_by(2).collect()
    }
}

/// The next sequence number for a released state, by reorder buffer and by the rank that has it.
pub(crate) type ReleaseCounters = Mutex<BTreeMap<(u32, u32), u64>>;

impl Run {
    fn folds(&self) -> impl Iterator<Item = (&Station, &FoldPlan)> {
        self.stations.iter().filter_map(|station| Some((station, station.plan.kind.fold()?)))
    }

    fn fold_of(&self, instance: &FoldInstance) -> (&Station, &FoldPlan) {
        let is_it = |(_, plan): &(_, &FoldPlan)| {
            plan.place.last().map(|&it| it.into()) == instance.0.last().copied()
        };
        self.folds().find(is_it).expect("all ranks run the same program")
    }

    pub fn has_folds(&self) -> bool {
        self.folds().next().is_some()
    }

    /// Whether all states are complete: no fault has ended the run, and nobody has stopped it.
    pub fn has_complete_states(&self) -> bool {
        self.fault().is_none() && !self.is_halted() && !self.is_cancelled()
    }

    /// Waits until nothing moves and releases the first states, for as long as there are any. No input may come
    /// meanwhile, and only one thread may be in here.
    pub fn release_folds(&self) {
        self.while_releasing(|| {
            while self.wait_until_at_rest()
                && let Some(first) = self.first_states()
            {
                self.release(&first, self.take_states(&first), true);
            }
        });
    }

    /// The first fold that holds states in this process. No record may be in flight.
    pub fn first_states(&self) -> Option<FoldInstance> {
        let mut all = Vec::new();
        for (station, plan) in self.folds() {
            station.for_each_states(|states| {
                all.extend(states.first_stages().map(|it| FoldInstance::new(plan, &it)))
            });
        }
        all.into_iter().min()
    }

    /// Takes out the states that this process holds for an instance. No record may be in flight.
    pub fn take_states(&self, instance: &FoldInstance) -> Vec<Batch> {
        let (stages, mut batches) = (instance.stages(), Vec::new());
        self.fold_of(instance).0.for_each_states(|states| batches.extend(states.take(&stages)));
        batches
    }

    /// The queue at which an instance's states enter the network.
    pub fn release_station(&self, instance: &FoldInstance) -> u32 {
        self.fold_of(instance).1.release
    }

    /// Sends all states of an instance into the network. If it `waits`, back-pressure holds it back.
    pub fn release(&self, instance: &FoldInstance, states: Vec<Batch>, waits: bool) {
        let ((fold, plan), stages) = (self.fold_of(instance), instance.stages());
        let (queue, partial) = (
            self.station(plan.release),
            self.network.code(fold.index).fold.and_then(|it| it.partial),
        );
        let mut states = InKeyOrder::new(&queue.layout, queue.plan.splits, &plan.keys, states);
        let frame = partial.map(|(_, merge)| {
            (WorkerShared::with_ports(self.network.clone(), self.buffers.clone()), merge)
        });
        #[expect(unsafe_code, reason = "it calls generated code")]
        let merge = |into: *mut u64, from: *const u64| {
            let ((frame, _), merge) = frame.as_ref().expect("only partial states share a replica");
            // SAFETY: no other thread has the frame, and these are two cells of its fold that hold states.
            unsafe { frame.merge(*merge, into, from) };
        };
        let most = (BATCH_WORDS / queue.layout.width()).clamp(1, self.limits.batch_records);
        while self.has_complete_states() {
            let mut batch = Batch::with_capacity(&queue.layout, most);
            while batch.len() < most
                && let Some(state) = states.next(merge)
            {
                self.push_numbered(queue, state, &mut batch);
            }
            if batch.is_empty() {
                return;
            }
            let (field_bytes, mut outbox) =
                (batch.iter().map(|state| state.field_bytes()).sum(), Outbox::new(self));
            self.weigh(&mut batch, field_bytes);
            self.count_records(batch.len() as i64);
            outbox.deliver(Delivery::Records(RoutedBatch::new(
                queue.index,
                stages.clone(),
                false,
                batch,
            )));
            outbox.finish();
            if waits {
                backpressure::wait_for_room(self, queue.index);
            }
        }
    }

    /// Adds a state to a batch, with a new sequence number for each deterministic combinator around
    /// it.
    fn push_numbered(&self, queue: &Station, state: Owned, batch: &mut Batch) {
        if queue.input_orders.is_empty() {
            return batch.push(state);
        }
        let (mut words, mut release_counters) =
            (vec![0; queue.layout.width()], self.release_counters.lock().unwrap());
        let mut state = state.move_to(&queue.layout, &mut words);
        for (depth, buffer) in Ledger::all(&queue.input_orders) {
            let rank = match (&self.ranks, self.station(buffer).plan.home) {
                (None, _) => 0,
                (Some(_), Home::Rank(rank)) => rank,
                (Some(ranks), Home::Key(word)) => {
                    ranks.placing(self.plan(), &queue.plan, word, state.view()) as u32
                }
            };
            let number = release_counters.entry((buffer, rank)).or_default();
            state.set_seq_no(depth, SeqNo::of_released(*number, rank).0);
            *number += 1;
        }
        batch.push(state.finish());
    }
}
