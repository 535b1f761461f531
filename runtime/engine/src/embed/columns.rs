//! Many records at once, as an array for each label.
//!
//! Tags that all records have are copied a column at a time. Anything else goes record by record, still without a
//! look at the labels' names if the network has them.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr;
use std::time::Duration;

use smallvec::SmallVec;
use snet_abi::{LabelKind, Number, TagType};
use snet_data::{Data, Field};
use snet_formats::{ColumnSink, LabelSink, Mode, Numbers, Value, ValueRef};
use snet_host::Admission;
use snet_record::{Batch, Record};

use super::Embedded;
use super::record::{self, Refusal};
use super::results::Pulled;
use crate::inlet::Inlet;

/// `snet_column_t`
#[repr(C)]
pub struct Description {
    label: *const c_char,
    ty: c_int,
}

/// By the values of `snet_column_type_t`. `None` is a field.
const TYPES: [Option<TagType>; 4] =
    [Some(TagType::Int), Some(TagType::Long), Some(TagType::Double), None];

struct Column {
    name: String,
    kind: LabelKind,
    ty: Option<TagType>,
    /// Its [position](Admission), if some input names it.
    position: Option<usize>,
    /// Its number in the plan, if the network names it.
    label: Option<u32>,
}

/// `snet_columns_t`
pub struct Columns<'run> {
    embedded: &'run Embedded,
    columns: Vec<Column>,
    /// Whether the columns are all tags, and make up an input.
    are_input_tags: bool,
}

/// A host's arrays for the columns. Whoever makes one promises that each list is null or has a pointer for every
/// column, and that each pointer is null or leads to as many elements of the column's type as the call names.
#[derive(Clone, Copy)]
pub struct Arrays {
    pub values: *const *mut c_void,
    pub present: *const *mut u8,
}

impl Arrays {
    fn part<T>(list: *const *mut T, column: usize, records: Range<usize>) -> Option<*mut [T]> {
        // SAFETY: see the type's comment.
        let array = (!list.is_null())
            .then(|| unsafe { list.add(column).read() })
            .filter(|it| !it.is_null())?;
        Some(ptr::slice_from_raw_parts_mut(array.wrapping_add(records.start), records.len()))
    }

    /// A part of a column's values, for a push to read. Other threads may be reading the same
    /// array.
    fn given<'a, T>(self, column: usize, records: Range<usize>) -> Option<&'a [T]> {
        // SAFETY: see the type's comment.
        Arrays::part(self.values.cast(), column, records).map(|part| unsafe { &*part })
    }

    fn lacks_any(self, column: usize, records: Range<usize>) -> bool {
        // SAFETY: see the type's comment.
        Arrays::part(self.present, column, records)
            .is_some_and(|part| unsafe { &*part }.contains(&0))
    }

    /// A part of a column's values, for a pull to write. No two parts of one array may be in use at
    /// a time, here and in `value` and `present`.
    fn values<'a, T>(self, column: usize, records: Range<usize>) -> Option<&'a mut [T]> {
        // SAFETY: see the type's comment.
        Arrays::part(self.values.cast(), column, records).map(|part| unsafe { &mut *part })
    }

    fn value<'a, T>(self, column: usize, record: usize) -> Option<&'a mut T> {
        self.values(column, record..record + 1)?.first_mut()
    }

    fn present<'a>(self, column: usize, records: Range<usize>) -> Option<&'a mut [u8]> {
        // SAFETY: see the type's comment.
        Arrays::part(self.present, column, records).map(|part| unsafe { &mut *part })
    }
}

impl Column {
    fn new(
        embedded: &Embedded,
        admission: &Admission,
        spelling: &[u8],
        ty: c_int,
    ) -> Result<Column, String> {
        let ty =
            *TYPES.get(ty as usize).ok_or_else(|| format!("{ty} is not a snet_column_type_t"))?;
        let (kind, name) = match (spelling, ty) {
            ([b'#', name @ ..], Some(TagType::Int)) => (LabelKind::BindingTag, name),
            (name, Some(_)) => (LabelKind::Tag, name),
            (name, None) => (LabelKind::Field, name),
        };
        let name = snet_formats::label_name(name)?;
        let label =
            embedded.run.plan().labels.iter().position(|it| it.name == name && it.kind == kind);
        let (position, label) = (admission.position(name, kind), label.map(|it| it as u32));
        Ok(Column { name: name.to_owned(), kind, ty, position, label })
    }

