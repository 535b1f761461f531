//! The host of a network on the MicroGrid. An [`Executable`] runs on `microgrid-sim`, while the
//! host reads and writes the record streams, and watches the chip for profiles and reports.

#![forbid(unsafe_code)]

mod activity;
mod block;
mod bottleneck;
mod cells;
mod entrance;
mod executable;
mod host;
mod long_double;
mod messages;
mod parameters;
mod profile;
mod rest;
mod trace;
mod watch;
mod wire;

pub use executable::{Executable, Options, Outcome, Streams, check_config, default_config};
pub use watch::Requests;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;
