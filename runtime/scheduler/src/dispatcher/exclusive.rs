//! A box with static data runs one job at a time, among all its stations.

use snet_executor::FifoLock;

use super::{Dispatcher, Message};
use crate::Outbox;
use crate::station::Station;

/// A station's state in the protocol for its box's lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockState {
    Free,
    Requested,
    Granted,
    InUse,
    /// Its job has ended, and it has yet to pass the lock on.
    Used,
}

impl LockState {
    pub fn job_ended(&mut self) {
        if *self == LockState::InUse {
            *self = LockState::Used;
        }
    }
}

impl Dispatcher {
    pub(super) fn start_exclusively(
        &mut self,
        lock: &FifoLock,
        station: &Station,
        outbox: &mut Outbox,
    ) {
        if self.lock == LockState::Granted && self.start_one(station, outbox) {
            self.lock = LockState::InUse;
        }
        if matches!(self.lock, LockState::Granted | LockState::Used) {
            self.lock = LockState::Free;
            if let Some(next) = lock.release() {
                outbox.post(next, Message::Granted);
            }
        }
        if self.lock == LockState::Free && self.choose(station, outbox).is_some() {
            self.lock = LockState::Requested;
            if lock.request(station.index) {
                outbox.post(station.index, Message::Granted);
            }
        }
    }
}
