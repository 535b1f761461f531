//! What happens when an allocation fails.

use std::sync::OnceLock;

static HANDLER: OnceLock<fn(usize) -> !> = OnceLock::new();

/// Sets the function that ends the process when an allocation of that many bytes fails. It must not
/// allocate. Without one, the process aborts as any Rust program does.
pub fn on_out_of_memory(handler: fn(usize) -> !) {
    _ = HANDLER.set(handler);
}

/// Calls the handler, and so returns only if none is set.
#[cold]
pub fn report_out_of_memory(bytes: usize) {
    if let Some(handler) = HANDLER.get() {
        handler(bytes);
    }
}
