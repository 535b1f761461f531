//! Records and their containers, on one thread.

mod batches;
mod references;
mod sample;
mod stores;
