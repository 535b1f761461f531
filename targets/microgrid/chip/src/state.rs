//! The runtime's tables of state, which the host reads in the chip's memory to list waiting cells.

use crate::shared::shared_structs;

shared_structs! {
    /// The state of one partition of a station.
    Table = "table" {
        buckets: "struct entry **",
        size: "word",
        used: "word",
        /// The records that wait in it, now and at most. A collector also counts their bytes.
        stored: "word",
        peak: "word",
        stored_bytes: "word",
        is_changing: "word",
        /// A star that has run as a zip of pairs no longer does.
        is_general: "word",
    }

    /// Its value follows it. That of a cell is a word of the filled slots, and then the first `struct stored` of each.
    Entry = "entry" {
        next: "struct entry *",
        hash: "word",
        key_length: "word",
        key: "uint32_t *",
    }

    /// A waiting record follows it.
    Stored = "stored" {
        next: "struct stored *",
        /// In a merging cell, the cycle in which it was stored.
        arrival: "word",
    }

    /// The value of a zip of two patterns: its later records. A `JoinCell` of snet-abi follows it.
    Pair = "pair" {
        first: "struct stored *",
        last: "struct stored *",
    }
}
