//! Memory for a copy, which can be made inaccessible.

use std::ptr::NonNull;

use snet_executor::PAGE_BYTES;

const FIELD_ALIGNMENT: usize = 16;

pub struct Block {
    start: NonNull<u8>,
    pub bytes: usize,
    /// Whether it has whole pages to itself, so that it can be made inaccessible.
    pub can_lock: bool,
}

// SAFETY: it is plain memory from the C library.
unsafe impl Send for Block {}

impl Block {
    pub fn new(bytes: usize, can_lock: bool) -> Option<Block> {
        let alignment = if can_lock { PAGE_BYTES } else { FIELD_ALIGNMENT };
        let bytes = bytes.next_multiple_of(alignment);
        // SAFETY: the size is a multiple of the alignment.
        let start = NonNull::new(unsafe { libc::aligned_alloc(alignment, bytes) }.cast())?;
        Some(Block { start, bytes, can_lock })
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// Makes any access raise SIGSEGV, if the block can be locked and the kernel agrees.
    pub fn lock(&self) {
        self.protect(libc::PROT_NONE);
    }

    /// Returns whether the block is accessible.
    pub fn unlock(&self) -> bool {
        self.protect(libc::PROT_READ | libc::PROT_WRITE)
    }

    fn protect(&self, access: i32) -> bool {
        // SAFETY: the pages are the block's alone.
        !self.can_lock
            || unsafe { libc::mprotect(self.start.as_ptr().cast(), self.bytes, access) } == 0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.unlock() {
            // SAFETY: the block came from `aligned_alloc`.
            unsafe { libc::free(self.start.as_ptr().cast()) };
        }
    }
}
