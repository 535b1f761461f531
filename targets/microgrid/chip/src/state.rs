//! The runtime's tables of state, which the host reads in the chip's memory to list waiting cells.

use crate::shared::shared_structs;

shared_structs! {
    /// The state of one partition of a station.
    Table = "table" {
        buckets: "struct entry **",
        size: "word",
        used: "word",
        /// The number of records that wait in it, now and at the peak. A reorder buffer also counts
        /// their bytes.
        stored: "word",
        peak: "word",
        stored_bytes: "word",
        is_changing: "word",
        /// Whether a star that began as a zip of pairs has changed to general cells.
        is_general: "word",
    }

    /// An entry of a table, followed in memory by its value. A cell's value is a mask of the filled
    /// slots, and then the first `struct stored` of each slot.
    Entry = "entry" {
        next: "struct entry *",
        hash: "word",
        key_length: "word",
        key: "uint32_t *",
    }

    /// The header that precedes a waiting record in memory.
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
