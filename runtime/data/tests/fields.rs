//! Fields, through the Rust and C interfaces.

use std::ffi::{CStr, c_uint};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Barrier, mpsc};
use std::{ptr, thread};

use snet_data::c4snet::*;
use snet_data::{Field, OVER_BUDGET, Shape, Type, allocation_budget, watch_allocations};

#[test]
fn a_created_field_describes_itself() {
    let source: Vec<u8> = (0..=255).cycle().take(16 * 300).collect();
    for (number, size) in (0..).zip([1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 16, 8]) {
        for count in [0, 1, 2, 17, 300] {
            // SAFETY: the source holds 300 elements of the largest type.
            let field = unsafe { C4SNetCreate(number, count, source.as_ptr().cast()) };
            assert_eq!(C4SNetGetType(&field), number);
            assert_eq!((C4SNetSizeof(&field), C4SNetArraySize(&field)), (size, count));
            assert_eq!(field.shape() == Shape::Scalar, count == 1);
            assert_eq!(field.bytes(), &source[..count * size as usize]);
            assert_eq!(C4SNetGetData(Some(&field)).addr() % 16, 0);
        }
    }
}

#[test]
fn a_shallow_copy_shares_and_a_deep_copy_does_not() {
    let mut storage = ptr::null_mut();
    // SAFETY: both elements are written at once.
    let mut field = unsafe {
        let field = C4SNetAlloc(Type::Int as c_uint, 2, &mut storage);
        storage.cast::<[i32; 2]>().write([1, 2]);
        field
    };
    let (shallow, deep) = (C4SNetShallowCopy(Some(&field)), C4SNetDeepCopy(Some(&field)));
    assert_eq!(C4SNetGetData(shallow.as_deref()), storage);
    assert_eq!((field.weight(), field.elements_mut::<i32>()), (12, None));
    C4SNetFree(shallow);
    assert_eq!(field.weight(), 24);
    field.elements_mut().unwrap()[0] = 7;
    assert_eq!((field.elements(), field.elements::<u32>()), (Some(&[7, 2][..]), None));
    assert_eq!(deep, Some(Field::array(&[1, 2])));
    assert_eq!(Field::array(&[4]).deep_copy().shape(), Shape::Array(1));
}

#[test]
fn null_is_tolerated() {
    C4SNetFree(None);
    assert_eq!((C4SNetShallowCopy(None), C4SNetDeepCopy(None)), (None, None));
    assert!(C4SNetGetData(None).is_null() && C4SNetGetString(None).is_null());
}

#[test]
fn only_characters_make_a_string() {
    let text = C4SNetGetString(Some(&Field::string("hello")));
    // SAFETY: it is a NUL-ended block from `malloc`.
    unsafe {
        assert_eq!(CStr::from_ptr(text), c"hello");
        SNetMemFree(text.cast());
    }
    assert!(C4SNetGetString(Some(&Field::scalar(5))).is_null());
}

#[test]
fn the_flag_is_set_when_this_threads_budget_is_used_up() {
    static FLAG: AtomicU32 = AtomicU32::new(4);
    // SAFETY: the flag is static.
    unsafe { watch_allocations(&FLAG, 40) };
    let _shared = Field::scalar(1).clone();
    thread::spawn(|| Field::array(&[0; 100])).join().unwrap();
    assert_eq!((allocation_budget(), FLAG.load(Relaxed)), (20, 4));
    Field::scalar(1);
    assert_eq!((allocation_budget(), FLAG.swap(0, Relaxed)), (0, 4 | OVER_BUDGET));
    // SAFETY: null ends the watch.
    unsafe { watch_allocations(ptr::null(), 0) };
    Field::scalar(1);
    assert_eq!(FLAG.load(Relaxed), 0);
}

/// A block that was handed out twice, or too small, would spoil another field's elements.
#[test]
fn fields_freed_on_other_threads_never_overlap() {
    let value = |n: usize| vec![n; n % 40];
    thread::scope(|scope| {
        for pair in 0..3 {
            let (sender, receiver) = mpsc::sync_channel::<Vec<_>>(2);
            scope.spawn(move || {
                for batch in 0..12 {
                    let numbers = (0..10_000).map(|n| (pair * 12 + batch) * 10_000 + n);
                    sender.send(numbers.map(|n| (n, Field::array(&value(n)))).collect()).unwrap();
                }
            });
            scope.spawn(move || {
                for (n, field) in receiver.into_iter().flatten() {
                    assert_eq!(field.elements(), Some(&value(n)[..]));
                }
            });
        }
    });
}

#[test]
fn threads_that_borrow_one_reference_count_correctly() {
    let (mut field, start) = (Field::scalar(5), Barrier::new(4));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                start.wait();
                (0..100_000).for_each(|_| drop(field.clone()));
            });
        }
    });
    assert_eq!(field.elements_mut(), Some(&mut [5][..]));
}
