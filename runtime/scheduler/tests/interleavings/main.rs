//! The scheduler's protocols, compiled against loom, which tries their interleavings.

#![expect(dead_code, reason = "the models use only part of each protocol")]

#[path = "../../../executor/src/mailbox.rs"]
mod mailbox;
#[path = "../../src/station/occupancy.rs"]
mod occupancy;
#[path = "../../src/backpressure/queue_load.rs"]
mod queue_load;
#[path = "../../src/backpressure/unacked.rs"]
mod unacked;

#[path = "../../../executor/tests/interleavings/explore.rs"]
mod explore;
#[path = "../../../executor/tests/interleavings/sync.rs"]
mod sync;

mod backpressure;
mod claims;
mod dispatch;
mod flushes;
