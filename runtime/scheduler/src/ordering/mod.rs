//! Ordering: how streams stay in order while their jobs run side by side.
//!
//! | Order | Kept by |
//! |---|---|
//! | Within a stream | A [`Lane`], which holds a job's results until the jobs before it are done |
//! | A star's exits before its next stage | [`hold_targets`], and between ranks delivery in the order of a station's ports |
//! | Across a pipeline | [`hold_targets`], and the claims that keep it behind earlier records |
//! | A star's next stage before what its later exits cause | [`hold_targets`] during delivery. At a cell, each batch's [`Arrival`] and a pipeline's choice of hops. |
//! | Of a deterministic combinator | Its sequencer and reorder buffer, told by a [`Ledger`] how many records each number has |

mod lane;
mod lanes;
mod ledger;

use smallvec::SmallVec;

pub use self::lane::{Arrival, Lane, Replicas, Waiting};
pub use self::lanes::Lanes;
pub use self::ledger::Ledger;
use crate::station::{Claim, Station};
use crate::{Delivery, Outbox, RoutedBatch, Run};

/// Delivers the results of one station, or else of several.
pub fn deliver(outbox: &mut Outbox, source: Option<&Station>, deliveries: &mut Vec<Delivery>) {
    let run = outbox.run;
    let held = hold_targets(run, source, deliveries);
    run.route(deliveries, |delivery| outbox.deliver(delivery));
    held.release(outbox);
}

/// Stations that start no job until a delivery is complete.
#[must_use]
pub struct HeldTargets(SmallVec<[u32; 8]>);

/// Ensures that none of the deliveries is worked on before all have arrived, where what one of them
/// causes could otherwise overtake another. That is so for the results of several stations. It is
/// also so if a star's exit leads back to the star, by way of a feedback or of the host.
pub fn hold_targets(
    run: &Run,
    source: Option<&Station>,
    deliveries: &mut [Delivery],
) -> HeldTargets {
    let mut targets = SmallVec::new();
    if deliveries.len() > 1 && source.is_none_or(|it| it.ends_a_stage) {
        deliveries.sort_by_key(|delivery| precedence(run, delivery));
        targets.extend(deliveries.iter().map(Delivery::target));
        targets.sort_unstable();
        targets.dedup();
        let needs_delay = targets.len() > 1;
        targets.retain(|&mut target| needs_delay && !run.station(target).is_output());
        targets.iter().for_each(|&target| run.station(target).occupancy().delay_jobs());
    }
    HeldTargets(targets)
}

/// Records that return to a cell must arrive before its new input. The host cannot be held, so it
/// comes last. A station on another rank cannot be held either, so records that may go there stay
/// behind a star's exits.
fn precedence(run: &Run, delivery: &Delivery) -> u8 {
    // Inlined, this tests the lane of a `Delivery::Deltas` too, and valgrind reports that.
    #[inline(never)]
    fn of_records(run: &Run, routed: &RoutedBatch) -> u8 {
        match run.station(routed.target) {
            cell if cell.is_return_lane(&routed.lane) && !cell.may_be_remote => 1,
            target if target.is_output() && !run.has_ranks() => 3,
            _ => 2,
        }
    }
    match delivery {
        Delivery::Deltas(..) => 0,
        Delivery::Records(routed) => of_records(run, routed),
    }
}

impl HeldTargets {
    pub fn release(self, outbox: &mut Outbox) {
        for target in self.0 {
            if outbox.run.station(target).occupancy().release(Claim::Shared) {
                outbox.poke(target, target);
            }
        }
    }
}
