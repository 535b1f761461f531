//! The protocols by which one thread leaves work to another instead of blocking.

use std::sync::Arc;

use crate::explore::{Plain, bounded_outcomes, outcomes, spawn_on};
use crate::fifo_lock::FifoLock;
use crate::mailbox::Mailbox;

/// The message is plain memory too, which its sender writes and whoever handles it reads.
fn post(mailbox: &Mailbox<Plain, Plain>, digit: u32) {
    let mut guard = mailbox.post(Plain::of(digit)).map(|(mut guard, message)| {
        guard.state().append(message.get());
        guard
    });
    while let Some(mut held) = guard {
        held.drain(|state, message| state.append(message.get()));
        guard = held.release();
    }
}

/// The orders in which the messages of these senders are handled.
fn orders(senders: &'static [&'static [u32]], switches: Option<usize>) -> Vec<u32> {
    bounded_outcomes(switches, move || {
        let mailbox = Arc::new(Mailbox::new(Plain::default()));
        let send = |mailbox: &_, digits: &[u32]| digits.iter().for_each(|&it| post(mailbox, it));
        let spawn = |&digits| spawn_on(&mailbox, move |mailbox| send(mailbox, digits));
        let others = Vec::from_iter(senders[1..].iter().map(spawn));
        send(&mailbox, senders[0]);
        others.into_iter().for_each(|thread| thread.join().unwrap());
        let (mut guard, _) = mailbox.post(Plain::default()).expect("the mailbox is idle");
        guard.state().get()
    })
}

#[test]
fn a_mailbox_handles_each_message_once_and_in_its_senders_order() {
    assert_eq!(orders(&[&[3], &[1, 2]], None), [123, 132, 312]);
}

#[test]
fn a_mailbox_loses_no_message_of_three_senders() {
    assert_eq!(orders(&[&[1], &[2], &[3]], Some(4)), [123, 132, 213, 231, 312, 321]);
}

#[test]
fn a_fifo_lock_is_granted_once_to_each_who_asks() {
    /// Whoever frees the lock does the work of the next holder.
    fn request((lock, holders): &(FifoLock, Plain), who: u32) {
        let mut holder = lock.request(who).then_some(who);
        while let Some(who) = holder {
            holders.append(who);
            holder = lock.release();
        }
    }
    let orders = outcomes(|| {
        let shared = Arc::new((FifoLock::default(), Plain::default()));
        let other = spawn_on(&shared, |shared| [1, 2].map(|who| request(shared, who)));
        request(&shared, 3);
        other.join().unwrap();
        assert!(shared.0.request(4), "the lock is free");
        shared.1.get()
    });
    assert_eq!(orders, [123, 132, 312]);
}
