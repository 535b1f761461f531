//! The four events that change what a box owns: it takes, makes, frees or emits a field.

use std::cell::Cell;
use std::ptr::NonNull;

use snet_data::c4snet::C4SNetGetData;
use snet_data::{Data, Field};

use super::ledger::address_of;
use super::lock::lock;
use super::mistakes::{Mistake, Origin};
use crate::lending::is_lent;

thread_local! {
    static MAKES_ORIGINAL: Cell<bool> = const { Cell::new(false) };
}

/// Makes the copy of a field for the call on `frame`, which must run on this thread.
pub fn take(frame: usize, original: Field, label: String) -> Field {
    let field = original.deep_copy();
    let (mut ledger, address) = (lock(), address_of(&field));
    let is_shared = original.references()
        > 1 + usize::from(is_lent(&original)) + ledger.calls.late_references(address_of(&original));
    ledger.calls.note_reference(frame, address_of(&original), address);
    // The ledger lacks the field if there was no memory for a checked copy.
    if let Some(copy) = ledger.copy(address) {
        (copy.origin, copy.original) = (Origin::Taken { label }, Some(original));
        copy.is_shared = is_shared;
    }
    field
}

/// Like [`take`], for a parameter, which every call shares.
pub fn take_parameter(frame: usize, original: Field, label: String) -> Field {
    let field = take(frame, original, label.clone());
    if let Some(copy) = lock().copy(address_of(&field)) {
        copy.origin = Origin::Parameter { label };
    }
    field
}

/// Gives a block for a field if the calling thread works for a box.
pub fn make(bytes: usize) -> Option<NonNull<u8>> {
    if MAKES_ORIGINAL.get() {
        return None;
    }
    let mut ledger = lock();
    let owner = ledger.calls.served_by_this_thread()?;
    ledger.add(owner, bytes)
}

/// Ends a copy whose last reference a box has freed. Returns false for any other block.
pub fn free(block: NonNull<u8>) -> bool {
    let (mut ledger, address) = (lock(), block.addr().get());
    let Some(copy) = ledger.copy(address) else { return false };
    if copy.has_ended {
        ledger.blame(None, address, Mistake::Frees);
        return true;
    }
    copy.history.is_freed = true;
    // SAFETY: the block holds a copy, which is live until it is ended below.
    let field: &Data = unsafe { block.cast().as_ref() };
    let differs = ledger.review_changes(None, field);
    let lent = ledger.copy(address).and_then(|copy| {
        copy.original.as_ref().filter(|it| differs && !copy.is_shared && is_lent(it))
    });
    if let Some(original) = lent {
        // SAFETY: a change to a state's field stands even if it is not emitted, and nothing else reads that field.
        unsafe {
            C4SNetGetData(Some(original))
                .copy_from(field.bytes().as_ptr().cast(), field.bytes().len())
        };
    }
    let original = ledger.end(address);
    drop(ledger);
    drop_original(original, address);
    true
}

/// Drops a copy's reference to its original, and only then removes it from the ledger. In the other
/// order, another call could count it as a record's reference.
fn drop_original(original: Option<Field>, copy: usize) {
    if let Some(original) = original {
        let address = address_of(&original);
        drop(original);
        lock().calls.forget_reference(address, copy);
    }
}

/// Takes the reference that a box emits, and gives one for the network. `None` after a mistake.
///
/// # Safety
///
/// `field` must not be null, and the box on `frame` must have passed it to `C4SNetOut` as a field.
pub unsafe fn emit(frame: usize, field: *mut Data, label: String) -> Option<Field> {
    let (mut ledger, address) = (lock(), field.addr());
    let call = ledger.calls.on_frame(frame);
    let Some(copy) = ledger.copy(address) else {
        drop(ledger);
        // SAFETY: the network would read there too. A field that is no copy is an original.
        let original = unsafe { Data::is_at(address).then(|| Field::from_raw(field)) };
        if original.is_none() {
            let action = format!("emitted something else than a field as `{label}`");
            call.mistake.note(address, call.message(&action));
        }
        return original;
    };
    if copy.has_ended {
        ledger.blame(Some(call), address, Mistake::Emits { label: &label });
        return None;
    }
    // SAFETY: the copy is live, and the box gives up a reference.
    let field = unsafe { Field::from_raw(field) };
    let differs = ledger.review_changes(Some(call), &field);
    drop(ledger);
    let fresh = differs.then(|| new_original(&field));
    Some(trade(frame, field, fresh, label))
}

/// Makes a field that belongs to the network, even during a box call.
pub fn as_original(make: impl FnOnce() -> Field) -> Field {
    MAKES_ORIGINAL.set(true);
    let original = make();
    MAKES_ORIGINAL.set(false);
    original
}

fn new_original(value: &Data) -> Field {
    as_original(|| value.deep_copy())
}

/// Trades a reference to a live copy for one to its original, which `fresh` replaces if it is given.
fn trade(frame: usize, mut field: Field, fresh: Option<Field>, label: String) -> Field {
    let (mut ledger, address) = (lock(), address_of(&field));
    // Only the mistake of another thread of the box can have ended the copy since it was reviewed.
    let Some(copy) = ledger.copy(address).filter(|copy| !copy.has_ended) else {
        drop(ledger);
        return fresh.unwrap_or_else(|| new_original(&field));
    };
    copy.history.emitted_as = Some(label);
    let stale = fresh.and_then(|fresh| copy.original.replace(fresh));
    if let Some(original) = copy.original.as_deref().map(address_of) {
        ledger.review_sharing(frame, original);
    }
    let copy = ledger.copy(address).expect("the copy is in the ledger");
    let (original, rest) = if field.is_unique() {
        _ = field.into_raw();
        let original = ledger.end(address).expect("an unchanged copy has an original");
        ledger.calls.forget_reference(address_of(&original), address);
        (original, None)
    } else {
        let original = copy.original.clone().expect("an unchanged copy has an original");
        copy.is_shared = true;
        ledger.calls.note_reference(frame, address_of(&original), address);
        (original, Some(field))
    };
    drop(ledger);
    drop(rest);
    drop_original(stale, address);
    original
}
