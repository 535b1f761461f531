//! Hazard pointers: a value that readers use without writing anything shared, and that a writer can exchange.
//!
//! A reader puts the pointer that it has loaded into its own [`Hazard`], passes a light fence, and loads the pointer
//! again. A writer exchanges the pointer, passes a heavy fence, and looks at every hazard. So either the reader sees
//! the new pointer and starts again, or the writer sees the hazard and waits until it changes.

use std::ptr;

use crate::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{AtomicPtr, back_off, heavy_fence, light_fence};

/// The value that one reader is using, if any.
pub struct Hazard<T>(AtomicPtr<T>);

impl<T> Default for Hazard<T> {
    fn default() -> Self {
        Hazard(AtomicPtr::new(ptr::null_mut()))
    }
}

impl<T> Hazard<T> {
    /// Ends the reader's use of its value.
    #[inline]
    pub fn clear(&self) {
        // ORDERING: the reader's uses come before the writer's Acquire in `Retired::reclaim`.
        self.0.store(ptr::null_mut(), Release);
    }
}

pub struct Exchangeable<T>(AtomicPtr<T>);

impl<T: Send + Sync> Exchangeable<T> {
    pub fn new(value: T) -> Self {
        Exchangeable(AtomicPtr::new(Box::into_raw(Box::new(value))))
    }

    /// The result is valid until the hazard is cleared or used again, and for as long as `self` is.
    #[inline]
    pub fn protect(&self, hazard: &Hazard<T>) -> *const T {
        let mut seen = self.0.load(Relaxed);
        loop {
            // ORDERING: like `clear`, this may end the use of an earlier value.
            hazard.0.store(seen, Release);
            light_fence();
            // ORDERING: pairs with the exchange, which publishes the value.
            let now = self.0.load(Acquire);
            if now == seen {
                return now;
            }
            seen = now;
        }
    }

    pub fn exchange(&self, value: T) -> Retired<T> {
        let old = self.0.swap(Box::into_raw(Box::new(value)), AcqRel);
        heavy_fence();
        Retired(old)
    }
}

impl<T> Drop for Exchangeable<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and no reader outlives `self`.
        drop(unsafe { Box::from_raw(self.0.load(Acquire)) });
    }
}

/// A value that no reader will start to use.
#[must_use]
pub struct Retired<T>(*mut T);

// SAFETY: it owns the value, which readers only share.
unsafe impl<T: Send + Sync> Send for Retired<T> {}

impl<T> Retired<T> {
    /// Waits until no reader uses the value, and drops it.
    ///
    /// # Safety
    ///
    /// The hazards must include each that was passed to `protect` before the exchange returned.
    pub unsafe fn reclaim<'a>(self, hazards: impl IntoIterator<Item = &'a Hazard<T>>)
    where
        T: 'a,
    {
        for hazard in hazards {
            (0..).take_while(|_| hazard.0.load(Acquire) == self.0).for_each(back_off);
        }
        // SAFETY: the pointer came from a box, and the module's comment says why no reader has it.
        drop(unsafe { Box::from_raw(self.0) });
    }
}
