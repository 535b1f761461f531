//! Threads, and the protocols between them. Nothing here knows of S-Net.
//!
//! A [`Pool`] runs tasks on a fixed number of worker slots. A [`Monitor`] preempts tasks that stay in
//! foreign code for long. Each protocol takes its atomics and locks from [`sync`], so that
//! `tests/interleavings` can compile the same source against loom.

mod affinity;
mod cpu_meter;
mod fifo_lock;
mod hazard;
mod idle_state;
mod mailbox;
mod pace;
mod parker;
mod pool;
pub mod preemption;
mod slot_parker;
mod spawner;
pub mod sync;
mod threads;
mod wake_flag;
mod worker;
mod worker_thread;

pub use fifo_lock::FifoLock;
pub use hazard::{Exchangeable, Hazard, Retired};
pub use mailbox::{Mailbox, MailboxGuard};
pub use pace::{Pace, SharedPace};
pub use parker::Parker;
pub use pool::{Client, Pool, PoolSettings};
pub use preemption::Monitor;
pub use slot_parker::SlotParker;
pub use spawner::{Spawner, WAKE_UP_NANOS};
pub use threads::{cannot_start_thread, thread_builder};
pub use wake_flag::WakeFlag;
pub use worker::Worker;

/// The size of a page of memory on x86-64.
pub const PAGE_BYTES: usize = 4096;