    /// Takes a record's value out of the column with this index.
    fn read(&self, arrays: Arrays, index: usize, record: usize) -> Option<Value> {
        if arrays.lacks_any(index, record..record + 1) {
            return None;
        }
        let number = match self.ty {
            Some(TagType::Int) => Number::Int(arrays.given(index, record..record + 1)?[0]),
            Some(TagType::Long) => Number::Long(arrays.given(index, record..record + 1)?[0]),
            Some(TagType::Double) => {
                Number::Double(arrays.given::<f64>(index, record..record + 1)?[0].into())
            }
            None => {
                let data = arrays.given::<*mut Data>(index, record..record + 1)?[0];
                // SAFETY: the host gives up a reference, and each record is read once.
                return Some(Value::Field(
                    (!data.is_null()).then(|| unsafe { Field::from_raw(data) }),
                ));
            }
        };
        Some(Value::tag(self.kind, number))
    }

    fn numbers<'a>(
        &self,
        arrays: Arrays,
        index: usize,
        records: Range<usize>,
    ) -> Option<Numbers<'a>> {
        if arrays.lacks_any(index, records.clone()) {
            return None;
        }
        Some(match self.ty? {
            TagType::Int => Numbers::Ints(arrays.given(index, records)?),
            TagType::Long => Numbers::Longs(arrays.given(index, records)?),
            TagType::Double => Numbers::Doubles(arrays.given(index, records)?),
        })
    }

    fn holds(&self, value: ValueRef) -> bool {
        self.ty.zip(value.number()).is_none_or(|(ty, number)| number.convert(ty).is_some())
    }

    /// Stores a record's value, which the column must be able to [hold](Column::holds). An absent
    /// label is stored as zero.
    fn write(&self, arrays: Arrays, index: usize, record: usize, value: Option<ValueRef>) {
        if let Some(present) = arrays.present(index, record..record + 1) {
            present[0] = value.is_some().into();
        }
        let bits = || match value.map(|value| (value, self.ty.zip(value.number()))) {
            Some((_, Some((ty, number)))) => number.convert(ty).map_or(0, Number::bits),
            Some((value, None)) if let Value::Field(Some(field)) = record::unpinned(value) => {
                field.into_raw() as u64
            }
            _ => 0,
        };
        match self.ty {
            Some(TagType::Int) => {
                arrays.value(index, record).into_iter().for_each(|it| *it = bits() as u32)
            }
            _ => arrays.value(index, record).into_iter().for_each(|it| *it = bits()),
        }
    }
}

impl<'run> Columns<'run> {
    /// # Safety
    ///
    /// Each label must be null or a C string.
    pub unsafe fn new(
        embedded: &'run Embedded,
        descriptions: &[Description],
    ) -> Result<Self, String> {
        let (admission, mut columns) = (Admission::new(embedded.run.plan()), Vec::<Column>::new());
        for &Description { label, ty } in descriptions {
            // SAFETY: the caller's promise.
            let spelling = if label.is_null() { c"" } else { unsafe { CStr::from_ptr(label) } };
            let column = Column::new(embedded, &admission, spelling.to_bytes(), ty)?;
            if columns.iter().any(|it| it.name == column.name && it.kind == column.kind) {
                return Err(format!("`{}` has two columns", column.kind.spell(&column.name)));
            }
            columns.push(column);
        }
        let positions: Option<Vec<_>> = columns.iter().map(|it| it.ty.and(it.position)).collect();
        let fits =
            |all: Vec<_>| admission.judge(|it| all.contains(&it), 0) == snet_host::Verdict::Fits;
        Ok(Columns { embedded, columns, are_input_tags: positions.is_some_and(fits) })
    }

    /// Pushes `count` records, and returns whether the input is still open. It takes over all their
    /// fields, even if the input closes on the way.
    pub fn push(&self, arrays: Arrays, count: usize) -> bool {
        let mut next = 0;
        while next < count {
            if self
                .embedded
                .enter(|inlet| self.enter_some(inlet, arrays, &mut next, count))
                .is_none()
            {
                for (index, column) in
                    self.columns.iter().enumerate().filter(|it| it.1.ty.is_none())
                {
                    (next..count).for_each(|record| drop(column.read(arrays, index, record)));
                }
                return false;
            }
            self.embedded.run.wait_for_room();
        }
        count > 0 || self.embedded.enter(|_| Ok(())).is_some()
    }

    /// Enters records from the `next` on, until the inlet is full or one is refused.
    fn enter_some(
        &self,
        inlet: &mut Inlet,
        arrays: Arrays,
        next: &mut usize,
        count: usize,
    ) -> Result<(), Refusal> {
        while *next < count && !inlet.is_full() {
            let records = *next..count.min(*next + inlet.room());
            if self.are_input_tags && self.enter_run(inlet, arrays, records.clone()) {
                *next = records.end;
                continue;
            }
            while *next < records.end && !inlet.is_full() {
                for (index, column) in self.columns.iter().enumerate() {
                    match (column.read(arrays, index, *next), column.position) {
                        (Some(value), Some(position)) => inlet.set(position, value),
                        (Some(value), None) => inlet.label(&column.name, value),
                        (None, _) => {}
                    }
                }
                *next += 1;
                record::finish(inlet, Mode::Textual, self.embedded.misfits())?;
            }
        }
        Ok(())
    }

