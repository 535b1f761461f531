//! Bookings of a resource that serves one request a cycle.

use crate::Cycle;

const PAGES: usize = 32;

/// Which cycles of a bus, link or pipelined unit are taken.
///
/// A request books its whole path when it issues, so bookings do not arrive in the order of their
/// times. A single next-free time would let a reply that is due far ahead block everything before
/// it. Pages of 64 cycles share entries, and a booking forgets the page that it displaces.
#[derive(Clone, Default)]
pub struct Calendar {
    pages: [Page; PAGES],
}

#[derive(Clone, Copy, Default)]
struct Page {
    number: u64,
    taken: u64,
}

impl Calendar {
    /// The first free cycle from `earliest` on.
    #[inline]
    pub fn first_free(&self, mut earliest: Cycle) -> Cycle {
        loop {
            let page = self.pages[(earliest / 64) as usize % PAGES];
            if page.number != earliest / 64 {
                return earliest;
            }
            let free = !page.taken >> (earliest % 64);
            if free != 0 {
                return earliest + u64::from(free.trailing_zeros());
            }
            earliest = (earliest | 63) + 1;
        }
    }

    /// Takes the first free cycle from `earliest` on.
    #[inline]
    pub fn book(&mut self, earliest: Cycle) -> Cycle {
        let cycle = self.first_free(earliest);
        let page = &mut self.pages[(cycle / 64) as usize % PAGES];
        if page.number != cycle / 64 {
            *page = Page { number: cycle / 64, taken: 0 };
        }
        page.taken |= 1 << (cycle % 64);
        cycle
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
