//! One run as a rank of an MPI job.
//!
//! Every rank has every station, and each record has a home rank at each. A parcel for another rank
//! goes to the [`Link`], and weighs on the local station's gauge until that rank has room for it. So
//! the stations before it are held back just as by a local one.

mod accounts;
mod causal;
mod census;
mod export;
mod letter;
mod link;
mod mpi;
mod wire;

use std::sync::{Mutex, OnceLock};
use std::thread::Thread;

use snet_abi::{Home, Plan};
use snet_host::words;

pub use self::census::all_agree;
use self::letter::Item;
pub use self::link::Link;
pub use self::mpi::{Calls, Mpi};
use crate::keepers;

pub struct Cluster {
    pub rank: u32,
    size: u32,
    /// One queue for all ranks, so that what is sent keeps the order of its causes.
    outgoing: Mutex<Vec<(u32, Item)>>,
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
        Ok(Cluster { rank, size, outgoing: Mutex::default(), link: OnceLock::new() })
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
        self.outgoing.lock().unwrap().push((0, Item::Fault(message.into())));
        self.rouse();
    }
}
