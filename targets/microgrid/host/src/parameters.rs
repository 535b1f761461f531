//! The messages by which the chip gets its parameters, before any input.

use std::collections::VecDeque;

use snet_abi::Plan;
use snet_formats::Record;
use snet_host::{Parameters, parameters};

use crate::wire;

pub struct Supplier<'a> {
    plan: &'a Plan,
    messages: VecDeque<Vec<u8>>,
    /// The stations of the makers that have yet to run.
    makers: VecDeque<u32>,
    /// The maker that is running, and what it has emitted.
    pub running: Option<(u32, Vec<Record>)>,
}

impl<'a> Supplier<'a> {
    pub fn new(plan: &'a Plan, given: Parameters) -> Self {
        let messages =
            given.into_values().map(|(position, value)| wire::parameter(position, &value));
        Supplier {
            plan,
            messages: messages.collect(),
            makers: parameters::makers(plan).into(),
            running: None,
        }
    }

    /// The next message, or `None` once the chip has all its parameters. The chip asks for a
    /// message only when no maker is running.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, String> {
        if let Some((station, records)) = self.running.take() {
            let values = parameters::made(
                self.plan,
                station,
                records.first().unwrap_or(&Record::default()),
                records.len(),
            )?;
            self.messages
                .extend(values.iter().map(|(position, value)| wire::parameter(*position, value)));
        }
        Ok(self.messages.pop_front().or_else(|| {
            let station = self.makers.pop_front()?;
            self.running = Some((station, Vec::new()));
            Some(wire::make(station))
        }))
    }
}
