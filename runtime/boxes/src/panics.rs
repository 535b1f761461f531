//! Turns a box's panic into words, in place of Rust's own message on standard error.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IN_BOX: Cell<bool> = const { Cell::new(false) };
    /// Where the latest panic happened.
    static ORIGIN: Cell<Option<(String, Backtrace)>> = const { Cell::new(None) };
}

pub fn catch(body: impl FnOnce()) -> Result<(), String> {
    enter();
    // A box has no state that a panic could leave half changed.
    leave(panic::catch_unwind(AssertUnwindSafe(body)))
}

/// Never inlined: a static in the boxes' own object would make `snetc` take them for stateful.
#[inline(never)]
fn enter() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let others = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location() {
            Some(place) if cfg!(panic = "unwind") && IN_BOX.get() => {
                ORIGIN.set(Some((format!(" at {place}"), Backtrace::capture())));
            }
            _ => others(panic),
        }));
    });
    IN_BOX.set(true);
}

#[inline(never)]
fn leave(outcome: Result<(), Box<dyn Any + Send>>) -> Result<(), String> {
    IN_BOX.set(false);
    let (origin, Err(payload)) = (ORIGIN.take(), outcome) else { return Ok(()) };
    let (place, backtrace) = origin.unwrap_or((String::new(), Backtrace::disabled()));
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Err(match backtrace.status() {
        BacktraceStatus::Captured => format!("panic{place}: {text}\n{backtrace}"),
        _ => format!("panic{place}: {text}"),
    })
}
