//! The box calls that are under way, and the references to originals that they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::mistakes::Call;
use super::threads::is_thread_of_a_box;
use crate::emit::current_thread;

struct Running {
    frame: usize,
    thread: usize,
    call: Arc<Call>,
    /// For each reference: the address of the original, and that of the copy that holds it or else
    /// its position among the inherited fields.
    references: BTreeSet<(usize, usize)>,
    has_emitted: bool,
}

/// A call is known by the address of its frame.
pub struct Calls(Vec<Running>);

impl Calls {
    pub const fn new() -> Calls {
        Calls(Vec::new())
    }

    /// For a call on this thread, whose outputs inherit the fields at these addresses.
    pub fn begin(&mut self, frame: usize, call: Arc<Call>, inherited: Vec<usize>) {
        let (thread, references) = (current_thread(), inherited.into_iter().zip(0..).collect());
        self.0.push(Running { frame, thread, call, references, has_emitted: false });
    }

    /// The call's record must have been released.
    pub fn end(&mut self, frame: usize) {
        self.0.retain(|it| it.frame != frame);
    }

    fn running(&mut self, frame: usize) -> &mut Running {
        self.0.iter_mut().find(|it| it.frame == frame).expect("the call has begun")
    }

    pub fn on_frame(&mut self, frame: usize) -> Arc<Call> {
        self.running(frame).call.clone()
    }

    pub fn on_this_thread(&self) -> Option<Arc<Call>> {
        self.0.iter().find(|it| it.thread == current_thread()).map(|it| it.call.clone())
    }

    /// The call that this thread works for. A thread that a box has started could work for any call
    /// under way, so the result then names all their boxes.
    pub fn served_by_this_thread(&self) -> Option<Arc<Call>> {
        self.on_this_thread().or_else(|| is_thread_of_a_box().then(|| self.any())?)
    }

    fn any(&self) -> Option<Arc<Call>> {
        if let [only] = &self.0[..] {
            return Some(only.call.clone());
        }
        let boxes = BTreeMap::from_iter(self.0.iter().map(|it| (&*it.call.name, &it.call)));
        let Call { site, mistake, .. } = &***boxes.values().next()?;
        let name = Vec::from_iter(boxes.keys().copied()).join("` or `");
        Some(Arc::new(Call { name, site: site.clone(), record: None, mistake: mistake.clone() }))
    }

    pub fn note_output(&mut self, frame: usize) {
        self.running(frame).has_emitted = true;
    }

    pub fn note_reference(&mut self, frame: usize, original: usize, copy: usize) {
        self.running(frame).references.insert((original, copy));
    }

    pub fn forget_reference(&mut self, original: usize, copy: usize) {
        self.0.iter_mut().for_each(|it| _ = it.references.remove(&(original, copy)));
    }

    /// How many references to an original belong to calls that have emitted a record. The next box
    /// may start before such a call has dropped them, so they do not count as sharing.
    pub fn late_references(&self, original: usize) -> usize {
        let count = |it: &Running| it.references.range((original, 0)..(original + 1, 0)).count();
        self.0.iter().filter(|it| it.has_emitted).map(count).sum()
    }
}