    /// Enters all of the records or none.
    fn enter_run(&self, inlet: &mut Inlet, arrays: Arrays, records: Range<usize>) -> bool {
        inlet.begin(records.len());
        let is_filled = self.columns.iter().enumerate().all(|(index, column)| {
            let numbers = column.numbers(arrays, index, records.clone());
            column
                .position
                .zip(numbers)
                .is_some_and(|(position, it)| inlet.fill_numbers(position, it))
        });
        inlet.end(if is_filled { records.len() } else { 0 }, Mode::Textual);
        is_filled
    }

    /// Waits for a result, and then takes as many as are ready and have room. `None` if the first does not fit.
    pub fn pull(&self, arrays: Arrays, room: usize) -> Option<usize> {
        let mut filled = 0;
        while filled < room {
            let timeout = if filled == 0 { Duration::MAX } else { Duration::ZERO };
            match self.embedded.pull(timeout, |batch| self.take_some(batch, arrays, filled..room)) {
                Pulled::Some(0) if filled == 0 => return None,
                Pulled::Some(taken @ 1..) => filled += taken,
                _ => break,
            }
        }
        Some(filled)
    }

    fn take_some(&self, batch: &mut Batch, arrays: Arrays, places: Range<usize>) -> usize {
        let members: SmallVec<[_; 8]> =
            self.columns.iter().map(|it| batch.layout().position(it.label?)).collect();
        let mut taken = self.copy_run(batch, &members, arrays, places.clone());
        if taken > 0 && !batch.layout().has_fields() {
            // These records hold no references.
            std::mem::forget(batch.drain(taken));
            return taken;
        }
        if taken == 0 {
            let records = batch.iter().zip(places);
            taken = records
                .take_while(|&(record, place)| self.copy_one(record, &members, arrays, place))
                .count();
        }
        drop(batch.drain(taken));
        taken
    }

    /// Copies the first records that have just the columns' tags, and returns how many those are.
    fn copy_run(
        &self,
        batch: &Batch,
        members: &[Option<usize>],
        arrays: Arrays,
        places: Range<usize>,
    ) -> usize {
        let source = |(column, member): (&Column, &Option<usize>)| {
            let types = (batch.layout().members()[(*member)?].ty.tag()?, column.ty?);
            member.filter(|_| types.0 == types.1 || types == (TagType::Int, TagType::Long))
        };
        let Some(members) =
            self.columns.iter().zip(members).map(source).collect::<Option<SmallVec<[_; 8]>>>()
        else {
            return 0;
        };
        let places = places.start..places.start + batch.leading_with_only(&members, places.len());
        for (index, (column, &member)) in self.columns.iter().zip(&members).enumerate() {
            arrays.present(index, places.clone()).unwrap_or_default().fill(1);
            let wide = || arrays.values(index, places.clone()).unwrap_or_default();
            match (batch.layout().members()[member].ty.tag(), column.ty) {
                (_, Some(TagType::Int)) => {
                    batch.copy_tags(
                        member,
                        arrays.values(index, places.clone()).unwrap_or_default(),
                        |it| it as u32,
                    );
                }
                (Some(TagType::Int), _) => {
                    batch.copy_tags(member, wide(), |it| i64::from(it as i32) as u64)
                }
                _ => batch.copy_tags(member, wide(), |it| it),
            }
        }
        places.len()
    }

    /// Returns false, and copies nothing, if the record does not fit the columns.
    fn copy_one(
        &self,
        record: Record,
        members: &[Option<usize>],
        arrays: Arrays,
        place: usize,
    ) -> bool {
        let value = |(column, member): (&Column, &Option<usize>)| {
            let mut unnamed = record.unnamed().into_iter().flat_map(|it| it.items());
            let named = member.and_then(|member| record.get(member));
            named.or_else(|| {
                unnamed
                    .find(|it| it.name == column.name && it.value.kind() == column.kind)
                    .map(|it| it.value)
            })
        };
        let values: SmallVec<[_; 8]> = self.columns.iter().zip(members).map(value).collect();
        let mut labels = 0;
        record.each_item(|_| labels += 1);
        let cells = || self.columns.iter().zip(&values).enumerate();
        let fits = labels == values.iter().flatten().count()
            && cells().all(|(index, (column, value))| match value {
                _ if arrays.values::<u8>(index, 0..0).is_none() => true,
                Some(value) => column.holds(*value),
                None => arrays.present(index, 0..0).is_some(),
            });
        cells()
            .filter(|_| fits)
            .for_each(|(index, (column, value))| column.write(arrays, index, place, *value));
        fits
    }
}
