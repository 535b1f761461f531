//! The box calls that are under way, and the references to originals that they hold.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::mistakes::Call;
use super::threads::is_thread_of_a_box;
use crate::emit::current_thread;

/// A box's change to a field, which becomes a mistake if an earlier box emits that field again.
pub struct Change {
    pub call: Arc<Call>,
    pub copy: usize,
    pub message: String,
}

/// A field that a call's outputs inherit.
pub struct Inherited {
    pub label: u32,
    pub original: usize,
}

struct Running {
    frame: usize,
    thread: usize,
    call: Arc<Call>,
    /// For each reference: the address of the original, and that of the copy that holds it or else
    /// its position among the inherited fields. The value is another call's change to that field.
    references: BTreeMap<(usize, usize), Option<Change>>,
    inherited: Vec<Inherited>,
    has_emitted: bool,
}

/// A call is known by the address of its frame.
pub struct Calls(Vec<Running>);

impl Calls {
    pub const fn new() -> Calls {
        Calls(Vec::new())
    }

    /// For a call on this thread, whose outputs inherit these fields.
    pub fn begin(&mut self, frame: usize, call: Arc<Call>, inherited: Vec<Inherited>) {
        let references = inherited.iter().zip(0..).map(|(it, at)| ((it.original, at), None));
        let (thread, references) = (current_thread(), references.collect());
        self.0.push(Running { frame, thread, call, references, inherited, has_emitted: false });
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
        self.on_this_thread().or_else(|| if is_thread_of_a_box() { self.any() } else { None })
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

    /// Notes that a call emits a record with these labels, and returns the originals that the
    /// record inherits.
    pub fn note_output(&mut self, frame: usize, labels: &[u32]) -> Vec<usize> {
        let running = self.running(frame);
        running.has_emitted = true;
        let kept = running.inherited.iter().filter(|it| !labels.contains(&it.label));
        kept.map(|it| it.original).collect()
    }

    /// Tells the calls that hold an original that a copy of it has been changed.
    pub fn note_change(&mut self, original: usize, change: impl Fn() -> Change, copy: usize) {
        let references =
            self.0.iter_mut().flat_map(|it| it.references.range_mut(references_to(original)));
        for (_, noted) in references.filter(|((_, holder), _)| *holder != copy) {
            noted.get_or_insert_with(&change);
        }
    }

    /// The change to an original that another call has made while this one held it.
    pub fn change_to(&mut self, frame: usize, original: usize) -> Option<&Change> {
        self.running(frame)
            .references
            .range(references_to(original))
            .find_map(|(_, it)| it.as_ref())
    }

    /// What holds the references of other calls to an original: copies, and inherited positions.
    pub fn other_holders(&self, frame: usize, original: usize) -> Vec<usize> {
        let others = self.0.iter().filter(|it| it.frame != frame);
        others
            .flat_map(|it| it.references.range(references_to(original)))
            .map(|(key, _)| key.1)
            .collect()
    }

    pub fn note_reference(&mut self, frame: usize, original: usize, copy: usize) {
        self.running(frame).references.entry((original, copy)).or_default();
    }

    pub fn forget_reference(&mut self, original: usize, copy: usize) {
        self.0.iter_mut().for_each(|it| _ = it.references.remove(&(original, copy)));
    }

    /// How many references to an original belong to calls that have emitted a record. The next box
    /// may start before such a call has dropped them, so they do not count as sharing
    /// unless the call emits the field again.
    pub fn late_references(&self, original: usize) -> usize {
        let count = |it: &Running| it.references.range(references_to(original)).count();
        self.0.iter().filter(|it| it.has_emitted).map(count).sum()
    }
}

/// The range of keys in [`Running::references`] that belong to one original.
fn references_to(original: usize) -> Range<(usize, usize)> {
    (original, 0)..(original + 1, 0)
}
