//! Bookings of a resource that serves one request a cycle.

use crate::Cycle;

pub const PAGES: usize = 32;

/// A reservation table: which cycles of a bus, link or pipelined unit are taken.
///
/// A request books its whole path when it issues, so bookings do not arrive in the order of their
/// times. A single next-free time would let a reply that is due far ahead block everything before
/// it. The table is a direct-mapped array of pages of 64 cycles, and a booking forgets the page
/// that it displaces.
#[derive(Clone, Default)]
pub struct Calendar {
    /// Allocated by the first booking.
    pages: Option<Box<[Page; PAGES]>>,
}

/// The bookings of 64 consecutive cycles.
#[derive(Clone, Copy, Default)]
pub struct Page {
    number: u64,
    taken: u64,
}

impl Page {
    /// Which of a resource's [`PAGES`] entries has this cycle.
    #[inline(always)]
    fn entry(cycle: Cycle) -> usize {
        (cycle / 64) as usize % PAGES
    }

    #[inline(always)]
    fn taken(&self, number: u64) -> u64 {
        std::hint::select_unpredictable(self.number == number, self.taken, 0)
    }

    /// The first free cycle of page `number` from `earliest` on, both counted from its start.
    #[inline(always)]
    fn first_free(&self, number: u64, earliest: u64) -> Option<u64> {
        let free = !self.taken(number) & u64::MAX << earliest;
        (free != 0).then(|| free.trailing_zeros().into())
    }

    /// Books the cycle that [`first_free`](Self::first_free) finds.
    #[inline(always)]
    pub fn book(&mut self, number: u64, earliest: u64) -> Option<u64> {
        let cycle = self.first_free(number, earliest)?;
        *self = Page { number, taken: self.taken(number) | 1 << cycle };
        Some(cycle)
    }

    /// Books exactly this cycle, and returns whether it was free.
    #[inline(always)]
    fn take(&mut self, cycle: Cycle) -> bool {
        let (taken, bit) = (self.taken(cycle / 64), 1 << (cycle % 64));
        *self = Page { number: cycle / 64, taken: taken | bit };
        taken & bit == 0
    }
}

#[cold]
fn no_bookings() -> Box<[Page; PAGES]> {
    Box::default()
}

impl Calendar {
    /// The first free cycle from `earliest` on.
    #[inline(always)]
    pub fn first_free(&self, mut earliest: Cycle) -> Cycle {
        let Some(pages) = &self.pages else { return earliest };
        loop {
            match pages[Page::entry(earliest)].first_free(earliest / 64, earliest % 64) {
                Some(cycle) => return earliest & !63 | cycle,
                None => earliest = (earliest | 63) + 1,
            }
        }
    }

    /// Takes the first free cycle from `earliest` on.
    #[inline(always)]
    pub fn book(&mut self, mut earliest: Cycle) -> Cycle {
        let pages = self.pages.get_or_insert_with(no_bookings);
        loop {
            match pages[Page::entry(earliest)].book(earliest / 64, earliest % 64) {
                Some(cycle) => return earliest & !63 | cycle,
                None => earliest = (earliest | 63) + 1,
            }
        }
    }

    /// Like [`book`](Self::book), but only if the cycle is at most `wait` later and in the same
    /// page.
    #[inline(always)]
    pub fn book_within(&mut self, earliest: Cycle, wait: u64) -> Option<Cycle> {
        let page = &mut self.pages.as_mut()?[Page::entry(earliest)];
        let (number, earliest) = (earliest / 64, earliest % 64);
        page.first_free(number, earliest).filter(|cycle| cycle - earliest <= wait)?;
        Some(64 * number + page.book(number, earliest)?)
    }

    /// Books exactly this cycle, and returns whether it was free.
    #[inline(always)]
    pub fn take(&mut self, cycle: Cycle) -> bool {
        self.pages.get_or_insert_with(no_bookings)[Page::entry(cycle)].take(cycle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_queue_but_a_late_one_blocks_no_earlier_one() {
        let mut calendar = Calendar::default();
        assert_eq!(calendar.book(500), 500);
        let cycles: Vec<_> = (0..100).map(|_| calendar.book(60)).collect();
        assert_eq!(cycles, (60..160).collect::<Vec<_>>());
        assert_eq!(calendar.book(500), 501);
    }
}
