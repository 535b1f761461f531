//! The lock around the process's ledger.
//!
//! Making or dropping a field asks the ledger, so neither may happen under the lock.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};

use super::ledger::Ledger;

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger::new());

thread_local! {
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
}

pub struct Locked(MutexGuard<'static, Ledger>);

pub fn lock() -> Locked {
    let locked = Locked(LEDGER.lock().unwrap());
    HOLDS_LOCK.set(true);
    locked
}

/// For a signal handler, which must not wait for the thread that it has interrupted.
pub fn lock_unless_held() -> Option<Locked> {
    (!HOLDS_LOCK.get()).then(lock)
}

impl Drop for Locked {
    fn drop(&mut self) {
        HOLDS_LOCK.set(false);
    }
}

impl Deref for Locked {
    type Target = Ledger;

    fn deref(&self) -> &Ledger {
        &self.0
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Ledger {
        &mut self.0
    }
}
