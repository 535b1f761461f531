//! State that is changed by messages, without blocking.
//!
//! A sender that finds the mailbox idle locks it and handles its own message. One that finds it
//! locked pushes the message on a list and leaves at once; the holder of the guard cannot give it
//! up until the list is empty.

use std::cell::UnsafeCell;
use std::ptr;

use crate::sync::AtomicPtr;
use crate::sync::Ordering::{Acquire, Relaxed, Release};

struct Node<M> {
    message: M,
    next: *mut Node<M>,
}

pub struct Mailbox<M, S> {
    /// [`idle`] while the mailbox is unlocked. Otherwise the newest message, or null if there is
    /// none.
    head: AtomicPtr<Node<M>>,
    state: UnsafeCell<S>,
}

// SAFETY: messages move to the holder of the guard, who alone reaches the state.
unsafe impl<M: Send, S: Send> Sync for Mailbox<M, S> {}

/// The value of `head` in an unlocked mailbox. No node has this address.
fn idle<M>() -> *mut Node<M> {
    ptr::without_provenance_mut(1)
}

impl<M, S> Mailbox<M, S> {
    pub fn new(state: S) -> Self {
        Mailbox { head: AtomicPtr::new(idle()), state: UnsafeCell::new(state) }
    }

    /// Leaves the message with the holder of the guard, or else returns it with the guard.
    #[inline]
    pub fn post(&self, message: M) -> Option<(MailboxGuard<'_, M, S>, M)> {
        // ORDERING: locking acquires the state from the last `release`.
        match self.head.compare_exchange(idle(), ptr::null_mut(), Acquire, Relaxed) {
            Ok(_) => Some((MailboxGuard(self), message)),
            Err(head) => self.push(message, head),
        }
    }

    fn push(&self, message: M, mut head: *mut Node<M>) -> Option<(MailboxGuard<'_, M, S>, M)> {
        let node = Box::into_raw(Box::new(Node { message, next: ptr::null_mut() }));
        loop {
            let swapped = if head == idle() {
                self.head.compare_exchange(head, ptr::null_mut(), Acquire, Relaxed)
            } else {
                // SAFETY: no other thread has seen the node yet.
                unsafe { (*node).next = head };
                // ORDERING: publishes the node to `drain`.
                self.head.compare_exchange(head, node, Release, Relaxed)
            };
            match swapped {
                Ok(_) if head == idle() => {
                    // SAFETY: the node came from a box and was never published.
                    return Some((MailboxGuard(self), unsafe { Box::from_raw(node) }.message));
                }
                Ok(_) => return None,
                Err(now) => head = now,
            }
        }
    }
}

/// The right to a mailbox's state, and the duty to handle its messages.
#[must_use]
pub struct MailboxGuard<'a, M, S>(&'a Mailbox<M, S>);

impl<M, S> MailboxGuard<'_, M, S> {
    pub fn state(&mut self) -> &mut S {
        // SAFETY: there is one guard at a time, and it is borrowed.
        unsafe { &mut *self.0.state.get() }
    }

    /// Handles the messages that have come, oldest first.
    #[inline]
    pub fn drain(&mut self, mut handle: impl FnMut(&mut S, M)) {
        if self.0.head.load(Relaxed).is_null() {
            return;
        }
        let (mut newest, mut oldest) =
            (self.0.head.swap(ptr::null_mut(), Acquire), ptr::null_mut());
        while !newest.is_null() {
            // SAFETY: the swap made the whole list ours.
            let older = unsafe { std::mem::replace(&mut (*newest).next, oldest) };
            (oldest, newest) = (newest, older);
        }
        while !oldest.is_null() {
            // SAFETY: each node came from a box, and is visited once.
            let node = unsafe { Box::from_raw(oldest) };
            oldest = node.next;
            handle(self.state(), node.message);
        }
    }

    /// Unlocks the mailbox, or returns the guard because a message has come.
    #[inline]
    pub fn release(self) -> Option<Self> {
        self.0.head.compare_exchange(ptr::null_mut(), idle(), Release, Relaxed).err().map(|_| self)
    }
}
