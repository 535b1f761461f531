//! The records that wait at the stations within a fold. See [`StackPlan`](snet_abi::fold::StackPlan).

use std::cell::Cell;

use snet_abi::Port;

/// A stack of fixed-size entries. Generated code pushes them by writing to a port, which each
/// method takes as an argument.
#[derive(Default)]
pub(crate) struct Stack {
    words: Vec<u64>,
    /// The words of an entry.
    width: usize,
    /// How many words at the bottom are already in the order for popping. The entries above were
    /// pushed since the last pop, and must be reversed.
    ordered: usize,
}

impl Stack {
    fn used(&self, port: &Cell<Port>) -> usize {
        (port.get().next.addr() - self.words.as_ptr().addr()) / 8
    }

    /// Points the port behind the `used` words. It counts as full once less than one entry fits.
    fn point(&mut self, port: &Cell<Port>, used: usize) {
        let (start, end) = (self.words.as_mut_ptr(), self.words.len() - self.width);
        port.set(Port {
            next: start.wrapping_add(used).cast(),
            end: start.wrapping_add(end).cast(),
        });
    }

    pub fn begin(&mut self, port: &Cell<Port>, width: usize) {
        const FIRST_ENTRIES: usize = 16;
        self.words.resize(FIRST_ENTRIES * width, 0);
        self.words.shrink_to(4 * FIRST_ENTRIES * width);
        (self.width, self.ordered) = (width, 0);
        self.point(port, 0);
    }

    pub fn grow(&mut self, port: &Cell<Port>) {
        let used = self.used(port);
        self.words.resize(2 * self.words.len(), 0);
        self.point(port, used);
    }

    /// Moves the next entry to `entry`: the first of those pushed since the last pop, or else an older one.
    #[inline]
    pub fn pop(&mut self, port: &Cell<Port>, entry: &mut Vec<u64>) -> bool {
        let used = self.used(port);
        let Some(top) = used.checked_sub(self.width) else { return false };
        if top > self.ordered {
            let fresh = &mut self.words[self.ordered..used];
            fresh.reverse();
            fresh.chunks_exact_mut(self.width).for_each(<[u64]>::reverse);
        }
        entry.clear();
        entry.extend_from_slice(&self.words[top..used]);
        self.ordered = top;
        self.point(port, top);
        true
    }
}
