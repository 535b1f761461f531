//! The boundary between the runtime and machine code: what generated code is called with, and the
//! functions that it and the boxes call.
//!
//! Nothing here decides what runs when. Each event that needs a decision goes to the [`Callbacks`] of
//! the running job.

mod box_failure;
mod checked;
mod doubtful_out;
mod dynamic;
mod emit;
mod emitters;
mod hosted;
mod inlined;
mod keys;
mod lending;
mod network;
mod ownership;
mod parameters;
mod ports;
mod running_call;
mod running_record;
mod sac;
mod services;
mod stack;
mod stack_offset;
mod strip;
mod word_out;
mod worker_shared;
mod wrong_handle;

pub use dynamic::{DynamicBoxes, Function, OldCode};
pub use inlined::{InlinedCode, LoopEnd};
pub use keys::set_key_secret;
pub use network::{CellFunctions, FoldFunctions, Network, PairFunctions, StationCode};
pub use ownership::check_foreign_threads;
pub use parameters::ParameterWords;
pub use ports::{BufferPool, PortSize, Ports};
pub use strip::{Position, Strip};
pub use worker_shared::{Callbacks, WorkerShared};
