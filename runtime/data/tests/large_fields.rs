//! The cache of large blocks. All threads share it, so this file has a single test.

use snet_data::Field;

const MB: usize = 1 << 20;

/// The bytes that the program has from `malloc`.
fn allocated() -> usize {
    // SAFETY: the function has no preconditions.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}

#[test]
fn large_blocks_are_reused_until_other_sizes_or_the_end_of_the_thread_free_them() {
    let source = vec![7; 40 * MB];
    let field = |bytes: usize| Field::binary(&source[..bytes]);
    let before = allocated();
    let megabytes = || allocated().saturating_sub(before) / MB;
    let work = || {
        // The block of the smallest field of a class holds the largest one.
        let (smallest, largest) = (MB, MB + MB / 16 - 64);
        let storage = field(smallest).storage();
        let again = field(largest);
        assert_eq!((again.storage(), again.bytes()), (storage, &source[..largest]));
        // SAFETY: a live field's block comes from `malloc`.
        let room = unsafe { libc::malloc_usable_size(storage.sub(16).cast()) };
        assert!(room >= 16 + largest);
        drop(again);

        for (count, bytes) in [(1, 40 * MB), (80, MB / 2)] {
            drop(Vec::from_iter((0..8).map(|_| field(4 * MB))));
            assert!(megabytes() >= 32);
            let _others = Vec::from_iter((0..count).map(|_| field(bytes)));
            assert_eq!(megabytes(), 40);
        }
        drop(field(4 * MB));
        (0..100).for_each(|_| drop(field(MB / 2)));
        assert_eq!(megabytes(), 4);
    };
    std::thread::scope(|scope| scope.spawn(work).join().unwrap());
    assert_eq!(megabytes(), 0);
}
