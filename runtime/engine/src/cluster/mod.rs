//! One run as a rank of an MPI job.
//!
//! Every rank has every station, and each record has a home rank at each. A parcel for another rank
//! goes to the [`Link`], and weighs on the local station's gauge until that rank has room for it. So
//! the stations before it are held back just as by a local one.

mod causal;
mod census;
mod link;
mod mpi;
mod wire;

use std::sync::OnceLock;
use std::thread::Thread;

use crossbeam_queue::SegQueue;
use snet_abi::{Home, Kind, Plan};
use snet_host::words;

pub use self::census::all_agree;
pub use self::link::Link;
pub use self::mpi::{Calls, Mpi};
use crate::batch::Batch;
use crate::parcel::{Parcel, rank};
use crate::record::half;
use crate::run::Run;
use crate::station::Station;
use crate::{fault, keepers};

enum Outgoing {
    Records(u32, Parcel),
    /// For rank 0.
    Fault(String),
}

pub struct Cluster {
    pub rank: u32,
    size: u32,
    /// One queue for all ranks, so that what is sent keeps the order of its causes.
    outgoing: SegQueue<Outgoing>,
    link: OnceLock<Thread>,
}

impl Cluster {
    pub fn new(mpi: &Mpi, plan: &Plan) -> Result<Cluster, String> {
        let (rank, size) = (mpi.rank(), mpi.size());
        if !mpi.has_threads() {
            return Err("this MPI lacks MPI_THREAD_SERIALIZED, which the runtime needs".into());
        }
        if size > keepers::MAX_RANKS {
            return Err(format!("a job can have at most {} ranks", keepers::MAX_RANKS));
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
        Ok(Cluster { rank, size, outgoing: SegQueue::new(), link: OnceLock::new() })
    }

    /// Whether a station may have records that belong on another rank.
    pub fn scatters(&self, home: Home) -> bool {
        home != Home::Rank(self.rank)
    }

    /// Ends the link's sleep.
    pub fn rouse(&self) {
        self.link.get().into_iter().for_each(Thread::unpark);
    }

    pub fn report_fault(&self, message: &str) {
        self.outgoing.push(Outgoing::Fault(message.into()));
        self.rouse();
    }

    /// Sends off the records that belong on other ranks, and returns the others.
    pub fn route(&self, run: &Run, parcel: Parcel) -> Option<Parcel> {
        let (station, mut local) = (&run.stations[parcel.target as usize], None);
        let parts = match station.plan.home {
            Home::Rank(home) => vec![(home, parcel.batch)],
            // A tally has no split values, but it goes back to where its turn was given out.
            Home::Key(_) if station.plan.kind == Kind::Collect => {
                let word = station.layout.turns[station.plan.collectors.len()];
                parcel.batch.partition(|record| keepers::rank_of(record[word]))
            }
            Home::Key(depth) => {
                let offset = station.layout.keys[depth as usize];
                parcel.batch.partition(|record| half(record, offset))
            }
        };
        for (home, batch) in parts {
            let part = Parcel::new(parcel.target, parcel.order, parcel.lane.clone(), batch);
            if home == self.rank {
                local = Some(part);
            } else if home < self.size {
                station.gauge.add(part.batch.load);
                station.gauge.raise_deepest_abroad(rank(&part.lane.stages));
                self.outgoing.push(Outgoing::Records(home, part));
                self.rouse();
            } else {
                self.refuse(run, station, home as i32, part.batch);
            }
        }
        local
    }

    #[cold]
    fn refuse(&self, run: &Run, station: &Station, home: i32, batch: Batch) {
        run.fail(|| {
            let site = words::station(&run.network.plan, &station.plan).1;
            let (record, last) = (fault::show(&station.layout, batch.record(0)), self.size - 1);
            format!("{site}: the record {record} is placed on rank {home}, but the job's ranks are 0 to {last}")
        });
        batch.records().for_each(|record| station.layout.release(record));
        run.count_records(-(batch.len() as i64));
    }
}
