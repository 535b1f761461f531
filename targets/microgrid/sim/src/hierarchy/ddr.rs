//! A DDR channel with open rows, behind a controller that serves requests in order.

use crate::{Config, Cycle};

#[derive(Clone, Copy, Default)]
struct Bank {
    open_row: Option<u64>,
    /// The DDR clock from which the row may be closed.
    closable: u64,
}

/// A channel's state. Its times are in DDR clocks.
#[derive(Clone)]
pub struct Channel {
    banks: Vec<Bank>,
    next_command: u64,
    lines_per_row: u64,
    clocks_per_line: u64,
    pub used: ChannelUse,
}

/// The time for which a channel was in use, in DDR clocks.
#[derive(Clone, Copy, Default)]
pub struct ChannelUse {
    /// The controller could begin no other request: it changed rows or transferred data.
    pub busy: u64,
    pub data: u64,
}

impl std::ops::AddAssign for ChannelUse {
    fn add_assign(&mut self, other: Self) {
        self.busy += other.busy;
        self.data += other.data;
    }
}

pub struct Transfer {
    pub done: Cycle,
    pub row_miss: bool,
}

fn rescale(time: u64, from_mhz: u64, to_mhz: u64) -> u64 {
    (time * to_mhz).div_ceil(from_mhz)
}

impl Channel {
    pub fn new(config: &Config) -> Self {
        Channel {
            banks: vec![Bank::default(); config.ddr_banks as usize],
            next_command: 0,
            used: ChannelUse::default(),
            lines_per_row: config.ddr_row / config.line,
            clocks_per_line: config.line.div_ceil(config.ddr_burst) * config.ddr_ccd,
        }
    }

    /// Reads or writes the channel's line of that number.
    pub fn transfer(&mut self, c: &Config, line: u64, write: bool, at: Cycle) -> Transfer {
        let row = line / self.lines_per_row;
        let bank = &mut self.banks[(row % c.ddr_banks) as usize];
        let start = rescale(at, c.mhz, c.ddr_mhz).max(self.next_command);
        let mut clock = start;
        let row_miss = bank.open_row != Some(row);
        if row_miss {
            if bank.open_row.replace(row).is_some() {
                clock = clock.max(bank.closable) + c.ddr_rp;
            }
            bank.closable = clock + c.ddr_ras;
            clock += c.ddr_rcd;
        }
        self.next_command = clock + self.clocks_per_line;
        self.used += ChannelUse { busy: self.next_command - start, data: self.clocks_per_line };
        let done = self.next_command + if write { c.ddr_cwl } else { c.ddr_cl };
        if write {
            bank.closable = bank.closable.max(done + c.ddr_wr);
        }
        Transfer { done: rescale(done, c.ddr_mhz, c.mhz), row_miss }
    }
}
