//! Runs of records that travel together.

use std::slice::ChunksExact;

use rustc_hash::FxHashMap;

/// Batches are gathered up to this size, 32 KB. A few times as much still stays in a core's own caches.
pub const BUFFER_WORDS: usize = 4096;

/// Records of one layout, side by side. They own references to their fields, which dropping the
/// batch does not give back: whoever takes a batch consumes or releases every record.
#[derive(Default)]
pub struct Batch {
    buffer: Vec<u64>,
    start: usize,
    len: usize,
    width: usize,
    /// An estimate of the memory that the records' fields take.
    pub field_bytes: usize,
    /// What the batch counts for against a station's bound.
    pub load: usize,
    /// The seat of the worker that made it, in whose cache its fields may still be.
    pub maker: Option<u16>,
}

impl Batch {
    /// The first `len` records of `width` words in the buffer.
    pub fn new(buffer: Vec<u64>, width: usize, len: usize) -> Batch {
        Batch { buffer, start: 0, len, width, field_bytes: 0, load: 0, maker: None }
    }

    pub fn empty(width: usize) -> Batch {
        Batch::new(Vec::new(), width, 0)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn words(&self) -> &[u64] {
        &self.buffer[self.start..][..self.len * self.width]
    }

    pub fn records(&self) -> ChunksExact<'_, u64> {
        self.words().chunks_exact(self.width)
    }

    pub fn record(&self, index: usize) -> &[u64] {
        &self.words()[index * self.width..][..self.width]
    }

    /// The field bytes of an average record.
    pub fn burden(&self) -> usize {
        if self.field_bytes == 0 { 0 } else { self.field_bytes.div_ceil(self.len.max(1)) }
    }

    /// The memory that the batch keeps alive.
    pub fn bytes(&self) -> usize {
        8 * self.len * self.width + self.field_bytes
    }

    pub fn into_buffer(self) -> Vec<u64> {
        self.buffer
    }

    pub fn push(&mut self, record: &[u64]) {
        self.extend(record, 1);
    }

    fn extend(&mut self, words: &[u64], records: usize) {
        self.buffer.truncate(self.start + self.len * self.width);
        self.buffer.extend_from_slice(words);
        self.len += records;
    }

    /// Appends a small batch. Returns the batch if it is better left as it is.
    pub fn absorb(&mut self, other: Batch) -> Option<Batch> {
        let (used, added) = (self.start + self.len * self.width, other.words().len());
        if added >= BUFFER_WORDS / 4 || used + added > BUFFER_WORDS {
            return Some(other);
        }
        self.extend(other.words(), other.len);
        self.field_bytes += other.field_bytes;
        self.load += other.load;
        None
    }

    /// Moves a share of the totals to `part`, which is about to be taken off this batch.
    fn share(&mut self, mut part: Batch) -> Batch {
        part.field_bytes = self.field_bytes * part.len / self.len;
        part.maker = self.maker;
        part.load = self.load * part.len / self.len;
        self.field_bytes -= part.field_bytes;
        self.load -= part.load;
        self.len -= part.len;
        part
    }

    /// Takes off the first `count` records.
    pub fn split_front(&mut self, count: usize) -> Batch {
        let front = self.words()[..count * self.width].to_vec();
        self.start += front.len();
        self.share(Batch::new(front, self.width, count))
    }

    /// Takes off all but the first `count` records, which stay where they are in memory.
    pub fn split_back(&mut self, count: usize) -> Batch {
        let back = self.words()[count * self.width..].to_vec();
        self.share(Batch::new(back, self.width, self.len - count))
    }

    /// Takes off the records that satisfy the test. Both parts keep their order.
    pub fn extract(&mut self, mut test: impl FnMut(&[u64]) -> bool) -> Batch {
        let (mut taken, mut kept) = (Batch::empty(self.width), self.start);
        for at in (0..self.len).map(|index| self.start + index * self.width) {
            if test(&self.buffer[at..at + self.width]) {
                taken.push(&self.buffer[at..at + self.width]);
            } else {
                self.buffer.copy_within(at..at + self.width, kept);
                kept += self.width;
            }
        }
        self.share(taken)
    }

    /// One batch for each class that occurs.
    pub fn partition(mut self, class: impl Fn(&[u64]) -> u32) -> Vec<(u32, Batch)> {
        let mut parts = FxHashMap::default();
        for record in self.records() {
            parts.entry(class(record)).or_insert_with(|| Batch::empty(self.width)).push(record);
        }
        let mut parts = Vec::from_iter(parts);
        parts.sort_unstable_by_key(|&(class, _)| class);
        parts.into_iter().map(|(class, part)| (class, self.share(part))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(count: u64) -> Batch {
        let words = (0..count).flat_map(|n| [0, n]).collect();
        Batch { field_bytes: 1001, load: 77, ..Batch::new(words, 2, count as usize) }
    }

    fn values(batch: &Batch) -> Vec<u64> {
        batch.records().map(|record| record[1]).collect()
    }

    #[test]
    fn parts_keep_order_and_totals() {
        let mut batch = numbers(10);
        let (mut front, back) = (batch.split_front(2), batch.split_back(5));
        let even = batch.extract(|record| record[1] % 2 == 0);
        assert_eq!([values(&front), values(&back)], [vec![0, 1], vec![7, 8, 9]]);
        assert_eq!([values(&even), values(&batch)], [vec![2, 4, 6], vec![3, 5]]);
        assert!([batch, even, back].into_iter().all(|part| front.absorb(part).is_none()));
        assert_eq!(values(&front), [0, 1, 3, 5, 2, 4, 6, 7, 8, 9]);
        assert_eq!((front.field_bytes, front.load), (1001, 77));
    }

    #[test]
    fn classes_keep_order_and_totals() {
        let parts = numbers(7).partition(|record| record[1] as u32 % 3);
        let classes: Vec<_> = parts.iter().map(|(class, part)| (*class, values(part))).collect();
        assert_eq!(classes, [(0, vec![0, 3, 6]), (1, vec![1, 4]), (2, vec![2, 5])]);
        assert_eq!(parts.iter().map(|(_, part)| part.load).sum::<usize>(), 77);
    }
}
