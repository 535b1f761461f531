//! A network's shared library, and the functions of `snet.h` in it.

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::path::Path;
use std::slice;

use snet_abi::{Hosted, HostedPlan, Net, Plan, VERSION};
use snet_data::Data;

/// `snet_t *`, `snet_record_t *`, `snet_columns_t *` or a box's handle.
pub type Handle = *mut c_void;

/// `snet_column_t`
#[repr(C)]
pub struct ColumnDescription(pub *const c_char, pub c_int);

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            /// # Safety
            ///
            /// The library must have the runtime of this version, and never be unloaded.
            unsafe fn find(library: &libloading::Library) -> Result<Functions, libloading::Error> {
                // SAFETY: the caller's promise. The types are those of the runtime's definitions.
                unsafe { Ok(Functions { $($name: *library.get(concat!("snet_", stringify!($name)))?,)* }) }
            }
        }
    };
}

functions! {
    rt_start_hosted(&Net, c_int, Handle, &Hosted) -> Handle;
    rt_main_hosted(c_int, *const *const c_char, &Net, &Hosted) -> c_int;
    rt_host_emits(Handle, c_int, *const usize);
    rt_box_fails(Handle, *const u8, usize);
    limit_results(Handle);
    push_nowait(Handle, Handle) -> c_int;
    wait_for_room(Handle);
    close(Handle);
    fail(Handle, *const c_char);
    cancel(Handle);
    wait(Handle, c_int) -> c_int;
    try_pull(Handle, &mut c_int) -> Handle;
    error(Handle) -> *const c_char;
    free(Handle);
    record_new(Handle) -> Handle;
    record_free(Handle);
    set_tag_long(Handle, *const c_char, c_long);
    set_tag_double(Handle, *const c_char, f64);
    set_field(Handle, *const c_char, *mut Data);
    label(Handle, usize, &mut c_int) -> *const c_char;
    rt_tag_at(Handle, usize, &mut u64) -> c_int;
    get_field(Handle, *const c_char) -> *const Data;
    columns_new(Handle, usize, *const ColumnDescription) -> Handle;
    columns_free(Handle);
    push_columns(Handle, usize, *const Handle, *const *mut u8) -> c_int;
    pull_columns(Handle, usize, *const Handle, *const *mut u8) -> isize;
}

pub struct Library {
    pub functions: Functions,
    net: usize,
    pub plan: Plan,
    pub hosted: HostedPlan,
}

impl Library {
    /// Loads a network's library, which is never unloaded.
    ///
    /// # Safety
    ///
    /// It must have been built by `snetc --shared --hosted`.
    pub unsafe fn load(path: &Path) -> Result<Library, String> {
        let describe = |error: libloading::Error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("cannot load the network: {cause}")
        };
        let foreign = || {
            "the network was built by another version of snetc, or with `--check-boxes`".to_owned()
        };
        // SAFETY: the caller's promise. These are the types with which `snetc` defines the two objects.
        unsafe {
            let library =
                std::mem::ManuallyDrop::new(libloading::Library::new(path).map_err(describe)?);
            let start: *const u8 = *library.get("snet_hosted_plan").map_err(describe)?;
            let bytes =
                slice::from_raw_parts(start.add(4), start.cast::<u32>().read_unaligned() as usize);
            let hosted = HostedPlan::decode(bytes).ok_or_else(foreign)?;
            let net: *const Net =
                *library.get(&*format!("snet_net_{}", hosted.net)).map_err(describe)?;
            let Net { version: VERSION, plan, plan_len, .. } = *net else { return Err(foreign()) };
            let plan = Plan::decode(slice::from_raw_parts(plan, plan_len)).ok_or_else(foreign)?;
            let functions = Functions::find(&library).map_err(describe)?;
            Ok(Library { functions, net: net.expose_provenance(), plan, hosted })
        }
    }

    pub fn net(&self) -> &Net {
        // SAFETY: the library is never unloaded.
        unsafe { &*std::ptr::with_exposed_provenance(self.net) }
    }

    /// The message of a run's fault, or for null that of this thread's last failed start.
    ///
    /// # Safety
    ///
    /// The run must be null or alive.
    pub unsafe fn error(&self, run: Handle) -> Option<String> {
        // SAFETY: the caller's promise. The result is null or a C string.
        unsafe {
            let message = (self.functions.error)(run);
            (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy().into_owned())
        }
    }
}
