//! What a process inherits from the one that starts it.

use std::ffi::c_int;
use std::fs::File;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::OpenOptionsExt;

/// Whether the process has inherited a signal as ignored, in which case no handler may be
/// installed. A shell starts a background job so for `SIGINT`, and `nohup` for `SIGHUP`.
#[expect(unsafe_code, reason = "std cannot query a signal's disposition")]
pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Takes the numbers of closed standard streams, so that no file gets one of them and with it their text. Reading and
/// writing the placeholders fails, as it did before.
pub fn reserve_standard_descriptors() {
    let open = || File::options().read(true).custom_flags(libc::O_PATH).open("/dev/null").ok();
    while let Some(placeholder) = open().filter(|it| it.as_raw_fd() <= libc::STDERR_FILENO) {
        _ = placeholder.into_raw_fd();
    }
}
