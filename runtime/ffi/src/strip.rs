//! A worker's [strip](snet_abi::strip), and the moves between it and batches.
//!
//! The strip does not know which of its records are valid, nor at which station they are. Each method's
//! caller promises, for each column that the method uses, that the named records hold valid values of the
//! station whose plan or columns it passes. No other thread may write those cells, nor read the ones
//! that the method writes.
//!
//! A running loop uses only the record at its [`Position`], or any record if it is tight. It writes only
//! to the variants and to the columns of its box's outputs. So the split values and sequence numbers
//! of a running record, which have columns of their own, may be read meanwhile.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use snet_abi::strip::{ColumnKind, ColumnPlan, InlinedPlan, POSITION, STRIP_RECORDS, VARIANTS};
use snet_abi::strip::{column_of, strip_bytes};
use snet_data::Field;
use snet_record::release_unnamed;

/// What the runtime stores as the position before a tight loop, which stores none itself.
const TIGHT: u32 = u32::MAX;

/// How far a loop has come.
#[derive(Clone, Copy)]
pub enum Position {
    /// The calls for earlier records have returned. The call for this one may have begun.
    At(usize),
    /// Likewise, and that call has emitted.
    Emitted(usize),
    /// Any record may be in use.
    Tight,
}

#[derive(Default)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is reached by pointers")] UnsafeCell<[u64; 8]>);

pub struct Strip(Box<[CacheLine]>);

#[expect(clippy::missing_safety_doc, reason = "all methods have the module's contract")]
impl Strip {
    /// For a network whose common layout has this size. Without inlined boxes it has only a position.
    pub(crate) fn new(common_bytes: Option<u32>) -> Strip {
        let bytes = common_bytes.map_or(VARIANTS, strip_bytes);
        Strip((0..bytes.div_ceil(size_of::<CacheLine>())).map(|_| CacheLine::default()).collect())
    }

    #[inline]
    pub(crate) fn memory(&self) -> *mut u8 {
        self.0.as_ptr().cast_mut().cast()
    }

    #[inline]
    fn column<T>(&self, column: u32) -> *mut T {
        self.memory().wrapping_add(column as usize).cast()
    }

    #[inline]
    fn position_word(&self) -> &AtomicU32 {
        // SAFETY: the word is aligned, and loops too access it atomically.
        unsafe { AtomicU32::from_ptr(self.column(POSITION as u32)) }
    }

    #[inline]
    pub fn position(&self) -> Position {
        // ORDERING: pairs with the loop's Release, which publishes the outputs before the position.
        match self.position_word().load(Acquire) {
            TIGHT => Position::Tight,
            word if word % 2 == 0 => Position::At(word as usize / 2),
            word => Position::Emitted(word as usize / 2),
        }
    }

    #[inline]
    pub(crate) fn set_position(&self, record: usize, is_tight: bool) {
        self.position_word().store(if is_tight { TIGHT } else { 2 * record as u32 }, Relaxed);
    }

    /// Moves the first records of `rows` to the start of the strip, up to one that the box refuses.
    /// Returns their number.
    #[inline]
    pub unsafe fn load(&self, plan: &InlinedPlan, width: usize, rows: &[u64]) -> usize {
        let mut count = (rows.len() / width).min(STRIP_RECORDS);
        for column in &plan.columns {
            if let ColumnKind::Mask { tested, wanted, .. } = column.kind {
                let masks = rows[column.offset as usize / 8..].iter().step_by(width);
                count = masks.take(count).take_while(|&&mask| mask & tested == wanted).count();
            }
        }
        for &ColumnPlan { offset, column, kind } in &plan.columns {
            let first = rows.as_ptr().wrapping_byte_add(offset as usize);
            // SAFETY: the plan's offsets lie within a record, and its columns within the strip.
            unsafe {
                match kind {
                    ColumnKind::Bits32 => {
                        gather(first.cast(), 2 * width, self.column::<u32>(column), count)
                    }
                    _ => gather(first, width, self.column(column), count),
                }
            }
        }
        count
    }

    /// Copies these columns of the records into `rows`, which has room for exactly them. No reference
    /// is counted.
    pub unsafe fn store(&self, columns: &[ColumnPlan], records: Range<usize>, rows: &mut [u64]) {
        let width = rows.len() / records.len().max(1);
        for (record, row) in records.zip(rows.chunks_exact_mut(width.max(1))) {
            for &ColumnPlan { offset, column, kind } in columns {
                let (word, from) = (offset as usize / 8, self.column::<u64>(column));
                // SAFETY: the plan's columns lie within the strip.
                unsafe {
                    match kind {
                        ColumnKind::Bits32 => {
                            let half = u64::from(*self.column::<u32>(column).add(record));
                            let shift = 8 * (offset % 8);
                            row[word] = row[word] & !(0xffff_ffff << shift) | half << shift;
                        }
                        ColumnKind::Mask { may, must, .. } => {
                            row[word] = *from.add(record) & may | must;
                        }
                        _ => row[word] = *from.add(record),
                    }
                }
            }
        }
    }

    /// After the box's calls for these records: releases what those that emitted nothing inherit, and
    /// moves the others together. Returns where they are.
    pub unsafe fn compact(&self, plan: &InlinedPlan, records: Range<usize>) -> Range<usize> {
        let variants = self.column::<u32>(VARIANTS as u32);
        // SAFETY: the caller's promise. The box has not touched what it inherits.
        unsafe {
            let has_emitted = |&record: &usize| *variants.add(record) != 0;
            let dropped = || records.clone().filter(|record| !has_emitted(record));
            let rests = self.column::<u64>(column_of(0));
            if records.clone().fold(0, |any, record| any | *rests.add(record)) > 1 {
                dropped().for_each(|record| release_unnamed(*rests.add(record)));
            }
            for column in &plan.columns {
                let ColumnKind::InheritedField { mask, bit } = column.kind else { continue };
                let is_present = |&record: &usize| {
                    mask.is_none_or(|it| *self.column::<u64>(it).add(record) & bit != 0)
                };
                let fields = self.column::<Option<Field>>(column.column);
                dropped().filter(is_present).for_each(|record| drop(fields.add(record).read()));
            }

            let (mut kept, mut count) = ([0u8; STRIP_RECORDS], 0);
            for record in records.clone() {
                kept[count % STRIP_RECORDS] = record as u8;
                count += usize::from(has_emitted(&record));
            }
            let kept = &kept[..count];
            for &ColumnPlan { column, kind, .. } in plan.columns.iter().chain(&plan.new_columns) {
                match kind {
                    ColumnKind::Bits32 => select(self.column::<u32>(column), kept, records.start),
                    _ => select(self.column::<u64>(column), kept, records.start),
                }
            }
            select(variants, kept, records.start);
            records.start..records.start + count
        }
    }
}

/// Copies every `step`th element.
#[inline]
unsafe fn gather<T>(from: *const T, step: usize, to: *mut T, count: usize) {
    // SAFETY: the caller has checked that both hold `count` elements.
    (0..count).for_each(|index| unsafe { to.add(index).write(from.add(index * step).read()) });
}

/// Moves the elements at these ascending indices together, from `start` on.
#[inline]
unsafe fn select<T>(column: *mut T, indices: &[u8], start: usize) {
    for (to, &from) in (start..).zip(indices) {
        // SAFETY: the caller's indices lie within the column, and none is below its destination.
        unsafe { column.add(to).write(column.add(from.into()).read()) };
    }
}
