//! What the compiler, the runtime and a host agree on for boxes whose code is in that host.

use std::collections::BTreeSet;
use std::ffi::c_void;

use serde::{Deserialize, Serialize};

/// The callback through which the runtime calls the boxes that a host implements.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Hosted {
    /// Runs the box with this index in [`HostedPlan::boxes`]. It has a word for each argument, and owns the fields.
    pub call: unsafe extern "C" fn(
        context: *const c_void,
        handle: *mut c_void,
        number: u32,
        words: *const usize,
    ),
    pub context: *const c_void,
}

// SAFETY: a host promises that any worker may call it with its context.
unsafe impl Send for Hosted {}
// SAFETY: as for `Send`.
unsafe impl Sync for Hosted {}

/// A library that was built with `--hosted` has this in `snet_hosted_plan`, behind its 32-bit length.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostedPlan {
    /// The name of the top net.
    pub net: String,
    pub boxes: Vec<(String, ReadFields)>,
    /// The fields of input records and parameters that need C types.
    pub input: ReadFields,
}

/// Names the fields, among a box's outputs or the network's input, that the host must convert to C
/// types. It may pass any other field as an opaque object.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadFields {
    /// The fields that compiled code may read.
    pub by_code: BTreeSet<String>,
    /// The fields of `by_code`, and those that a standalone program may write to its output.
    pub by_program: BTreeSet<String>,
}

impl HostedPlan {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a plan holds only strings and lists")
    }

    pub fn decode(bytes: &[u8]) -> Option<HostedPlan> {
        postcard::from_bytes(bytes).ok()
    }
}
