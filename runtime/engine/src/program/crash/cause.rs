//! Tells from a signal's details why a thread crashed.

use std::ffi::{c_int, c_void};
use std::{fmt, mem, ptr};

/// No memory lies below this address, so a member or element of a null pointer falls there.
const NULL_BYTES: usize = 64 << 10;
/// How far below its stack pointer a function writes before it moves that pointer.
const BELOW_STACK_POINTER: usize = 4 << 10;

pub const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "segmentation fault (SIGSEGV)"),
    (libc::SIGBUS, "bus error (SIGBUS)"),
    (libc::SIGFPE, "arithmetic error (SIGFPE)"),
    (libc::SIGILL, "illegal instruction (SIGILL)"),
    (libc::SIGABRT, "aborted (SIGABRT)"),
];

pub enum Cause {
    NullPointer(usize),
    /// The processor does not tell an address that is beyond all memory.
    InvalidAddress(Option<usize>),
    StackOverflow,
    Signal(c_int),
}

impl Cause {
    /// `stack_limit` is the lowest address of the thread's stack, or zero if that is unknown.
    pub fn of(info: &libc::siginfo_t, context: &libc::ucontext_t, stack_limit: usize) -> Cause {
        if info.si_signo != libc::SIGSEGV || was_sent(info) {
            return Cause::Signal(info.si_signo);
        }
        if info.si_code == libc::SI_KERNEL {
            return Cause::InvalidAddress(None);
        }
        // SAFETY: a SIGSEGV from the processor has an address.
        let address = unsafe { info.si_addr() }.addr();
        let stack_pointer = context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize;
        // A large frame can step over the guard, so all that it covers beyond the limit counts.
        let overrun = stack_pointer.saturating_sub(BELOW_STACK_POINTER)..stack_limit;
        match address {
            ..NULL_BYTES => Cause::NullPointer(address),
            _ if overrun.contains(&address) => Cause::StackOverflow,
            _ => Cause::InvalidAddress(Some(address)),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Cause::NullPointer(at) => write!(f, "null pointer (SIGSEGV at address {at:#x})"),
            Cause::InvalidAddress(Some(at)) => write!(f, "invalid address {at:#x} (SIGSEGV)"),
            Cause::InvalidAddress(None) => f.write_str("invalid address (SIGSEGV)"),
            Cause::StackOverflow => f.write_str("stack overflow (SIGSEGV; raise it with --stack)"),
            Cause::Signal(signal) => {
                f.write_str(SIGNALS.iter().find(|it| it.0 == signal).map_or("a signal", |it| it.1))
            }
        }
    }
}

fn was_sent(info: &libc::siginfo_t) -> bool {
    info.si_code <= 0
}

/// Whether another process sent the signal, as a user does to get a core dump.
pub fn comes_from_outside(info: &libc::siginfo_t) -> bool {
    // SAFETY: a signal that was sent has a sender, and `getpid` is async-signal-safe.
    was_sent(info) && unsafe { info.si_pid() != libc::getpid() }
}

/// The lowest address of this thread's stack, or zero if the C library cannot tell.
pub fn stack_limit() -> usize {
    let (mut limit, mut size) = (ptr::null_mut::<c_void>(), 0);
    // SAFETY: the attributes are used only after a call has filled them, and then destroyed.
    unsafe {
        let mut attributes = mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut limit, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    limit.addr()
}
