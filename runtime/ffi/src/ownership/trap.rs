//! Turns an access to a copy that has ended into a report, and lets the box go on.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;
use std::{mem, ptr};

use super::lock::lock_unless_held;

/// The `si_code` of an access that a page's permissions forbid.
const SEGV_ACCERR: c_int = 2;

/// The action that gets every other SIGSEGV. Nothing can fault under this lock.
static PREVIOUS: Mutex<Option<libc::sigaction>> = Mutex::new(None);

/// The handler of SIGSEGV.
pub struct Trap {
    is_installed: bool,
}

/// Gives the action for SIGSEGV, and replaces it if there is a new one.
///
/// # Safety
///
/// A new action's handler must have the form that its flags announce.
unsafe fn exchange(new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the caller's promise.
    unsafe {
        let mut old = mem::zeroed();
        libc::sigaction(libc::SIGSEGV, new.map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}

impl Trap {
    pub const fn new() -> Trap {
        Trap { is_installed: false }
    }

    pub fn install(&mut self) {
        if mem::replace(&mut self.is_installed, true) {
            return;
        }
        let mut previous = PREVIOUS.lock().unwrap();
        // SAFETY: zeros are a valid `sigaction`, and the handler has the form that the flags announce.
        *previous = Some(unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_SIGINFO | libc::SA_NODEFER;
            exchange(Some(&action))
        });
    }

    /// Restores the previous action, unless the host has installed another handler since.
    pub fn remove(&mut self) {
        // SAFETY: the previous action is one that the kernel gave.
        unsafe {
            if exchange(None).sa_sigaction == handle as *const () as usize {
                exchange(PREVIOUS.lock().unwrap().as_ref());
                self.is_installed = false;
            }
        }
    }
}

/// It allocates only after an access to a copy that has ended, which is sound because neither the
/// allocator nor the ledger makes one.
extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: *mut c_void) {
    // SAFETY: a SIGSEGV for lack of permission has an address.
    let address = (info.si_code == SEGV_ACCERR).then(|| unsafe { info.si_addr() }.addr());
    if address.is_some_and(|it| lock_unless_held().is_some_and(|ledger| ledger.review_access(it))) {
        return;
    }
    let previous = PREVIOUS.lock().unwrap().expect("it is set before the handler can run");
    // SAFETY: the flags tell the form of the previous handler.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                exchange(Some(&previous));
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                type Handler = extern "C" fn(c_int, &libc::siginfo_t, *mut c_void);
                mem::transmute::<usize, Handler>(handler)(signal, info, context)
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}
