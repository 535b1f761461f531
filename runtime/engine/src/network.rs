//! A compiled network, as the engine reads it from an object file.

use std::ffi::c_void;
use std::slice;
use std::sync::Arc;

use snet_abi::{Net, Plan, VERSION};

use crate::record::Layout;

pub struct Network {
    pub plan: Plan,
    pub layouts: Vec<Arc<Layout>>,
    functions: Functions,
}

struct Functions(*const *const c_void);

// SAFETY: the table is constant, and lives as long as the program.
unsafe impl Send for Functions {}
// SAFETY: as above.
unsafe impl Sync for Functions {}

impl Network {
    /// # Safety
    ///
    /// `net` must have been emitted by `snetc`, and stay loaded for as long as the result is used.
    pub unsafe fn load(net: &Net) -> Result<Network, String> {
        if net.version != VERSION {
            return Err("the network was compiled for another version of the runtime".into());
        }
        // SAFETY: the compiler emitted this many bytes there.
        let bytes = unsafe { slice::from_raw_parts(net.plan, net.plan_len) };
        let plan = Plan::decode(bytes).ok_or("the network's object file is damaged")?;
        let layouts = plan.layouts.iter().map(|l| Arc::new(Layout::new(l, &plan.labels))).collect();
        Ok(Network { plan, layouts, functions: Functions(net.functions) })
    }

    /// The table of functions from one that the plan names onward.
    pub fn functions_from(&self, index: u32) -> *const *const c_void {
        self.functions.0.wrapping_add(index as usize)
    }

    pub fn common(&self) -> &Layout {
        &self.layouts[self.plan.common as usize]
    }
}
