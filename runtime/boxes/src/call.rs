//! One call of a box.

use std::fmt::Display;

use crate::passed::{Passed, VECTOR_REGISTERS};
use crate::runtime::{self, Handle, Vector, Word};
use crate::{Values, panics};

/// Where a box's outputs go, for the length of one call.
pub struct Out(Handle);

impl Out {
    /// Emits a record. Variants count from 1, and the values follow that variant's written order.
    pub fn emit<V: Values>(&mut self, variant: i32, values: V) {
        let (kinds, count) = (V::TYPES.as_ptr(), V::TYPES.len());
        // SAFETY: an `Out` exists only during its call, and the runtime checks the kinds first.
        unsafe {
            if runtime::snet_rt_box_emits(self.0, variant, kinds, count) {
                values.emit(self.0, variant);
            }
        }
    }

    /// Makes the call a fault with this message. What it has emitted stands, and the box goes on.
    pub fn fail(&mut self, message: impl Display) {
        let message = message.to_string();
        // SAFETY: an `Out` exists only during its call.
        unsafe { runtime::snet_rt_box_fails(self.0, message.as_ptr(), message.len()) };
    }
}

/// # Safety
///
/// The arguments must be those with which the runtime has called a box, as [`Passed::new`] takes them.
pub unsafe fn call<V: Values>(
    handle: Handle,
    (words, doubles): (&[Word], &[Vector; VECTOR_REGISTERS]),
    body: impl FnOnce(&mut Out, V),
) {
    // SAFETY: the caller's promise, and the runtime checks the kinds before the words are read.
    let values = unsafe {
        if !runtime::snet_rt_box_takes(handle, V::TYPES.as_ptr(), V::TYPES.len()) {
            return;
        }
        V::take(&mut Passed::new(words, doubles))
    };
    let outcome = match values {
        Some(values) => panics::catch(|| body(&mut Out(handle), values)),
        None => Err("a field is NULL, which only an `Option<Field>` can take".to_owned()),
    };
    if let Err(cause) = outcome {
        // SAFETY: the call is still under way.
        unsafe { runtime::snet_rt_box_fails(handle, cause.as_ptr(), cause.len()) };
    }
}
