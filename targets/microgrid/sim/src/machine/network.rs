//! The delegation network, from any core to any, and the link network, a chain in core order.

use crate::calendar::Calendar;
use crate::{Config, Cycle};

#[derive(Clone, Default)]
struct Ports {
    sending: Calendar,
    receiving: Calendar,
    to_next: Calendar,
    to_previous: Calendar,
}

/// Each method returns when the message arrives. Each port passes one message a cycle.
pub struct Network<'a> {
    config: &'a Config,
    ports: Vec<Ports>,
    pub delegation_messages: u64,
    pub link_messages: u64,
}

impl<'a> Network<'a> {
    pub fn new(config: &'a Config) -> Self {
        let ports = vec![Ports::default(); config.cores as usize];
        Network { config, ports, delegation_messages: 0, link_messages: 0 }
    }

    pub fn delegate(&mut self, from: usize, to: usize, at: Cycle) -> Cycle {
        self.delegation_messages += u64::from(from != to);
        let distance = if from == to { 0 } else { self.config.delegation };
        let sent = self.ports[from].sending.book(at);
        self.ports[to].receiving.book(sent + distance) + self.config.interface
    }

    pub fn forward(&mut self, from: usize, at: Cycle) -> Cycle {
        self.link_messages += 1;
        self.ports[from].to_next.book(at) + self.config.link
    }

    pub fn back(&mut self, from: usize, at: Cycle) -> Cycle {
        self.link_messages += 1;
        self.ports[from].to_previous.book(at) + self.config.link
    }
}
