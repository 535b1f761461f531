//! Calls a box for one record at a time, with copies of its fields.

use std::sync::Arc;

use snet_abi::{Frame, LabelKind};
use snet_data::Field;
use snet_host::words;

use super::calls::Inherited;
use super::lock::lock;
use super::mistakes::Call;
use super::{Checker, transfers};
use crate::WorkerShared;

/// A box's [`RunFn`](snet_abi::RunFn).
pub unsafe extern "C" fn run(frame: *mut Frame) {
    // SAFETY: the runtime calls this as it calls generated code, so it has the frame and its records.
    unsafe {
        let shared = WorkerShared::of(frame);
        let (checker, &(generated, _)) = Checker::of(shared);
        let plan = shared.network.plan();
        let station = &plan.stations[shared.running_box().expect("a box is running") as usize];
        let layout = &plan.layouts[station.layout as usize];
        let (mut record, end) = ((*frame).current, (*frame).end);
        while record < end {
            let next = record.add(layout.stride as usize);
            ((*frame).current, (*frame).end) = (record, next);
            let is_accepted = begin_call(shared, checker, layout, record);
            let words = is_accepted.then(|| copy_parameters(shared));
            if let Some(words) = &words {
                shared.parameters.set(words.as_ptr());
            }
            generated(frame);
            shared.parameters.set(shared.network.parameters.words().as_ptr());
            lock().calls.end(frame.addr());
            checker.raise(shared);
            // The job has given the later records away.
            if (*frame).end != next {
                return;
            }
            record = next;
        }
    }
}

/// The words of the parameters, with copies in the place of the fields that the running box takes. Generated
/// code reads a box's arguments before its first output, at which the frame gets the network's words back.
fn copy_parameters(shared: &WorkerShared) -> Vec<u64> {
    let (plan, callee) = (shared.network.plan(), shared.callee());
    let mut all = shared.network.parameters.words().to_vec();
    for (word, parameter) in all.iter_mut().zip(&plan.parameters) {
        let is_field = plan.labels[parameter.label as usize].kind == LabelKind::Field;
        if is_field && *word != 0 && callee.arguments.contains(&parameter.label) {
            // SAFETY: the word is a field that the network keeps alive, and whose references are not counted.
            let original =
                unsafe { Field::from_raw(std::ptr::with_exposed_provenance_mut(*word as usize)) };
            let label = words::label(plan, parameter.label);
            let copy =
                transfers::take_parameter(std::ptr::from_ref(shared).addr(), original, label);
            *word = copy.into_raw().expose_provenance() as u64;
        }
    }
    all
}

/// Puts copies in the place of the fields that the box takes, and returns whether it accepts the record.
///
/// # Safety
///
/// `record` must be the frame's current one, of this layout, and the caller hold the lock.
unsafe fn begin_call(
    shared: &WorkerShared,
    checker: &Checker,
    layout: &snet_abi::Layout,
    record: *mut u8,
) -> bool {
    let (plan, callee) = (shared.network.plan(), shared.callee());
    let (mut taken, mut inherited) = (Vec::new(), Vec::new());
    let (mut lacking, mut is_bound_otherwise) = (callee.input.len(), false);
    for member in &layout.members {
        // SAFETY: the layout's offsets lie within the record.
        let word = |offset: u32| unsafe { record.add(offset as usize).cast::<usize>().read() };
        let is_present = member.mask.is_none_or(|mask| word(mask) >> (member.label % 64) & 1 == 1);
        let (kind, is_input) =
            (plan.labels[member.label as usize].kind, callee.input.contains(&member.label));
        lacking -= usize::from(is_present && is_input);
        is_bound_otherwise |= is_present && !is_input && kind == LabelKind::BindingTag;
        if is_present && kind == LabelKind::Field {
            match is_input {
                true => taken.push(member),
                false => {
                    inherited.push(Inherited { label: member.label, original: word(member.offset) })
                }
            }
        }
    }
    let call = Call {
        name: callee.name.clone(),
        site: words::site(plan, callee.site).to_owned(),
        // SAFETY: the caller's promise.
        record: unsafe { shared.show_running_record() },
        mistake: checker.mistake.clone(),
    };
    let frame = std::ptr::from_ref(shared).addr();
    lock().calls.begin(frame, Arc::new(call), inherited);
    for member in taken {
        // SAFETY: a field that is present is null or a reference, which the record owns.
        let slot = unsafe { &mut *record.add(member.offset as usize).cast::<Option<Field>>() };
        let label = words::label(plan, member.label);
        *slot = slot.take().map(|original| transfers::take(frame, original, label));
    }
    lacking == 0 && !is_bound_otherwise
}
