//! Catches a box that passes another pointer for its handle, as a raw box does if it calls `C4SNetOut`.

use std::io::{self, Write};
use std::process;

const MARK: u64 = u64::from_le_bytes(*b"S-Net/C4");

/// A word that every handle has, and that other memory is unlikely to have at the same offset.
pub(crate) struct HandleMark(u64);

impl HandleMark {
    pub const NEW: HandleMark = HandleMark(MARK);

    #[inline]
    pub fn check(&self) {
        if self.0 != MARK {
            refuse_handle();
        }
    }
}

/// Ends the process like any other crash of a box, whose report names the box.
#[cold]
fn refuse_handle() -> ! {
    let message = "error: C4SNetOut or C4SNetFail was not given the handle of a C4SNet box; \
                   a raw box can only call `snetout`";
    _ = writeln!(io::stderr(), "{message}");
    process::abort()
}
