//! The biased lock, between its owner, the monitor and a guest, which is a thread that foreign code
//! has started.

use std::sync::Arc;

use crate::explore::{Plain, bounded_outcomes, outcomes, spawn_on};
use crate::protocol::{FENCED, Preemption, REQUESTED};
use crate::sync::Ordering::{Relaxed, Release};
use crate::sync::{AtomicU32, heavy_fence};

/// The digit that each party appends to the task's state.
const OWNER: u32 = 1;
const MONITOR: u32 = 2;
const GUEST: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Fences {
    Asymmetric,
    /// The kernel has refused `membarrier`, so the owner's machine code passes no fence at all.
    Refused,
}

/// A task whose thread is in foreign code.
struct Task {
    fences: Fences,
    busy: AtomicU32,
    request: AtomicU32,
    state: Plain,
}

/// Each method returns whether it served the monitor's request.
impl Task {
    fn new(fences: Fences) -> Arc<Task> {
        let request = AtomicU32::new(if fences == Fences::Refused { FENCED } else { 0 });
        Arc::new(Task { fences, busy: AtomicU32::new(0), request, state: Plain::default() })
    }

    fn lock(&self) -> Preemption<'_> {
        Preemption { busy: &self.busy, request: &self.request }
    }

    fn emit(&self) -> bool {
        let lock = self.lock();
        let requests = match self.fences {
            Fences::Asymmetric => lock.enter(),
            Fences::Refused => {
                self.busy.store(1, Relaxed);
                if lock.has_requests() { lock.attend() } else { 0 }
            }
        };
        self.state.append(OWNER);
        lock.leave();
        requests & REQUESTED != 0
    }

    /// A guest runs the owner's emit function, which ends by clearing `busy`.
    fn emit_as_guest(&self) -> bool {
        let requests = self.lock().enter_as_guest();
        self.state.append(GUEST);
        self.busy.store(0, Release);
        self.lock().leave_as_guest();
        requests & REQUESTED != 0
    }

    fn preempt(&self) -> bool {
        self.lock().request();
        heavy_fence();
        self.lock().try_preempt(|| self.state.append(MONITOR))
    }
}

const BOTH: [Fences; 2] = [Fences::Asymmetric, Fences::Refused];

fn assert_served_once(answers: &[bool]) {
    assert_eq!(answers.iter().filter(|&&served| served).count(), 1, "{answers:?}");
}

#[test]
fn the_monitor_excludes_the_owner_and_one_of_them_serves_the_request() {
    for fences in BOTH {
        let orders = bounded_outcomes(4, move || {
            let task = Task::new(fences);
            let monitor = spawn_on(&task, Task::preempt);
            assert_served_once(&[task.emit(), task.emit(), monitor.join().unwrap(), task.emit()]);
            task.state.get()
        });
        assert_eq!(orders, [111, 1121, 1211, 2111]);
    }
}

#[test]
fn a_guest_excludes_the_owner() {
    for fences in BOTH {
        let orders = |own, others| {
            bounded_outcomes(3, move || {
                let task = Task::new(fences);
                let guest = spawn_on(&task, move |task| (0..others).any(|_| task.emit_as_guest()));
                assert!(!(0..own).any(|_| task.emit()) && !guest.join().unwrap());
                task.state.get()
            })
        };
        assert_eq!([orders(2, 1), orders(1, 2)], [[113, 131, 311], [133, 313, 331]]);
    }
}

#[test]
fn a_guest_excludes_the_monitor_and_the_request_is_served_once() {
    for fences in BOTH {
        let orders = outcomes(move || {
            let task = Task::new(fences);
            let monitor = spawn_on(&task, Task::preempt);
            assert_served_once(&[task.emit_as_guest(), monitor.join().unwrap(), task.emit()]);
            task.state.get()
        });
        assert_eq!(orders, [31, 231, 321]);
    }
}

#[test]
fn the_monitor_excludes_an_owner_that_follows_a_guest() {
    for fences in BOTH {
        let orders = bounded_outcomes(4, move || {
            let task = Task::new(fences);
            let monitor = spawn_on(&task, Task::preempt);
            let served = [task.emit_as_guest(), task.emit(), monitor.join().unwrap(), task.emit()];
            assert_served_once(&served);
            task.state.get()
        });
        assert_eq!(orders, [311, 2311, 3121, 3211]);
    }
}

#[test]
fn the_owner_a_guest_and_the_monitor_exclude_each_other() {
    for fences in BOTH {
        let orders = bounded_outcomes(2, move || {
            let task = Task::new(fences);
            let others = [spawn_on(&task, Task::preempt), spawn_on(&task, Task::emit_as_guest)];
            let own = task.emit();
            let [monitor, guest] = others.map(|thread| thread.join().unwrap());
            let order = task.state.get();
            assert_served_once(&[own, monitor, guest, task.emit()]);
            order
        });
        assert_eq!(orders, [13, 31, 123, 132, 213, 231, 312, 321]);
    }
}
