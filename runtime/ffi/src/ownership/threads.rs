//! Tells the threads that boxes start from those of the runtime.

use std::cell::Cell;
use std::sync::OnceLock;

use crate::emit::current_thread;

/// The main thread of a program. A host that embeds a network leaves it unset.
static MAIN_THREAD: OnceLock<usize> = OnceLock::new();

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Declares that every thread but the calling one and the runtime's belongs to a box. That is so in a
/// program, and not in a host that embeds a network.
pub fn check_foreign_threads() {
    _ = MAIN_THREAD.set(current_thread());
}

/// Declares that the calling thread is one of the runtime's workers.
pub fn mark_worker() {
    IS_WORKER.set(true);
}

/// The runtime's threads other than its workers are made by the standard library, with a name.
pub fn is_thread_of_a_box() -> bool {
    MAIN_THREAD.get().is_some_and(|&main| main != current_thread())
        && !IS_WORKER.get()
        && std::thread::current().name().is_none()
}
