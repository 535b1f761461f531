//! Tells collectors how many records each turn has.
//!
//! A collector expects one record for each turn. A job that makes more or fewer records of a turn
//! than it consumes sends the difference as a *tally*, ahead of those records. Jobs that make one
//! record of each send nothing.

use crate::batch::Batch;
use crate::record::Layout;
use crate::rest;

#[derive(Default)]
struct Account {
    consumed: Vec<u64>,
    produced: Vec<u64>,
}

/// An account for each enclosing deterministic combinator.
#[derive(Default)]
pub struct Ledger {
    accounts: Vec<Account>,
    depth: usize,
}

impl Ledger {
    pub fn begin(&mut self, depth: usize) {
        self.depth = depth;
        if self.accounts.len() < depth {
            self.accounts.resize_with(depth, Account::default);
        }
    }

    pub fn is_in_use(&self) -> bool {
        self.depth > 0
    }

    pub fn consumed(&mut self, layout: &Layout, records: &[u64]) {
        for (account, &turn) in self.accounts[..self.depth].iter_mut().zip(&layout.turns) {
            account.consumed.extend(records.chunks_exact(layout.width).map(|record| record[turn]));
        }
    }

    pub fn produced(&mut self, layout: &Layout, records: &[u64]) {
        for (account, &turn) in self.accounts[..self.depth].iter_mut().zip(&layout.turns) {
            account.produced.extend(records.chunks_exact(layout.width).map(|record| record[turn]));
        }
    }

    /// Empties an account into tallies in the layout of its collector, if there is one.
    pub fn close(&mut self, depth: usize, collector: Option<&Layout>) -> Option<Batch> {
        let Account { consumed, produced } = &mut self.accounts[depth];
        let tallies = collector.filter(|_| consumed != produced).map(|layout| {
            let (mut tallies, mut tally) = (Batch::empty(layout.width), vec![0; layout.width]);
            differences(consumed, produced, |turn, amount| {
                (tally[0], tally[layout.turns[depth]]) = (rest::tally_word(amount), turn);
                tallies.push(&tally);
            });
            tallies
        });
        consumed.clear();
        produced.clear();
        tallies.filter(|tallies| !tallies.is_empty())
    }
}

/// Names each turn that occurs more often on one side, with the surplus of `produced`.
fn differences(consumed: &mut [u64], produced: &mut [u64], mut found: impl FnMut(u64, i64)) {
    // Both are made of a few sorted runs, which the stable sort merges.
    consumed.sort();
    produced.sort();
    let (mut consumed, mut produced) = (&*consumed, &*produced);
    while let Some(&turn) = consumed.first().into_iter().chain(produced.first()).min() {
        let take = |turns: &mut &[u64]| {
            let count = turns.iter().take_while(|&&other| other == turn).count();
            *turns = &turns[count..];
            count as i64
        };
        let amount = take(&mut produced) - take(&mut consumed);
        if amount != 0 {
            found(turn, amount);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_turns_that_differ_are_tallied() {
        let mut found = Vec::new();
        super::differences(&mut [1, 2, 3, 3], &mut [3, 4, 1, 4], |turn, by| found.push((turn, by)));
        assert_eq!(found, [(2, -1), (3, -1), (4, 2)]);
    }
}
