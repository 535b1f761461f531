//! A first-come first-served lock whose waiters do not block: whoever frees it tells the next.

use std::collections::VecDeque;

use crate::sync::Mutex;

#[derive(Default)]
pub struct FifoLock {
    /// The id of the holder, followed by those of the waiters in order of arrival.
    queue: Mutex<VecDeque<u32>>,
}

impl FifoLock {
    /// Joins the queue, and returns whether that acquired the lock.
    pub fn request(&self, who: u32) -> bool {
        let mut queue = self.queue.lock().unwrap();
        queue.push_back(who);
        queue.len() == 1
    }

    /// Returns the new holder, whom the caller must tell.
    pub fn release(&self) -> Option<u32> {
        let mut queue = self.queue.lock().unwrap();
        queue.pop_front();
        queue.front().copied()
    }
}
