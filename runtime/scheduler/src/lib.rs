//! Decides which records go through which station's code, when, and on which worker.
//!
//! | Module | Holds |
//! |---|---|
//! | `station` | What all threads share of a station, and the claims on it |
//! | `dispatcher` | A station's private state, and its choice of the next job |
//! | `job` | A worker's way through one job: alone in a lane, or as a pipeline over many stations |
//! | `ordering` | Keeping streams in order while their jobs run side by side |
//! | `backpressure` | Holding producers back |
//! | `release` | Releasing the states of folds when nothing moves |
//! | `job::preemption` | What a job gives up when a box call turns out slow |
//!
//! Streams and MPI come in as a [`Host`] and as [`Ranks`].

#![deny(unsafe_code)]

mod backpressure;
mod dispatcher;
mod environment;
mod inspection;
mod job;
mod ordering;
mod outbox;
mod release;
mod routing;
mod run;
mod settings;
mod station;
mod stress;

use snet_executor::sync;

pub use self::backpressure::{QueueLoad, ReorderWindow};
pub use self::environment::{Host, HostTask, Ranks};
pub use self::inspection::{Snapshot, Totals};
pub use self::outbox::Outbox;
pub use self::release::FoldInstance;
pub use self::routing::{Delivery, RoutedBatch};
pub use self::run::{Activity, Run};
pub use self::settings::{MAX_WORKERS, Settings};
