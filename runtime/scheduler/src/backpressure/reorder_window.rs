//! Bounds the results that wait in a reorder buffer.
//!
//! Refusing the buffer's input would also stop the records that it waits for. So a buffer that holds
//! too much *closes its window*: the stations before it then run only the numbers that it waits for.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use snet_operators::{ReorderBuffer, SeqNo};

/// What the stations inside a deterministic combinator can see of its reorder buffer.
pub struct ReorderWindow {
    members: Vec<u32>,
    usual_bound: usize,
    /// Only the buffer's dispatcher changes this.
    bound: AtomicUsize,
    /// For each rank on which the window is closed, the number that each bucket waits for.
    heads: Mutex<BTreeMap<u32, Vec<u64>>>,
    /// Whether `heads` is empty.
    is_open: AtomicBool,
}

impl ReorderWindow {
    pub(crate) fn new(members: Vec<u32>, usual_bound: usize) -> ReorderWindow {
        let (bound, heads) = (usual_bound.into(), Mutex::default());
        ReorderWindow { members, usual_bound, bound, heads, is_open: true.into() }
    }

    /// The stations inside the combinator, which must be poked when the window changes.
    pub(crate) fn members(&self) -> &[u32] {
        &self.members
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub(crate) fn is_open_on(&self, rank: u32) -> bool {
        !self.heads.lock().unwrap().contains_key(&rank)
    }

    /// Whether records with this number may be processed: the window on the number's rank is open,
    /// or its buffer waits for this very number.
    pub(crate) fn awaits(&self, seq_no: SeqNo) -> bool {
        let all = self.heads.lock().unwrap();
        let head = |heads: &Vec<u64>| heads.get(seq_no.bucket()).copied().unwrap_or(0);
        all.get(&seq_no.rank()).is_none_or(|heads| seq_no.ahead_of(head(heads)) <= 0)
    }

    /// Whether the buffer's dispatcher has to [update](ReorderWindow::update) the window.
    pub(crate) fn may_be_stale(&self, buffer: &ReorderBuffer) -> bool {
        !self.is_open() || buffer.bytes() > self.usual_bound
    }

    /// Opens, closes or moves the window to match this rank's buffer. Returns whether it has
    /// changed, so that the members must be poked.
    pub(crate) fn update(&self, rank: u32, buffer: &ReorderBuffer) -> bool {
        if buffer.bytes() < self.usual_bound / 2 {
            self.bound.store(self.usual_bound, Relaxed);
        }
        let is_closed = buffer.bytes() > self.bound.load(Relaxed);
        (is_closed || !self.is_open()) && self.set_heads(rank, is_closed.then(|| buffer.heads()))
    }

    /// Lets the buffer hold twice what it does.
    pub(crate) fn widen(&self, buffer: &ReorderBuffer) {
        self.bound.fetch_max(2 * buffer.bytes(), Relaxed);
    }

    /// The numbers that a rank's buffer waits for, if its window is closed.
    pub fn heads(&self, rank: u32) -> Option<Vec<u64>> {
        if self.is_open() { None } else { self.heads.lock().unwrap().get(&rank).cloned() }
    }

    /// Closes a rank's window at these numbers, or opens it for `None`. Returns whether that
    /// changed anything.
    pub fn set_heads(&self, rank: u32, heads: Option<Vec<u64>>) -> bool {
        let mut all = self.heads.lock().unwrap();
        let has_changed = all.get(&rank) != heads.as_ref();
        match heads {
            Some(heads) => all.insert(rank, heads),
            None => all.remove(&rank),
        };
        self.is_open.store(all.is_empty(), Relaxed);
        has_changed
    }
}
