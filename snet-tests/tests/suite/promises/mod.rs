//! What a running network promises. No test here reads a clock: a broken promise shows as a wrong
//! record, a count, too much memory or a hang.

mod causal_exits;
mod concurrency;
mod faults;
pub mod idle;
mod meaning;
mod memory;
mod merges;
mod reentry;
mod slow_calls;
mod stages;
mod state;
mod waiting;
