//! Which L2s hold each line.

use rustc_hash::FxHashMap;

const PAGE_LINES: usize = 64;

/// An entry is [`ABSENT`], the number of the only holder, or [`LISTED`] plus the index of a list.
type Entry = u32;
const ABSENT: Entry = u16::MAX as Entry;
const LISTED: Entry = 1 << 16;
/// Added to an entry once a dirty copy is evicted, so that the last one is written back.
const DIRTY: Entry = 1 << 31;

/// Neighbouring lines share a page of small entries, which keeps the table in the host's cache.
#[derive(Default)]
pub struct Directory {
    pages: FxHashMap<u64, Box<[Entry; PAGE_LINES]>>,
    /// The holders of the lines that have several, in ascending order.
    lists: Vec<Vec<u16>>,
    unused_lists: Vec<Entry>,
}

#[inline(always)]
fn entry(pages: &mut FxHashMap<u64, Box<[Entry; PAGE_LINES]>>, line: u64) -> &mut Entry {
    let page = pages.entry(line / PAGE_LINES as u64);
    &mut page.or_insert_with(|| Box::new([ABSENT; PAGE_LINES]))[line as usize % PAGE_LINES]
}

impl Directory {
    /// The holders of a line in ascending order, if there are several.
    pub fn sharers(&mut self, line: u64) -> Option<&[u16]> {
        let list = (*entry(&mut self.pages, line) & !DIRTY).checked_sub(LISTED)?;
        Some(&self.lists[list as usize])
    }

    /// Adds a holder. If there are others, returns the one that `choose` picks from them.
    #[inline]
    pub fn add(&mut self, line: u64, l2: u16, choose: impl Fn(&[u16]) -> u16) -> Option<u16> {
        let entry = entry(&mut self.pages, line);
        match *entry & !DIRTY {
            ABSENT => {
                *entry = l2.into();
                None
            }
            listed @ LISTED.. => {
                let holders = &mut self.lists[(listed - LISTED) as usize];
                let chosen = choose(holders);
                holders.insert(holders.partition_point(|&holder| holder < l2), l2);
                Some(chosen)
            }
            only => {
                let list = self.unused_lists.pop().unwrap_or_else(|| {
                    self.lists.push(Vec::new());
                    self.lists.len() as Entry - 1
                });
                let only = only as u16;
                self.lists[list as usize].extend([only.min(l2), only.max(l2)]);
                *entry = *entry & DIRTY | (LISTED + list);
                Some(only)
            }
        }
    }

    /// Removes the holder of a line that has no other, without waiting to read its entry.
    #[inline]
    pub fn remove_only(&mut self, line: u64) {
        *entry(&mut self.pages, line) = ABSENT;
    }

    /// Removes a holder, and returns whether the line must now be written back.
    #[inline]
    pub fn remove(&mut self, line: u64, l2: u16, dirty: bool) -> bool {
        let entry = entry(&mut self.pages, line);
        *entry |= if dirty { DIRTY } else { 0 };
        let Some(list) = (*entry & !DIRTY).checked_sub(LISTED) else {
            return std::mem::replace(entry, ABSENT) & DIRTY != 0;
        };
        let holders = &mut self.lists[list as usize];
        holders.retain(|&holder| holder != l2);
        if let [only] = holders[..] {
            *entry = *entry & DIRTY | Entry::from(only);
            holders.clear();
            self.unused_lists.push(list);
        }
        false
    }
}
