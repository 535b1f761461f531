//! The functions that generated code calls. [`snet_abi::Service`] describes them.
//!
//! Each is sound when it is called as described there: with the frame of the running code, by the
//! holder of its preemption lock, and with records that the caller owns.

use std::slice;

use snet_abi::{FieldType, Frame, JoinCell};
use snet_data::{Data, Field};
use snet_host::fault;
use snet_record::{Owned, Record, release_unnamed};

use crate::WorkerShared;
use crate::ownership::as_original;

/// A record in the common layout, which stays with the caller.
///
/// # Safety
///
/// See the module's comment.
unsafe fn common<'a>(frame: *mut Frame, record: *const u64) -> Record<'a> {
    // SAFETY: generated code passed a record in this layout.
    unsafe {
        let layout = WorkerShared::of(frame).network.common();
        Record::from_words(layout, slice::from_raw_parts(record, layout.width()))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_port_full(frame: *mut Frame, cursor: usize) {
    // SAFETY: see the module's comment.
    unsafe { WorkerShared::of(frame).callbacks() }.port_full(cursor);
}

/// Unlike the other services, this may be called while another thread holds the lock, and waits for
/// it.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn snet_rt_attend(frame: *mut Frame) {
    // SAFETY: see the module's comment.
    let shared = unsafe { WorkerShared::of(frame) };
    let requests = shared.preemption().attend();
    if requests != 0 {
        // SAFETY: this thread now holds the lock.
        unsafe { shared.callbacks() }.attend(requests);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_fault(frame: *mut Frame, record: *const u64, code: u64) {
    // SAFETY: see the module's comment.
    unsafe {
        let shared = WorkerShared::of(frame);
        let plan = shared.network.plan();
        let station = &plan.stations[shared.running_box().unwrap_or(0) as usize];
        shared.faults.set(shared.faults.get() + 1);
        let fault = || fault::in_region(plan, station, code, common(frame, record).subject());
        shared.callbacks().fail_record(&fault);
        snet_rt_release_record(frame, record);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_release_rest(word: u64) {
    // SAFETY: see the module's comment.
    unsafe { release_unnamed(word) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_retain_record(frame: *mut Frame, record: *const u64) {
    // SAFETY: see the module's comment.
    _ = unsafe { common(frame, record) }.share().into_words();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_release_record(frame: *mut Frame, record: *const u64) {
    // SAFETY: see the module's comment.
    unsafe {
        let record = common(frame, record);
        drop(Owned::from_words(record.layout(), record.words()));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_copy(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: generated code passes two records of this size.
    unsafe { to.copy_from(from, bytes) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_enqueue(frame: *mut Frame, cell: *mut JoinCell, record: *const u64) {
    // SAFETY: see the module's comment.
    unsafe { WorkerShared::of(frame).callbacks().enqueue(cell, record) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_dequeue(frame: *mut Frame, cell: *mut JoinCell) {
    // SAFETY: see the module's comment.
    unsafe { WorkerShared::of(frame).callbacks().dequeue(cell) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_may_release(frame: *mut Frame) -> usize {
    // SAFETY: see the module's comment.
    unsafe { WorkerShared::of(frame).callbacks() }.may_release().into()
}

#[unsafe(no_mangle)]
extern "C" fn snet_rt_copy_field(field: Option<&Data>) -> Option<Field> {
    field.map(|field| as_original(|| field.deep_copy()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_new_string(text: *const u8, length: usize) -> Field {
    // SAFETY: generated code passes so many bytes.
    as_original(|| Field::string(unsafe { slice::from_raw_parts(text, length) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_is_string(
    field: Option<&Data>,
    text: *const u8,
    length: usize,
) -> usize {
    // SAFETY: generated code passes so many bytes.
    let text = unsafe { slice::from_raw_parts(text, length) };
    field.is_some_and(|field| field.element_type().is_char() && field.bytes() == text).into()
}

#[unsafe(no_mangle)]
extern "C" fn snet_rt_misfit(field: Option<&Data>, declared: usize) -> usize {
    let declared = FieldType::from_code(declared as u32);
    let fits =
        |it: &&Data| declared.is_some_and(|ty| ty.admits(it.element_type(), it.shape().count()));
    field.filter(|it| !fits(it)).map_or(0, |field| field.field_type().code() as usize)
}
