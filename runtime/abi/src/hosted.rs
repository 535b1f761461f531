//! What the compiler, the runtime and a host agree on for boxes whose code is in that host.

use std::collections::BTreeSet;
use std::ffi::c_void;

use serde::{Deserialize, Serialize};

/// The host's side of its boxes.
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
    /// For the input records and the parameters.
    pub input: ReadFields,
}

/// The names of those fields of one source that the host must give C types. Others may be foreign objects.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadFields {
    /// Compiled code may read them.
    pub by_code: BTreeSet<String>,
    /// These include the others, and those that a program may write to its output.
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
