//! How a running network deals with its user: its files, input that it takes, messages, observers, traces and `-c`.
//!
//! All of it works from a [`Plan`](snet_abi::Plan), so that every target uses the same words.

#![deny(unsafe_code)]

mod admission;
mod concurrency;
pub mod console;
mod errors_file;
pub mod fault;
pub mod files;
mod observers;
pub mod out_call;
pub mod parameters;
pub mod process;
mod record_fault;
pub mod timeline;
mod waiting;
pub mod words;

pub use admission::{Admission, Misfits, Verdict};
pub use concurrency::Concurrency;
pub use errors_file::ErrorsFile;
pub use observers::{Observers, write_observation};
pub use parameters::Parameters;
pub use record_fault::{RecordFault, Subject};
pub use waiting::WaitingCells;
