//! The copies that boxes hold or have held, in all networks of the process.

use std::collections::{BTreeMap, VecDeque};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use snet_data::{Data, Field};

use super::calls::{Calls, Change};
use super::mistakes::{Call, FirstMistake, History, Mistake, Origin};
use super::pages::Block;
use super::trap::Trap;

/// The latest copies that have ended are kept, up to this number and size.
const MOST_ENDED: usize = 4096;
const MOST_ENDED_BYTES: usize = 256 << 20;
/// Beyond this many copies, a new one gets no pages of its own.
const MOST_LOCKABLE: usize = 32_768;

pub struct FieldCopy {
    block: Block,
    owner: Arc<Call>,
    pub origin: Origin,
    pub history: History,
    /// The network's field that had this value when the box took or last emitted it.
    pub original: Option<Field>,
    /// Something else holds the original too, so the box must not change the copy.
    pub is_shared: bool,
    /// Its last reference has been freed or emitted.
    pub has_ended: bool,
}

/// All copies, by their addresses, and the calls that hold them.
pub struct Ledger {
    pub calls: Calls,
    copies: BTreeMap<usize, FieldCopy>,
    /// The copies that have ended, oldest first.
    ended: VecDeque<usize>,
    ended_bytes: usize,
    /// How many loaded networks check their boxes.
    networks: usize,
    trap: Trap,
}

pub fn address_of(field: &Data) -> usize {
    ptr::from_ref(field).addr()
}

impl Ledger {
    pub const fn new() -> Ledger {
        Ledger {
            calls: Calls::new(),
            copies: BTreeMap::new(),
            ended: VecDeque::new(),
            ended_bytes: 0,
            networks: 0,
            trap: Trap::new(),
        }
    }

    pub fn add_network(&mut self) {
        self.networks += 1;
    }

    /// After the last network, no page stays inaccessible and the signal handler is removed.
    pub fn remove_network(&mut self) {
        self.networks -= 1;
        if self.networks == 0 {
            self.keep_ended(0);
            self.trap.remove();
        }
    }

    pub fn copy(&mut self, field: usize) -> Option<&mut FieldCopy> {
        self.copies.get_mut(&field)
    }

    /// Gives the memory for a new copy, unless there is none.
    pub fn add(&mut self, owner: Arc<Call>, bytes: usize) -> Option<NonNull<u8>> {
        let block = Block::new(bytes, self.copies.len() < MOST_LOCKABLE)?;
        let start = block.start();
        let copy = FieldCopy {
            block,
            owner,
            origin: Origin::Made { place: None },
            history: History::default(),
            original: None,
            is_shared: false,
            has_ended: false,
        };
        self.copies.insert(start.addr().get(), copy);
        Some(start)
    }

    /// Makes a copy inaccessible, and gives its original.
    pub fn end(&mut self, field: usize) -> Option<Field> {
        if self.networks == 0 {
            return self.copies.remove(&field)?.original;
        }
        let copy = self.copies.get_mut(&field).expect("the copy is in the ledger");
        let original = copy.original.take();
        copy.has_ended = true;
        // Not any earlier, because a program installs its own handler after it loads the network.
        self.trap.install();
        copy.block.lock();
        self.ended_bytes += copy.block.bytes;
        self.ended.push_back(field);
        self.keep_ended(MOST_ENDED);
        original
    }

    /// Frees the oldest copies that have ended. The newest one may exceed the limit on size.
    fn keep_ended(&mut self, most: usize) {
        while self.ended.len() > most || self.ended.len() > 1 && self.ended_bytes > MOST_ENDED_BYTES
        {
            let oldest = self.ended.pop_front().and_then(|it| self.copies.remove(&it));
            self.ended_bytes -= oldest.map_or(0, |it| it.block.bytes);
        }
    }

    /// Records a mistake with a copy. It is attributed to `call`, or else to the call on this
    /// thread, or else to the copy's owner.
    pub fn blame(&self, call: Option<Arc<Call>>, field: usize, mistake: Mistake) {
        let FieldCopy { owner, origin, history, .. } = &self.copies[&field];
        let call = call.or_else(|| self.calls.on_this_thread()).unwrap_or_else(|| owner.clone());
        // To free or emit a field can be to read it first, which has been noted as a use.
        let note = match mistake {
            Mistake::Frees | Mistake::Emits { .. } => FirstMistake::refine,
            Mistake::Uses | Mistake::Changes => FirstMistake::note,
        };
        note(&call.mistake, field, call.blame(mistake, (owner, origin), history));
    }

    /// Whether a live copy differs from its original. That is a mistake if it is shared.
    pub fn review_changes(&mut self, call: Option<Arc<Call>>, field: &Data) -> bool {
        let copy = &self.copies[&address_of(field)];
        let differs = copy.original.as_ref().is_none_or(|it| it.bytes() != field.bytes());
        if differs && copy.is_shared {
            self.blame(call, address_of(field), Mistake::Changes);
        } else if let Some(original) = copy.original.as_ref().filter(|_| differs) {
            let call = call.or_else(|| self.calls.on_this_thread());
            let call = call.unwrap_or_else(|| copy.owner.clone());
            let change = || Change {
                message: call.blame(Mistake::Changes, (&copy.owner, &copy.origin), &copy.history),
                call: call.clone(),
                copy: address_of(field),
            };
            self.calls.note_change(address_of(original), change, address_of(field));
        }
        differs
    }

    /// Notes that the call on `frame` emits a record with these labels, and with what it inherits.
    pub fn review_output(&mut self, frame: usize, labels: &[u32]) {
        for original in self.calls.note_output(frame, labels) {
            self.review_sharing(frame, original);
        }
    }

    /// Notes that the call on `frame` emits an original. Other calls that took it from an earlier
    /// output now share it, so their changes are mistakes, whether past or still to come.
    pub fn review_sharing(&mut self, frame: usize, original: usize) {
        if let Some(Change { call, copy, message }) = self.calls.change_to(frame, original) {
            call.mistake.note(*copy, message.clone());
        }
        for holder in self.calls.other_holders(frame, original) {
            self.copies.entry(holder).and_modify(|copy| copy.is_shared = true);
        }
    }

    /// If the address lies in a copy that has ended, notes the mistake and makes the copy accessible.
    pub fn review_access(&self, address: usize) -> bool {
        let Some((&field, copy)) = self.copies.range(..=address).next_back() else { return false };
        let is_inside = copy.has_ended && copy.block.can_lock && address < field + copy.block.bytes;
        if is_inside {
            self.blame(None, field, Mistake::Uses);
        }
        is_inside && copy.block.unlock()
    }

    /// A line for each box, origin and output label of the copies that a network's boxes still hold.
    pub fn leaks(&self, network: &Arc<FirstMistake>) -> Option<String> {
        let is_leaked = |it: &&FieldCopy| !it.has_ended && Arc::ptr_eq(&it.owner.mistake, network);
        let mut groups = BTreeMap::new();
        for FieldCopy { owner, origin, history, .. } in self.copies.values().filter(is_leaked) {
            let key = (&owner.site, &owner.name, origin, history.emitted_as.as_deref());
            groups.entry(key).or_insert((owner, 0)).1 += 1;
        }
        let lines = groups
            .into_iter()
            .map(|((.., origin, label), (call, count))| call.leaked(origin, label, count));
        lines.reduce(|all, line| format!("{all}\n  {line}"))
    }
}
