//! Lets one thread sleep until others publish work for it, at almost no cost to them while it is
//! awake.
//!
//! The sleeper sets the flag and then looks for work. The others publish work and then look at the
//! flag. Each passes a fence in between, so at least one of them sees what the other wrote. The
//! caller chooses the fences: two ordinary ones, or a light and a heavy one.

use crate::parker::Parker;
use crate::sync::AtomicBool;
use crate::sync::Ordering::Relaxed;

#[derive(Default)]
pub struct WakeFlag {
    is_asleep: AtomicBool,
    parker: Parker<()>,
}

impl WakeFlag {
    /// Wakes the sleeper, if it is asleep. It must be called after each publication of work.
    #[inline]
    pub fn notify(&self, fence: impl FnOnce()) {
        fence();
        if self.is_asleep.load(Relaxed) && self.is_asleep.swap(false, Relaxed) {
            self.parker.unpark(());
        }
    }

    /// Sleeps unless there is work, and may wake spuriously. Returns false if the flag is closed
    /// and there was no work.
    pub fn wait(&self, fence: impl FnOnce(), has_work: impl FnOnce() -> bool) -> bool {
        self.is_asleep.store(true, Relaxed);
        fence();
        let is_open = has_work() || self.parker.park().is_some();
        self.is_asleep.store(false, Relaxed);
        is_open
    }

    pub fn close(&self) {
        self.parker.close();
    }
}
