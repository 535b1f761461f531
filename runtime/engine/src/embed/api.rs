//! The functions of `snet.h`, which says what each expects of its caller. That is what makes the
//! pointers here sound: each is null or came from this module, and labels are C strings.

use std::ffi::{CStr, c_char, c_int, c_long};
use std::ptr;

use snet_abi::{Net, Number, TagType};
use snet_data::{Data, Field};
use snet_formats::{Kind, Value};

use super::record::Record;
use super::{Embedded, Pulled, start};

/// A label that a host passes. Null reads as a label without a name, which no record can have.
#[repr(transparent)]
struct Spelling(*const c_char);

impl Spelling {
    fn bytes(&self) -> &[u8] {
        // SAFETY: see the module's comment.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }.to_bytes_with_nul()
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
    // SAFETY: the host names a network that `snetc` compiled, and keeps it loaded.
    unsafe { start::start(net, workers, parameters.map(|record| *record).unwrap_or_default()) }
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

#[unsafe(no_mangle)]
extern "C" fn snet_push(net: &Embedded, record: Option<Box<Record>>) -> c_int {
    if record.is_some_and(|mut record| net.push(&mut record)) { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn snet_close(net: &Embedded) {
    net.close();
}

#[unsafe(no_mangle)]
extern "C" fn snet_flush(net: &Embedded) -> c_int {
    if net.flush() { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn snet_pull(net: &Embedded) -> Option<Box<Record>> {
    if let Pulled::Record(record) = net.pull(true) { Some(record) } else { None }
}

#[unsafe(no_mangle)]
extern "C" fn snet_try_pull(net: &Embedded, drained: Option<&mut c_int>) -> Option<Box<Record>> {
    let pulled = net.pull(false);
    if let Some(drained) = drained {
        *drained = matches!(pulled, Pulled::Drained).into();
    }
    if let Pulled::Record(record) = pulled { Some(record) } else { None }
}

/// Gives 1 and the tag's bits in this type, or 0 if the record has no such tag or the type cannot hold it.
fn get_tag(record: &Record, label: &Spelling, ty: TagType, take: impl FnOnce(u64)) -> c_int {
    let number = record.get(label.bytes(), false).and_then(|value| value.as_ref().number());
    number.and_then(|number| number.convert(ty)).map(|number| take(number.bits())).is_some().into()
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_tag(record: &Record, label: Spelling, value: Option<&mut c_int>) -> c_int {
    get_tag(record, &label, TagType::Int, |bits| {
        value.into_iter().for_each(|it| *it = bits as c_int)
    })
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_tag_long(
    record: &Record,
    label: Spelling,
    value: Option<&mut c_long>,
) -> c_int {
    get_tag(record, &label, TagType::Long, |bits| {
        value.into_iter().for_each(|it| *it = bits as c_long)
    })
}

#[unsafe(no_mangle)]
extern "C" fn snet_get_tag_double(
    record: &Record,
    label: Spelling,
    value: Option<&mut f64>,
) -> c_int {
    get_tag(record, &label, TagType::Double, |bits| {
        value.into_iter().for_each(|it| *it = f64::from_bits(bits))
    })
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

#[unsafe(no_mangle)]
extern "C" fn snet_record_free(_: Option<Box<Record>>) {}

#[unsafe(no_mangle)]
extern "C" fn snet_keep_going(net: &Embedded) -> c_int {
    if net.ends.faults.keep_going(&net.run) { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn snet_next_fault(net: &Embedded) -> *mut c_char {
    let Some(line) = net.ends.faults.take().map(|it| it.json()) else { return ptr::null_mut() };
    // SAFETY: it reads no more than the line's bytes, none of which is NUL in JSON.
    unsafe { libc::strndup(line.as_ptr().cast(), line.len()) }
}

#[unsafe(no_mangle)]
extern "C" fn snet_error(net: Option<&Embedded>) -> *const c_char {
    let Some(net) = net else { return start::last_failure() };
    net.error().map_or(ptr::null(), |message| message.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn snet_free(_: Option<Box<Embedded>>) {}
