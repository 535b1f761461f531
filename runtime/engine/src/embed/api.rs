//! The functions of `snet.h`, which says what each expects of its caller. That is what makes the
//! pointers here sound: each is null or came from this module, and labels are C strings.

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::time::Duration;
use std::{ptr, slice};

use snet_abi::{Hosted, Net, Number, TagType};
use snet_data::{Data, Field};
use snet_formats::{Kind, Value};

use super::columns::{Arrays, Columns, Description};
use super::record::Record;
use super::{Embedded, Pulled, replace, start};

/// A label that a host passes. Null reads as a label without a name, which no record can have.
#[repr(transparent)]
struct Spelling(*const c_char);

impl Spelling {
    fn bytes(&self) -> &[u8] {
        // SAFETY: see the module's comment.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }.to_bytes_with_nul()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes().split_last().map_or(&[], |it| it.1)).into_owned()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_start(net: Option<&Net>, workers: c_int) -> Option<Box<Embedded>> {
    // SAFETY: see the module's comment.
    unsafe { snet_start_with(net, workers, None) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_start_with(
    net: Option<&Net>,
    workers: c_int,
    parameters: Option<Box<Record>>,
) -> Option<Box<Embedded>> {
    // SAFETY: see the module's comment.
    unsafe { snet_rt_start_hosted(net, workers, parameters, None) }
}

/// Like `snet_start_with`, for a network with [hosted](Hosted) boxes.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_start_hosted(
    net: Option<&Net>,
    workers: c_int,
    parameters: Option<Box<Record>>,
    hosted: Option<&Hosted>,
) -> Option<Box<Embedded>> {
    let parameters = parameters.map(|record| *record).unwrap_or_default();
    // SAFETY: the host names a network that `snetc` compiled, and keeps it loaded.
    unsafe { start::start(net, workers, parameters, hosted.copied()) }
}

#[unsafe(no_mangle)]
extern "C" fn snet_record_new(_: Option<&Embedded>) -> Box<Record> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn snet_set_tag(record: &mut Record, label: Spelling, value: c_int) {
    record.set_tag(label.bytes(), Number::Int(value));
}

#[unsafe(no_mangle)]
extern "C" fn snet_set_tag_long(record: &mut Record, label: Spelling, value: c_long) {
    record.set_tag(label.bytes(), Number::Long(value));
}

#[unsafe(no_mangle)]
extern "C" fn snet_set_tag_double(record: &mut Record, label: Spelling, value: f64) {
    record.set_tag(label.bytes(), Number::Double(value.into()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_set_field(record: &mut Record, label: Spelling, data: *mut Data) {
    // SAFETY: the host gives up a reference.
    record.set(
        label.bytes(),
        Value::Field((!data.is_null()).then(|| unsafe { Field::from_raw(data) })),
    );
}

/// The run, or `None` in a forked process, which has none of its threads.
#[inline]
fn unless_inherited(net: &Embedded) -> Option<&Embedded> {
    (!net.is_inherited()).then_some(net)
}

fn status(has_succeeded: bool) -> c_int {
    if has_succeeded { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn snet_push(net: &Embedded, record: Option<Box<Record>>) -> c_int {
    let status = snet_push_nowait(net, record);
    if status > 0 {
        net.run.wait_for_room();
    }
    status.min(0)
}

#[unsafe(no_mangle)]
extern "C" fn snet_push_nowait(net: &Embedded, record: Option<Box<Record>>) -> c_int {
    let has_submitted =
        record.and_then(|mut record| net.enter(|inlet| record.enter(inlet, net.misfits())));
    has_submitted
        .map_or(-1, |has_submitted| (has_submitted && !net.run.has_room_for_input()).into())
}

#[unsafe(no_mangle)]
extern "C" fn snet_wait_for_room(net: &Embedded) {
    if let Some(net) = unless_inherited(net) {
        net.run.wait_for_room();
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_close(net: &Embedded) {
    if let Some(net) = unless_inherited(net) {
        net.close();
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_fail(net: &Embedded, message: Spelling) {
    if let Some(net) = unless_inherited(net) {
        net.run.fail(|| message.text());
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_cancel(net: &Embedded) {
    if let Some(net) = unless_inherited(net) {
        net.cancel();
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_flush(net: &Embedded) -> c_int {
    status(unless_inherited(net).is_some_and(Embedded::flush))
}

#[unsafe(no_mangle)]
extern "C" fn snet_limit_results(net: &Embedded) {
    if let Some(net) = unless_inherited(net) {
        net.host.results.limit();
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_wait(net: &Embedded, milliseconds: c_int) -> c_int {
    let timeout = u64::try_from(milliseconds).map_or(Duration::MAX, Duration::from_millis);
    (!matches!(net.pull(timeout, |_| ()), Pulled::NotYet)).into()
}

#[unsafe(no_mangle)]
extern "C" fn snet_pull(net: &Embedded) -> Option<Box<Record>> {
    if let Pulled::Some(record) = net.pull(Duration::MAX, Record::take) {
        Some(record)
    } else {
        None
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_try_pull(net: &Embedded, drained: Option<&mut c_int>) -> Option<Box<Record>> {
    let pulled = net.pull(Duration::ZERO, Record::take);
    if let Some(drained) = drained {
        *drained = matches!(pulled, Pulled::Drained).into();
    }
    if let Pulled::Some(record) = pulled { Some(record) } else { None }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_columns_new(
    net: &Embedded,
    count: usize,
    descriptions: *const Description,
) -> Option<Box<Columns<'_>>> {
    // SAFETY: the host passes so many descriptions.
    let columns = unsafe {
        Columns::new(net, if count == 0 { &[] } else { slice::from_raw_parts(descriptions, count) })
    };
    columns.map(Box::new).map_err(start::note_failure).ok()
}

#[unsafe(no_mangle)]
extern "C" fn snet_columns_free(_: Option<Box<Columns>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_push_columns(
    columns: &Columns,
    count: usize,
    values: *const *mut c_void,
    present: *const *mut u8,
) -> c_int {
    status(columns.push(Arrays { values, present }, count))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_pull_columns(
    columns: &Columns,
    room: usize,
    values: *const *mut c_void,
    present: *const *mut u8,
) -> isize {
    columns.pull(Arrays { values, present }, room).map_or(-1, |count| count as isize)
}

/// Stores a tag's value in `value`, unless that is null, and returns 1. Returns 0 if the record has
/// no such tag, or the type cannot hold it.
fn get_tag<T>(
    record: &Record,
    label: &Spelling,
    ty: TagType,
    value: Option<&mut T>,
    from_bits: impl FnOnce(u64) -> T,
) -> c_int {
    let number = record.get(label.bytes(), false).and_then(|value| value.as_ref().number());
    let Some(number) = number.and_then(|number| number.convert(ty)) else { return 0 };
    if let Some(value) = value {
        *value = from_bits(number.bits());
    }
    1
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_tag(record: &Record, label: Spelling, value: Option<&mut c_int>) -> c_int {
    get_tag(record, &label, TagType::Int, value, |bits| bits as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_tag_long(
    record: &Record,
    label: Spelling,
    value: Option<&mut c_long>,
) -> c_int {
    get_tag(record, &label, TagType::Long, value, |bits| bits as c_long)
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_tag_double(
    record: &Record,
    label: Spelling,
    value: Option<&mut f64>,
) -> c_int {
    get_tag(record, &label, TagType::Double, value, f64::from_bits)
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_field(record: &Record, label: Spelling) -> *const Data {
    match record.get(label.bytes(), true) {
        Some(Value::Field(Some(field))) => &**field,
        _ => ptr::null(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn snet_label_count(record: &Record) -> usize {
    record.labels.len()
}

#[unsafe(no_mangle)]
extern "C" fn snet_label(record: &Record, index: usize, kind: Option<&mut c_int>) -> *const c_char {
    let Some(label) = record.labels.get(index) else { return ptr::null() };
    if let Some(kind) = kind {
        *kind = match label.value.kind() {
            Kind::Field => 0,
            Kind::Tag => 1,
            Kind::BindingTag => 2,
        };
    }
    label.spelling.as_ptr().cast()
}

/// For the Python package: the bits of the tag with this index, and its type's place in [`TagType::ALL`].
#[unsafe(no_mangle)]
extern "C" fn snet_rt_tag_at(record: &Record, index: usize, bits: &mut u64) -> c_int {
    let number = record.labels[index].value.as_ref().number().expect("the label is a tag");
    *bits = number.bits();
    number.ty() as c_int
}

#[unsafe(no_mangle)]
extern "C" fn snet_record_free(_: Option<Box<Record>>) {}

#[unsafe(no_mangle)]
extern "C" fn snet_keep_going(net: &Embedded) -> c_int {
    status(unless_inherited(net).is_some_and(|net| net.host.faults.keep_going(&net.run)))
}

#[unsafe(no_mangle)]
extern "C" fn snet_next_fault(net: &Embedded) -> *mut c_char {
    let Some(line) =
        unless_inherited(net).and_then(|net| net.host.faults.take()).map(|it| it.json())
    else {
        return ptr::null_mut();
    };
    // SAFETY: it reads no more than the line's bytes, none of which is NUL in JSON.
    unsafe { libc::strndup(line.as_ptr().cast(), line.len()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_replace(
    net: &Embedded,
    name: Spelling,
    function: *const c_void,
) -> c_int {
    // SAFETY: the host passes a function with the box's signature, and keeps it loaded.
    let outcome = unsafe { replace::replace(net, &name.text(), function) };
    status(outcome.map_err(start::note_failure).is_ok())
}

#[unsafe(no_mangle)]
extern "C" fn snet_error(net: Option<&Embedded>) -> *const c_char {
    let Some(net) = net else { return start::last_failure() };
    net.error().map_or(ptr::null(), |message| message.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn snet_free(net: Option<Box<Embedded>>) {
    // An inherited run may be in the middle of any change, and so stays as it is.
    std::mem::forget(net.filter(|net| net.is_inherited()));
}
