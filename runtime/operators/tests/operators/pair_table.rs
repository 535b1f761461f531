//! The table of a compiled zip, under a join loop that is written in Rust.

use std::slice;
use std::sync::Arc;

use snet_abi::JoinCell;
use snet_operators::PairTable;
use snet_record::{Batch, Owned, Record};

use crate::cells::LiteralRows;
use crate::records::{A, B, Plain, Source};
use crate::rig::{Held, by_stream, held, partition_of};

/// Does what a generated join loop does, and returns the joins.
fn join_loop(table: &mut PairTable, splits: u32, batch: Batch) -> Vec<Plain> {
    let (layout, count, input) = (Arc::clone(batch.layout()), batch.len(), batch.into_raw());
    let (cells, (mut held, mut peak)) = (table.locate(input.words(), count), table.counts());
    let mut joins = Vec::new();
    for (nth, words) in input.words().chunks_exact(layout.width()).enumerate() {
        // SAFETY: each input record is valid, is consumed once, and has a located cell with room for
        // a record behind it. That room holds a valid record unless the cell is empty.
        unsafe {
            let cell = *cells.add(if splits == 0 { 0 } else { nth });
            let (room, record) =
                (cell.add(1).cast(), Plain::of(Record::from_words(&layout, words)));
            let side = if record.tags[A].is_some() { JoinCell::LEFT } else { JoinCell::RIGHT };
            if (*cell).state == JoinCell::EMPTY {
                words.as_ptr().copy_to(room, words.len());
                ((*cell).state, held) = (side, held + 1);
            } else if (*cell).state == side {
                table.enqueue(cell, words.as_ptr());
                held += 1;
            } else {
                let parts = [slice::from_raw_parts(room, words.len()), words];
                let mut parts = parts.map(|it| Plain::of(Owned::from_words(&layout, it).view()));
                parts.sort_by_key(|part| part.tags[A].is_none());
                joins.push(Plain::join(&parts));
                match (*cell).queue {
                    0 => (*cell).state = JoinCell::EMPTY,
                    _ => table.dequeue(cell),
                }
                held -= 1;
            }
        }
        peak = peak.max(held);
    }
    table.set_counts(held, peak);
    joins
}

/// The cells that hold records, sorted, and the most records ever held.
fn inspect(tables: &[PairTable]) -> (Vec<Held>, usize) {
    let mut cells = Vec::new();
    let peak = tables.iter().map(|it| it.inspect(&mut |cell| cells.push(held(cell)))).sum();
    assert_eq!(tables.iter().map(|table| table.counts().0).sum::<u64>(), cells.len() as u64);
    cells.sort();
    (cells, peak)
}

#[test]
fn a_table_behaves_as_a_zip_while_it_grows_and_is_divided() {
    for (splits, keys) in [(0, 1), (1, 4), (1, 2000), (2, 3), (2, 40)] {
        let (source, mut random) = (Source::new(), fastrand::Rng::with_seed(keys.into()));
        let mut tables = vec![PairTable::new(&source.layout, splits)];
        let (mut model, mut values) = (LiteralRows::new(2, usize::MAX), 0..);
        for round in 0..200 {
            let (stage, count) = (random.u64(..3), tables.len());
            let input = Vec::from_iter((0..random.usize(1..32)).map(|_| {
                let keys =
                    [0, 1, 2].map(|depth| if depth < splits { !random.u32(..keys) } else { 0 });
                let tag = if random.bool() { A } else { B };
                Plain { keys, ..Plain::default() }.with(tag, values.next().unwrap())
            }));
            let mut joins = Vec::new();
            let class = |record: Record| partition_of(record.replica_hash(splits), count) as u32;
            for (partition, batch) in source.batch(&input).partition(class) {
                let table = &mut tables[partition as usize];
                table.select(&[stage]);
                joins.extend(
                    join_loop(table, splits, batch).into_iter().map(|it| (vec![stage], it)),
                );
            }
            assert_eq!(by_stream(joins), model.process(stage, &input));
            if round % 80 == 60 {
                let before = inspect(&tables);
                for partition in 0..count {
                    let other =
                        tables[partition].split_off(&|it| partition_of(it, 2 * count) >= count);
                    tables.push(other);
                }
                assert_eq!(inspect(&tables), before);
            }
        }
        assert_eq!(inspect(&tables).0, model.waiting());
    }
}

#[test]
fn the_waiting_records_can_be_copied_out_in_order() {
    let source = Source::new();
    let mut table = PairTable::for_star(&source.layout, 1);
    let waiting = [1, 2, 3].map(|n| Plain::default().with(A, n));
    assert!(table.is_empty());
    assert_eq!(join_loop(&mut table, 1, source.batch(&waiting)), []);
    assert!(!table.is_empty());
    let batch = table.waiting_records();
    assert_eq!(table.joined_replicas().count(), 0);
    drop(table);
    assert_eq!(Vec::from_iter(batch.iter().map(Plain::of)), waiting);
}
