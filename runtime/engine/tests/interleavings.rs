//! The engine's lock-free protocols, compiled against loom, which tries every interleaving.

#![expect(dead_code, reason = "the models use only part of each protocol")]

#[path = "../src/sync/credit.rs"]
mod credit;
#[path = "../src/sync/mailbox.rs"]
mod mailbox;
#[path = "../src/sync/roster.rs"]
mod roster;
#[path = "../src/sync/seizure.rs"]
mod seizure;

mod atomic {
    pub use loom::sync::atomic::*;
    pub use loom::thread::yield_now;
}

use loom::cell::Cell;
use loom::sync::Arc;
use loom::thread::spawn;

use self::atomic::Ordering::{Relaxed, Release, SeqCst};
use self::atomic::{AtomicBool, AtomicU32, fence};
use self::credit::{Credit, LIMIT};
use self::mailbox::Mailbox;
use self::roster::Roster;
use self::seizure::{NUDGED, Seizure};

/// Plain memory, in which loom reports any two accesses that nothing orders.
#[derive(Default)]
struct Plain(Cell<u32>);

// SAFETY: loom runs one thread at a time.
unsafe impl Sync for Plain {}

impl Plain {
    fn append(&self, digit: u32) {
        self.0.set(10 * self.0.get() + digit);
    }
}

/// The message is plain memory too, which its sender writes and whoever handles it reads.
fn post(mailbox: &Mailbox<Plain, Plain>, digit: u32) {
    let message = Plain::default();
    message.append(digit);
    let mut claim = mailbox.post(message).map(|(mut claim, message)| {
        claim.state().append(message.0.get());
        claim
    });
    while let Some(mut held) = claim {
        held.drain(|state, message| state.append(message.0.get()));
        claim = held.release();
    }
}

#[test]
fn a_mailbox_handles_each_message_once_and_in_its_senders_order() {
    loom::model(|| {
        let mailbox = Arc::new(Mailbox::new(Plain::default()));
        let shared = mailbox.clone();
        let other = spawn(move || [1, 2].map(|digit| post(&shared, digit)));
        post(&mailbox, 3);
        other.join().unwrap();
        let (mut claim, _) = mailbox.post(Plain::default()).expect("the mailbox is idle");
        assert!([312, 132, 123].contains(&claim.state().0.get()));
    });
}

#[test]
fn a_task_is_seen_by_the_last_searcher_or_calls_up_another() {
    for finds_other_work in [false, true] {
        loom::model(move || {
            let shared = Arc::new((Roster::new(2), AtomicBool::new(false)));
            assert!(shared.0.call_up(0));
            let own = shared.clone();
            let searcher = spawn(move || {
                let (roster, has_task) = &*own;
                if finds_other_work {
                    roster.end_search()
                } else {
                    roster.vacate()
                }
                has_task.load(Relaxed) && roster.call_up(0)
            });
            shared.1.store(true, Relaxed);
            let called = shared.0.call_up(0);
            assert!(searcher.join().unwrap() != called, "one worker comes, and only one");
        });
    }
}

#[test]
fn a_call_that_parks_is_resumed() {
    loom::model(|| {
        let credit = Arc::new(Credit::default());
        credit.borrow();
        let own = credit.clone();
        let call = spawn(move || {
            (1..LIMIT).for_each(|_| own.borrow());
            own.park()
        });
        let resumes = credit.repay(1);
        assert_eq!(call.join().unwrap(), resumes);
        assert_eq!(credit.owed(), LIMIT - 1);
    });
}

#[derive(Default)]
struct Frame {
    busy: AtomicU32,
    request: AtomicU32,
    contents: Plain,
}

impl Frame {
    fn seizure(&self) -> Seizure<'_> {
        Seizure { busy: &self.busy, request: &self.request }
    }

    /// What `C4SNetOut` does. The fence stands for the one that `membarrier` puts here when it matters.
    fn emit(&self) -> u32 {
        self.busy.store(1, Relaxed);
        fence(SeqCst);
        let requests = if self.request.load(Relaxed) == 0 { 0 } else { self.seizure().attend() };
        self.contents.append(1);
        self.busy.store(0, Release);
        requests
    }
}

#[test]
fn a_frame_has_one_user_at_a_time_and_a_nudge_is_served_once() {
    loom::model(|| {
        let frame = Arc::new(Frame::default());
        let own = frame.clone();
        let owner = spawn(move || own.emit() | own.emit());
        frame.seizure().nudge();
        fence(SeqCst);
        let seized = frame.seizure().try_seize(|| frame.contents.append(2));
        let requests = owner.join().unwrap() | frame.emit();
        assert!(seized != (requests & NUDGED != 0));
    });
}
