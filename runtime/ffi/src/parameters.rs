//! The values of a run's parameters, as generated code reads them.

use std::ptr;
use std::sync::Arc;

use snet_data::{Data, Pinned};
use snet_formats::Value;

/// The words that a frame [points at](snet_abi::PARAMETERS). Its clones share the fields, and
/// the last one frees them.
#[derive(Clone)]
pub struct ParameterWords {
    words: Box<[u64]>,
    fields: Vec<Arc<Pinned>>,
}

impl ParameterWords {
    /// Words for `count` parameters, with each tag zero and each field null.
    pub(crate) fn new(count: usize) -> ParameterWords {
        ParameterWords { words: vec![0; count].into(), fields: Vec::new() }
    }

    /// # Safety
    ///
    /// The value must have the type of the parameter at this position. Records may come to hold a field
    /// without counting it, so `self` or a clone must outlive all records of the run.
    pub unsafe fn set(&mut self, position: usize, value: Value) {
        self.words[position] = match value {
            Value::Field(Some(field)) => {
                // SAFETY: the caller's promise.
                let pinned = unsafe { Pinned::new(field) };
                let address = ptr::from_ref::<Data>(&pinned).expose_provenance();
                self.fields.push(Arc::new(pinned));
                address as u64
            }
            other => other.as_ref().number().map_or(0, |number| number.bits()),
        };
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }
}
