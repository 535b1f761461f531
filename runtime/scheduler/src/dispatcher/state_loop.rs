//! Whether a job of a state loop's zip also runs the loop's body.
//!
//! It does if the body is quick. Slow calls go through the body's own stations, where they can overlap
//! and hold back no other replica. To change from the second way to the first, the zip waits until
//! those stations have drained.

use std::sync::atomic::Ordering::Relaxed;

use snet_abi::StateLoopPlan;

use super::Dispatcher;
use crate::Outbox;
use crate::backpressure::is_unhindered;
use crate::routing::{LaneKey, stages_behind};
use crate::station::{Claim, Station};

/// After this many failed attempts in a row to claim its body, a zip starts a job without it.
const MAX_REFUSALS: u32 = 64;

pub enum Body {
    Claimed,
    Unclaimed,
    /// The body is still busy. The zip starts no job now, and will be poked when it should try
    /// again.
    Draining,
}

impl Dispatcher {
    /// Tries to claim the body for the zip's next job. `takes_all` says whether that job will leave
    /// its lane empty.
    pub(super) fn claim_body(
        &mut self,
        (zip, plan): (&Station, &StateLoopPlan),
        (key, takes_all): (&LaneKey, bool),
        outbox: &mut Outbox,
    ) -> Body {
        let run = outbox.run;
        let body = || plan.body.iter().map(|&station| run.station(station));
        // The job feeds records back at once, so none may be waiting on that edge.
        let is_edge_empty = match key.overtakes {
            true => takes_all,
            false => {
                let port = &run.ports[plan.feedback as usize];
                let stages = stages_behind(port, &key.stages, zip.plan.stars);
                !self.lanes.contains(&LaneKey { stages, overtakes: true, shard: key.shard })
            }
        };
        if !is_edge_empty || zip.is_general.load(Relaxed) || !body().all(Station::is_quick) {
            return Body::Unclaimed;
        }
        if !body().all(|it| self.backpressure.has_room(zip.index, it, &key.stages, outbox)) {
            return Body::Draining;
        }
        if !body().all(|station| is_unhindered(run, station, &key.stages)) {
            return Body::Unclaimed;
        }
        let claimed = body().take_while(|it| it.occupancy().try_claim(Claim::Shared)).count();
        if claimed == plan.body.len() && !zip.has_unseen_feedback() {
            self.refusals = 0;
            return Body::Claimed;
        }
        for station in body().take(claimed) {
            if station.occupancy().release(Claim::Shared) {
                outbox.poke(station.index, station.index);
            }
        }
        self.refusals = (self.refusals + 1) % MAX_REFUSALS;
        if self.refusals == 0 { Body::Unclaimed } else { Body::Draining }
    }
}
