//! Ordering: how streams stay in order while their jobs run side by side.
//!
//! | Order | Kept by |
//! |---|---|
//! | Within a stream | A [`Lane`], which holds a job's results until the jobs before it are done |
//! | A star's exits before its next stage | Delivery in the order of a station's ports |
//! | Across a pipeline | [`deliver_at_once`], and the claims that keep it behind earlier records |
//! | Of a deterministic combinator | Its sequencer and reorder buffer, told by a [`Ledger`] how many records each number has |

mod lane;
mod lanes;
mod ledger;

use smallvec::SmallVec;

pub use self::lane::{Lane, Replicas, Waiting};
pub use self::lanes::Lanes;
pub use self::ledger::Ledger;
use crate::station::Claim;
use crate::{Delivery, Outbox};

/// Delivers results of several stations so that none is worked on before all have arrived. Otherwise
/// what one of them causes could overtake another.
pub fn deliver_at_once(outbox: &mut Outbox, deliveries: &mut Vec<Delivery>) {
    let run = outbox.run;
    let mut targets: SmallVec<[u32; 8]> = deliveries.iter().map(Delivery::target).collect();
    targets.sort_unstable();
    targets.dedup();
    let needs_delay = targets.len() > 1;
    targets.retain(|&mut target| needs_delay && !run.station(target).is_output());
    targets.iter().for_each(|&target| run.station(target).occupancy().delay_jobs());
    run.route(deliveries, |delivery| outbox.deliver(delivery));
    for target in targets {
        if run.station(target).occupancy().release(Claim::Shared) {
            outbox.poke(target, target);
        }
    }
}
