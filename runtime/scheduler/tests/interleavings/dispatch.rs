//! Runs a model's dispatcher as the scheduler's `Outbox` runs a real one.

use crate::mailbox::Mailbox;

/// Posts a message. If that locks the mailbox, accepts messages and acts until none is left.
pub fn post<M, S>(
    mailbox: &Mailbox<M, S>,
    message: M,
    accept: impl Fn(&mut S, M),
    act: impl Fn(&mut S),
) {
    let mut guard = mailbox.post(message).map(|(mut guard, message)| {
        accept(guard.state(), message);
        guard
    });
    while let Some(mut held) = guard {
        held.drain(&accept);
        act(held.state());
        guard = held.release();
    }
}
