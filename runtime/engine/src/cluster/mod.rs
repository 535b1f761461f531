//! One run as a rank of an MPI job.
//!
//! Every rank has every station, and each record has a home rank at each. A batch for another rank
//! goes to the [`Link`], and counts in the local station's load until that rank has room for it. So
//! the stations before it are held back just as by a local one.

mod abort;
mod causal;
mod credit;
mod exchange;
mod export;
mod link;
mod mpi;
mod release;
mod termination;
mod wire;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::thread::Thread;

use snet_abi::{Home, Plan, StationPlan};
use snet_host::{RecordFault, words};
use snet_operators::MAX_RANKS;
use snet_record::Record;
use snet_scheduler::{Delivery, Ranks, Run};

pub use self::abort::abort_job;
use self::exchange::Item;
pub use self::link::Link;
pub use self::mpi::{Calls, Mpi};

/// Every rank must call this before its run, so that a field has the same key on all.
pub fn share_key_secret(mpi: &mut Mpi) {
    let sum = mpi.wait_for_sum(&snet_record::draw_hash_secret());
    snet_ffi::set_key_secret([sum[0], sum[1]]);
}

pub struct Cluster {
    rank: u32,
    size: u32,
    /// One queue for all ranks, so that what is sent keeps the order of its causes.
    outgoing: Mutex<Vec<(u32, Item)>>,
    link: OnceLock<Thread>,
    has_lost_a_record: AtomicBool,
}

impl Cluster {
    pub fn new(mpi: &Mpi, plan: &Plan) -> Result<Cluster, String> {
        let (rank, size) = (mpi.rank(), mpi.size());
        if !mpi.has_threads() {
            return Err("this MPI lacks MPI_THREAD_SERIALIZED, which the runtime needs".into());
        }
        if size > MAX_RANKS {
            return Err(format!("a job can have at most {MAX_RANKS} ranks"));
        }
        for station in &plan.stations {
            if let Home::Rank(home) = station.home
                && home >= size
            {
                let (site, last) = (words::station(plan, station).1, size - 1);
                return Err(format!(
                    "{site}: this is placed on rank {home}, but the job's ranks are 0 to {last}"
                ));
            }
        }
        Ok(Cluster {
            rank,
            size,
            outgoing: Mutex::default(),
            link: OnceLock::new(),
            has_lost_a_record: false.into(),
        })
    }

    fn wake_link(&self) {
        if let Some(link) = self.link.get() {
            link.unpark();
        }
    }

    /// Sends a record's fault to rank 0, which decides whether the run goes on. Unless the run
    /// keeps going, only the first is sent.
    pub fn report_record_fault(&self, fault: &dyn Fn() -> RecordFault, keeps_going: bool) {
        if !self.has_lost_a_record.swap(true, Relaxed) || keeps_going {
            let item = Item::RecordFault(fault().encode());
            self.outgoing.lock().unwrap().push((0, item));
            self.wake_link();
        }
    }

    /// Whether this rank has reported a record's fault to rank 0. It is never true on rank 0
    /// itself.
    pub fn has_lost_a_record(&self) -> bool {
        self.has_lost_a_record.load(Relaxed)
    }

    pub fn report_fault(&self, message: &str) {
        self.outgoing.lock().unwrap().push((0, Item::Fault(message.into())));
        self.wake_link();
    }
}

impl Ranks for Cluster {
    fn own_rank(&self) -> u32 {
        self.rank
    }

    /// What one delivery causes may come round a feedback, and must not overtake another. So the
    /// queue stays locked until the local deliveries are made, and the link then gets all remote
    /// ones together.
    fn route(&self, run: &Run, deliveries: &mut Vec<Delivery>, deliver: &mut dyn FnMut(Delivery)) {
        let mut leaving = export::take_remote(self, run, deliveries);
        if leaving.is_empty() {
            return deliveries.drain(..).for_each(deliver);
        }
        let mut outgoing = self.outgoing.lock().unwrap();
        outgoing.append(&mut leaving);
        deliveries.drain(..).for_each(deliver);
        drop(outgoing);
        self.wake_link();
    }

    fn placing(&self, plan: &Plan, station: &StationPlan, word: u32, record: Record) -> i64 {
        let (ty, word) =
            (plan.labels[station.split_tags[word as usize] as usize].ty, word as usize);
        let low = record.key(word);
        match ty.key_words() as usize {
            1 => (low as i32).into(),
            2 => i64::from(record.key(word + 1)) << 32 | i64::from(low),
            words => {
                let mix = |hash: u64, at| {
                    (hash ^ hash >> 32 ^ u64::from(record.key(at)))
                        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                };
                ((((word..word + words).fold(0, mix) >> 32) * u64::from(self.size)) >> 32) as i64
            }
        }
    }

    fn halt(&self) {
        let others = (0..self.size).filter(|&peer| peer != self.rank);
        self.outgoing.lock().unwrap().extend(others.map(|peer| (peer, Item::Halt)));
        self.wake_link();
    }

    fn idled(&self) {
        self.wake_link();
    }
}
