//! Adds a port's records to the worker's own states of a fold, so that they never reach its station.

use snet_ffi::WorkerShared;
use snet_record::Stages;

use super::fold::chunk_records;
use crate::station::Station;
use crate::{Run, Totals};

/// A worker with this many cells at a stage leaves the fold to its station, so that no more keys are held twice.
const MAX_CELLS: usize = 1 << 18;

/// Consumes records from the first on, and returns how many words they take.
///
/// # Safety
///
/// The words must be valid records of the fold, whose references the caller owns, and the caller must hold the
/// frame's lock.
pub unsafe fn accumulate(
    run: &Run,
    (frame, thread): (&WorkerShared, usize),
    fold: &Station,
    stages: &Stages,
    words: &[u64],
) -> usize {
    let Some((function, _)) = run.network.code(fold.index).fold.and_then(|code| code.partial)
    else {
        return 0;
    };
    let (mut states, width) =
        (fold.partials[thread % fold.partials.len()].lock().unwrap(), fold.layout.width());
    if states.cells(stages) >= MAX_CELLS {
        return 0;
    }
    let mut left = words;
    while !left.is_empty() {
        let count = chunk_records(fold, left);
        let (cells, chunk) =
            (states.locate(stages, left, count), left[..count * width].as_ptr_range());
        // SAFETY: the caller's promise. The cells stay where they are until the next chunk.
        let rest = unsafe { frame.accumulate(function, chunk.clone(), cells) };
        left = &left[(rest.addr() - chunk.start.addr()) / 8..];
        if rest != chunk.end {
            break;
        }
    }
    let taken = words.len() - left.len();
    fold.totals.add(Totals { records: (taken / width) as u64, ..Totals::default() });
    taken
}
