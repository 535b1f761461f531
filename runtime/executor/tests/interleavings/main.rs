//! The executor's protocols, compiled against loom, which tries their interleavings.

#![expect(dead_code, reason = "the models use only part of each protocol")]

#[path = "../../src/fifo_lock.rs"]
mod fifo_lock;
#[path = "../../src/hazard.rs"]
mod hazard;
#[path = "../../src/idle_state.rs"]
mod idle_state;
#[path = "../../src/mailbox.rs"]
mod mailbox;
#[path = "../../src/parker.rs"]
mod parker;
#[path = "../../src/preemption/protocol.rs"]
mod protocol;
#[path = "../../src/wake_flag.rs"]
mod wake_flag;

mod exchange;
mod explore;
mod messages;
mod preemption;
mod sleeping;
mod sync;
