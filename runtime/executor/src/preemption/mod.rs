//! Preemption: taking over a task's state while its thread is in foreign code.
//!
//! Tasks take many items and hand on their results late, on the bet that each item is quick. The
//! [`Monitor`] notices a task that has made no progress for a tick. [`Preemption`] then lets it lock
//! the task's state although the task's thread is still inside a call. What is done with that state
//! is up to the [`Preemptible`].

mod monitor;
mod protocol;

pub use monitor::{Heartbeat, Monitor, Preemptible};
pub use protocol::{FENCED, Preemption, REQUESTED};
