//! Tells reorder buffers how many records each sequence number has.
//!
//! A job notes the numbers of the records that it takes and of those that it hands on. Only the
//! differences are sent, so a job that makes one record of each sends nothing. They go straight to the
//! buffer, outside all lanes and ahead of the job's records. That is always early enough: a job's
//! records cause no other delta before they are delivered.

use snet_operators::{CountDelta, SeqNo};
use snet_record::Layout;

/// The sequence numbers of the records that a job has taken and handed on, for one reorder buffer.
#[derive(Default)]
struct Account {
    reorder_buffer: u32,
    consumed: Vec<u64>,
    produced: Vec<u64>,
}

#[derive(Default)]
pub struct Ledger {
    /// The first `used` are in use. The others are kept for their memory.
    accounts: Vec<Account>,
    used: usize,
}

/// The reorder buffers of some of a record's sequence numbers, each with the number's depth.
pub trait Orders: Iterator<Item = (usize, u32)> {}
impl<I: Iterator<Item = (usize, u32)>> Orders for I {}

impl Ledger {
    /// Pairs each reorder buffer with its depth, in a list that begins with the outermost
    /// combinator.
    #[inline]
    pub fn all(buffers: &[Option<u32>]) -> impl Orders {
        buffers.iter().enumerate().filter_map(|(depth, &buffer)| Some((depth, buffer?)))
    }

    #[inline]
    pub fn consumed(&mut self, orders: impl Orders, layout: &Layout, records: &[u64]) {
        for (depth, buffer) in orders {
            self.account(buffer).consumed.extend(seq_nos(layout, depth, records));
        }
    }

    #[inline]
    pub fn produced(&mut self, orders: impl Orders, layout: &Layout, records: &[u64]) {
        for (depth, buffer) in orders {
            self.account(buffer).produced.extend(seq_nos(layout, depth, records));
        }
    }

    fn account(&mut self, buffer: u32) -> &mut Account {
        let known = self.accounts[..self.used].iter().position(|it| it.reorder_buffer == buffer);
        let at = known.unwrap_or_else(|| {
            self.used += 1;
            self.accounts.resize_with(self.accounts.len().max(self.used), Account::default);
            self.accounts[self.used - 1].reorder_buffer = buffer;
            self.used - 1
        });
        &mut self.accounts[at]
    }

    /// Empties one buffer's account, and returns its count deltas.
    pub fn settle(&mut self, buffer: u32) -> Vec<CountDelta> {
        self.account(buffer).settle()
    }

    /// Empties all accounts, and calls `send` for each buffer that has count deltas.
    #[inline]
    pub fn settle_all(&mut self, mut send: impl FnMut(u32, Vec<CountDelta>)) {
        for account in &mut self.accounts[..std::mem::take(&mut self.used)] {
            let deltas = account.settle();
            if !deltas.is_empty() {
                send(account.reorder_buffer, deltas);
            }
        }
    }
}

fn seq_nos(layout: &Layout, depth: usize, records: &[u64]) -> impl Iterator<Item = u64> {
    let word = layout.seq_no_words()[depth];
    records.chunks_exact(layout.width()).map(move |record| record[word])
}

impl Account {
    fn settle(&mut self) -> Vec<CountDelta> {
        let mut deltas = Vec::new();
        if self.consumed != self.produced {
            // Both are made of a few sorted runs, which the stable sort merges.
            self.consumed.sort();
            self.produced.sort();
            let (mut consumed, mut produced) = (&self.consumed[..], &self.produced[..]);
            while let Some(&seq_no) = consumed.first().into_iter().chain(produced.first()).min() {
                let change = take_all(&mut produced, seq_no) - take_all(&mut consumed, seq_no);
                deltas
                    .extend((change != 0).then_some(CountDelta { seq_no: SeqNo(seq_no), change }));
            }
        }
        self.consumed.clear();
        self.produced.clear();
        deltas
    }
}

/// Takes a number off the front of a list, and returns how often it stood there.
fn take_all(seq_nos: &mut &[u64], seq_no: u64) -> i64 {
    let count = seq_nos.iter().take_while(|&&other| other == seq_no).count();
    *seq_nos = &seq_nos[count..];
    count as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_whose_counts_differ_are_sent() {
        let (consumed, produced) = (vec![1, 2, 3, 3], vec![3, 4, 1, 4]);
        let deltas = Account { reorder_buffer: 0, consumed, produced }.settle();
        let deltas = Vec::from_iter(deltas.iter().map(|delta| (delta.seq_no.0, delta.change)));
        assert_eq!(deltas, [(2, -1), (3, -1), (4, 2)]);
    }
}
