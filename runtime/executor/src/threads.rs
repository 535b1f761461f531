//! Threads whose stacks have the size that is asked for.

use std::ffi::{c_int, c_void};
use std::{io, slice, thread};

const STACK_BYTES: usize = 2 << 20;

/// A builder for a thread that runs no user code. glibc takes a thread's static thread-local data
/// out of its stack, so the stack is enlarged by that much.
pub fn thread_builder(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.into()).stack_size(STACK_BYTES + thread_local_bytes())
}

/// The message for a thread that the system has refused to start.
pub fn cannot_start_thread(error: io::Error) -> String {
    format!("cannot start a thread: {error}")
}

/// The size of the thread-local data of all loaded objects.
pub(crate) fn thread_local_bytes() -> usize {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, total: *mut c_void) -> c_int {
        // SAFETY: the loader passes an object's program headers, and `total` is the sum below.
        unsafe {
            let headers = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            for header in headers.iter().filter(|header| header.p_type == libc::PT_TLS) {
                *total.cast::<usize>() += (header.p_memsz + header.p_align) as usize;
            }
        }
        0
    }
    let mut total = 0usize;
    // SAFETY: the callback uses its pointers only during the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut total).cast()) };
    total
}
