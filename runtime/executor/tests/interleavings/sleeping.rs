//! The protocols by which threads sleep and are woken. Loom reports a lost wake-up as a deadlock.

use std::sync::Arc;

use crate::explore::{Plain, bounded_outcomes, outcomes, spawn_on};
use crate::idle_state::IdleState;
use crate::parker::Parker;
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, AtomicU32, heavy_fence, light_fence};
use crate::wake_flag::WakeFlag;

#[test]
fn exactly_one_worker_is_woken_for_a_task_that_comes_as_the_last_search_ends() {
    for stop_searching in [IdleState::end_search, IdleState::vacate] {
        let wakers = outcomes(move || {
            let shared = Arc::new((IdleState::new(2), AtomicBool::default()));
            assert!(shared.0.wake_one(0));
            let searcher = spawn_on(&shared, move |(idle, has_task)| {
                stop_searching(idle);
                has_task.load(Relaxed) && idle.wake_one(0)
            });
            shared.1.store(true, Relaxed);
            (shared.0.wake_one(0), searcher.join().unwrap())
        });
        assert_eq!(wakers, [(false, true), (true, false)]);
    }
}

#[test]
fn a_reserved_slot_stays_vacant() {
    let results = outcomes(|| {
        let idle = Arc::new(IdleState::new(2));
        let fill =
            |idle: &IdleState| u32::from(idle.wake_one(1).then(|| idle.end_search()).is_some());
        let other = spawn_on(&idle, fill);
        (fill(&idle) + other.join().unwrap(), idle.vacant())
    });
    assert_eq!(results, [(1, 1)]);
}

#[test]
fn the_last_worker_to_leave_sees_that_all_slots_are_vacant() {
    let results = outcomes(|| {
        let idle = Arc::new(IdleState::new(2));
        assert!(idle.wake_one(0));
        idle.end_search();
        assert!(idle.wake_one(0) && idle.start_search() == 1);
        let leave = |idle: &IdleState| {
            idle.vacate();
            idle.all_vacant()
        };
        let other = spawn_on(&idle, leave);
        leave(&idle) | other.join().unwrap()
    });
    assert_eq!(results, [true]);
}

#[test]
fn a_parked_thread_gets_its_value_once_even_if_the_parker_is_then_closed() {
    let results = outcomes(|| {
        let parker = Arc::new(Parker::<Plain>::default());
        let sleeper =
            spawn_on(&parker, |parker| [(); 2].map(|()| parker.park().map(|it| it.get())));
        parker.unpark(Plain::of(7));
        parker.close();
        sleeper.join().unwrap()
    });
    assert_eq!(results, [[Some(7), None]]);
}

#[test]
fn closing_a_parker_ends_every_wait() {
    let results = outcomes(|| {
        let parker = Arc::new(Parker::<u32>::default());
        let sleepers = [(); 2].map(|()| spawn_on(&parker, Parker::park));
        parker.close();
        sleepers.map(|sleeper| sleeper.join().unwrap())
    });
    assert_eq!(results, [[None, None]]);
}

/// The monitor sleeps until it has seen every heartbeat. Returns whether it ever found no new
/// heartbeat.
fn watch(workers: usize, beats: u32) -> bool {
    let shared = Arc::new((WakeFlag::default(), [(); 2].map(|()| AtomicU32::new(0))));
    let work = |worker: usize| {
        spawn_on(&shared, move |(flag, heartbeats)| {
            for beat in 1..=beats {
                heartbeats[worker].store(beat, Relaxed);
                flag.notify(light_fence);
            }
        })
    };
    let threads = Vec::from_iter((0..workers).map(work));
    let total = || shared.1[..workers].iter().map(|it| it.load(Relaxed)).sum::<u32>();
    let (mut seen, mut has_slept) = (0, false);
    while seen < workers as u32 * beats {
        assert!(shared.0.wait(heavy_fence, || {
            let before = std::mem::replace(&mut seen, total());
            has_slept |= seen == before;
            seen != before
        }));
    }
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    has_slept
}

#[test]
fn the_monitor_sleeps_through_no_heartbeat() {
    assert_eq!(bounded_outcomes(4, || watch(1, 2)), [false, true]);
    assert_eq!(bounded_outcomes(2, || watch(2, 1)), [false, true]);
}

#[test]
fn closing_a_wake_flag_ends_the_sleep() {
    let results = outcomes(|| {
        let flag = Arc::new(WakeFlag::default());
        let monitor = spawn_on(&flag, |flag| flag.wait(heavy_fence, || false));
        flag.close();
        monitor.join().unwrap()
    });
    assert_eq!(results, [false]);
}
