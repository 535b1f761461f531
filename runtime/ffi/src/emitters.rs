//! The table that `C4SNetOut` reaches from a box's handle.

use std::ffi::c_void;

use snet_abi::out_call::{LEAST_DEMANDS, NO_VARIANT, demands};
use snet_abi::{BoxPlan, Plan};

/// A box's emit function for each variant. Before them lies each variant's [`demands`], last first.
#[derive(Default)]
pub(crate) struct Emitters {
    words: Box<[usize]>,
    first: usize,
}

impl Emitters {
    pub fn new(plan: &Plan, callee: &BoxPlan, function: impl Fn(u32) -> usize) -> Emitters {
        let ty = |&label: &u32| plan.labels[label as usize].ty;
        let of = |index| callee.outputs.get(index).map(|it: &Vec<_>| demands(it.iter().map(ty)));
        let all = (0..callee.outputs.len().max(LEAST_DEMANDS)).rev();
        let all = all.map(|index| of(index).unwrap_or(NO_VARIANT));
        let mut words = Vec::from_iter(all.flat_map(|word| [word as usize, (word >> 64) as usize]));
        let first = words.len();
        words.extend((0..callee.variants).map(|index| function(callee.emitters + index)));
        Emitters { words: words.into(), first }
    }

    #[inline]
    pub fn as_ptr(&self) -> *const *const c_void {
        self.words.as_ptr().wrapping_add(self.first).cast()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.words.len() - self.first
    }
}
