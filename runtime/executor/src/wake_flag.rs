//! Lets a thread sleep until there is news, at no cost to those who make news while it is awake.
//!
//! The sleeper sets the flag and then looks for news. The others publish news and then look at the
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
    /// Must follow each publication of news.
    #[inline]
    pub fn notify(&self, fence: impl FnOnce()) {
        fence();
        if self.is_asleep.load(Relaxed) && self.is_asleep.swap(false, Relaxed) {
            self.parker.unpark(());
        }
    }

    /// Sleeps unless there is news, and may wake without any. Returns false if the flag is closed
    /// and there was none.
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
