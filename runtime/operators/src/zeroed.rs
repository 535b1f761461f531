//! Zeroed memory for a table, on huge pages if it is large.
//!
//! Lookups are scattered, so with small pages nearly each in a large table would miss the TLB.

const HUGE_PAGE_BYTES: usize = 2 << 20;

pub(crate) struct Zeroed {
    /// Owns the memory, which is only reached through `start`.
    _words: Vec<u64>,
    start: *mut u8,
}

impl Zeroed {
    pub fn new(bytes: usize) -> Zeroed {
        let alignment = if bytes >= HUGE_PAGE_BYTES / 2 { HUGE_PAGE_BYTES } else { 16 };
        let bytes = bytes.next_multiple_of(alignment);
        let mut words = Vec::<u64>::with_capacity((bytes + alignment) / 8 - 1);
        let start = words.as_mut_ptr().cast::<u8>();
        let start = start.wrapping_add(start.align_offset(alignment));
        // SAFETY: the vector has room for `bytes` from the first aligned address on. The advice changes
        // no contents.
        unsafe {
            if alignment == HUGE_PAGE_BYTES {
                libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE);
            }
            start.write_bytes(0, bytes);
        }
        Zeroed { _words: words, start }
    }

    /// The start of the memory, which is aligned to 16 bytes.
    #[inline]
    pub fn start<T>(&self) -> *mut T {
        self.start.cast()
    }
}
