//! Puts records together label by label, in the memory of the batch that they will form.

use std::mem::take;
use std::sync::Arc;

use snet_abi::{BINARY_MODE, FieldType, LabelKind, LabelType, TagType};
use snet_formats::{Entry, Mode, Numbers, Value, ValueRef};

use crate::unnamed::{self, Labels};
use crate::{Batch, Layout, RawBatch, Record, Records};

/// The type of value that a [`Place`] can store.
#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    Int,
    BindingTag,
    Long,
    Double,
    Field(Option<FieldType>),
}

/// Where and how one label is stored in a record.
#[derive(Clone, Copy)]
struct Place {
    takes: Takes,
    member: usize,
    word: usize,
    /// Where an `int` begins in its word.
    shift: u32,
    /// The bit is zero for a label that is always present.
    mask_word: usize,
    bit: u64,
}

impl Place {
    #[inline(always)]
    fn try_set(self, record: &mut [u64], value: Value) -> Result<(), Value> {
        let word = &mut record[self.word];
        match (self.takes, value) {
            (Takes::Int, Value::Tag(tag)) | (Takes::BindingTag, Value::BindingTag(tag)) => {
                *word |= u64::from(tag as u32) << self.shift;
            }
            (Takes::Long, Value::Tag(tag)) => *word = i64::from(tag) as u64,
            (Takes::Long, Value::LongTag(tag)) => *word = tag as u64,
            (Takes::Double, Value::Tag(tag)) => *word = f64::from(tag).to_bits(),
            (Takes::Double, Value::DoubleTag(tag)) => *word = tag.0,
            (Takes::Field(_), Value::Field(None)) => *word = 0,
            (Takes::Field(ty), Value::Field(Some(field)))
                if ty.is_none_or(|ty| ty == field.field_type()) =>
            {
                *word = field.into_raw() as u64;
            }
            (_, value) => return Err(value),
        }
        record[self.mask_word] |= self.bit;
        Ok(())
    }
}

/// Whether each number has 32 bits. The loop has no branch, and so is vectorised.
fn are_ints(values: &[i64]) -> bool {
    values.iter().fold(0, |all, &it| all | it.wrapping_add(1 << 31) as u64) >> 32 == 0
}

/// A buffer of finished records, followed by the *draft* that is being filled in. During a *run*
/// there are several drafts, which are filled one label at a time.
pub struct Builder {
    layout: Arc<Layout>,
    places: Vec<Place>,
    /// Valid records up to `draft`, then the drafts, which are valid too, then zeros. It always has room for a draft.
    words: Vec<u64>,
    draft: usize,
    drafts: usize,
    len: usize,
}

impl Builder {
    /// Each of the labels gets the next number as its *position*. One that the layout lacks takes no value.
    pub fn new(layout: &Arc<Layout>, labels: impl Iterator<Item = Option<u32>>) -> Builder {
        let place = |label: Option<u32>| {
            let Some(member) = label.and_then(|label| layout.position(label)) else {
                return Place {
                    takes: Takes::Nothing,
                    member: 0,
                    word: 0,
                    shift: 0,
                    mask_word: 0,
                    bit: 0,
                };
            };
            let crate::Member { kind, ty, slot, .. } = layout.members[member];
            let takes = match ty {
                LabelType::Field(ty) => Takes::Field(ty),
                LabelType::Tag(_) if kind == LabelKind::BindingTag => Takes::BindingTag,
                LabelType::Tag(TagType::Int) => Takes::Int,
                LabelType::Tag(TagType::Long) => Takes::Long,
                LabelType::Tag(TagType::Double) => Takes::Double,
            };
            let (mask_word, bit) = slot.mask.unwrap_or_default();
            Place {
                takes,
                member,
                word: slot.offset as usize / 8,
                shift: slot.offset % 8 * 8,
                mask_word,
                bit,
            }
        };
        let places = labels.map(place).collect();
        Builder {
            layout: layout.clone(),
            places,
            words: vec![0; layout.width],
            draft: 0,
            drafts: 1,
            len: 0,
        }
    }

    /// The layout's member at a position.
    pub fn member(&self, position: usize) -> Option<usize> {
        Some(self.places[position])
            .filter(|it| !matches!(it.takes, Takes::Nothing))
            .map(|it| it.member)
    }

    /// Gives the draft a label that it lacks, or else returns a value that is not of the label's type. Setting a
    /// label twice leaks a field, or mixes two integers.
    #[inline(always)]
    pub fn try_set(&mut self, position: usize, value: Value) -> Result<(), Value> {
        self.places[position].try_set(&mut self.words[self.draft..], value)
    }

    /// Starts a run of this many empty drafts. The current draft must be empty.
    pub fn begin_run(&mut self, drafts: usize) {
        let words = self.draft + (drafts + 1) * self.layout.width;
        self.words.resize(self.words.len().max(words), 0);
        self.drafts = drafts.max(1);
    }

    /// Sets a label in the first drafts, until one has no value of its type. Returns the number before that one,
    /// which is the most drafts that the caller may fill further or keep.
    #[inline(always)]
    pub fn fill(
        &mut self,
        position: usize,
        drafts: usize,
        mut entry: impl FnMut(usize) -> Entry,
    ) -> usize {
        let (place, width) = (self.places[position], self.layout.width);
        let mut rest = &mut self.words[self.draft..];
        for index in 0..drafts.min(self.drafts) {
            let draft = rest.split_off_mut(..width).expect("the run has begun");
            match entry(index) {
                Entry::Value(value) => {
                    if place.try_set(draft, value).is_err() {
                        return index;
                    }
                }
                Entry::Absent => {}
                Entry::Stop => return index,
            }
        }
        drafts
    }

    /// Sets a tag in the first drafts, unless its type cannot hold such numbers.
    pub fn fill_numbers(&mut self, position: usize, numbers: Numbers) -> bool {
        let place = self.places[position];
        match (place.takes, numbers) {
            (Takes::Int | Takes::BindingTag, Numbers::Ints(values)) => {
                self.scatter(place, values, |it| u64::from(it as u32) << place.shift);
            }
            (Takes::Long, Numbers::Ints(values)) => {
                self.scatter(place, values, |it| i64::from(it) as u64)
            }
            (Takes::Double, Numbers::Ints(values)) => {
                self.scatter(place, values, |it| f64::from(it).to_bits())
            }
            (Takes::Long, Numbers::Longs(values)) => self.scatter(place, values, |it| it as u64),
            (Takes::Int | Takes::BindingTag, Numbers::Longs(values)) if are_ints(values) => {
                self.scatter(place, values, |it| u64::from(it as u32) << place.shift);
            }
            (Takes::Double, Numbers::Longs(values)) => {
                self.scatter(place, values, |it| (it as f64).to_bits())
            }
            (Takes::Double, Numbers::Doubles(values)) => self.scatter(place, values, f64::to_bits),
            _ => return false,
        }
        true
    }

    /// Stores a value in each of the first drafts. The place must be that of a tag.
    #[inline]
    fn scatter<T: Copy>(&mut self, place: Place, values: &[T], bits: impl Fn(T) -> u64) {
        let width = self.layout.width;
        assert!(
            values.len() <= self.drafts && place.word < width && place.mask_word < width,
            "the run has these drafts"
        );
        for (draft, &value) in self.words[self.draft..].chunks_exact_mut(width).zip(values) {
            draft[place.word] |= bits(value);
            draft[place.mask_word] |= place.bit;
        }
    }

    /// Gives a draft of the run these labels as its unnamed ones, which it must lack.
    #[inline]
    pub fn set_unnamed(&mut self, draft: usize, labels: &mut Labels) {
        assert!(draft < self.drafts, "the run has this draft");
        self.words[self.draft + draft * self.layout.width] = unnamed::word(labels, Mode::Textual);
    }

    /// Adds the first drafts to the finished records, and drops the others.
    pub fn end_run(&mut self, kept: usize, mode: Mode) {
        assert!(kept <= self.drafts, "the run has these drafts");
        let end = self.draft + kept * self.layout.width;
        if mode == Mode::Binary {
            self.words[self.draft..end]
                .iter_mut()
                .step_by(self.layout.width)
                .for_each(|it| *it |= BINARY_MODE);
        }
        (self.draft, self.len, self.drafts) = (end, self.len + kept, self.drafts - kept);
        self.clear_draft();
    }

    fn draft(&self) -> Record<'_> {
        // SAFETY: the draft is a valid record, since only `try_set` writes it, and each place as its type.
        unsafe { Record::from_words(&self.layout, &self.words[self.draft..][..self.layout.width]) }
    }

    /// The draft's value. A label that is always present has one before it is set.
    pub fn get(&self, position: usize) -> Option<ValueRef<'_>> {
        self.draft().get(self.member(position)?)
    }

    /// Releases the values of all drafts, and leaves one empty draft.
    pub fn clear_draft(&mut self) {
        let drafts = &mut self.words[self.draft..][..self.drafts * self.layout.width];
        // SAFETY: the drafts are valid records, and are overwritten before they are used again.
        drop(unsafe { Records::from_words(&self.layout, drafts) });
        drafts.fill(0);
        self.drafts = 1;
    }

    /// Adds the draft to the finished records. It takes the labels over as its unnamed ones.
    #[inline(always)]
    pub fn finish(&mut self, unnamed: &mut Labels, mode: Mode) {
        let width = self.layout.width;
        if self.draft + 2 * width > self.words.len() {
            self.grow();
        }
        self.words[self.draft] = unnamed::word(unnamed, mode);
        (self.draft, self.len) = (self.draft + width, self.len + 1);
    }

    #[cold]
    fn grow(&mut self) {
        self.words.resize(2 * self.words(), 0);
    }

    /// The number of finished records.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The words of one record.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// The words of the finished records and of the draft.
    #[inline]
    pub fn words(&self) -> usize {
        self.draft + self.layout.width
    }

    /// Takes the finished records. The draft stays, with room for as many again.
    pub fn take_batch(&mut self) -> Batch {
        assert_eq!(self.drafts, 1, "no run is under way");
        let mut next = vec![0; self.words()];
        next[..self.layout.width].copy_from_slice(self.draft().words());
        let raw = RawBatch {
            buffer: std::mem::replace(&mut self.words, next),
            range: 0..take(&mut self.draft),
        };
        self.len = 0;
        // SAFETY: the range holds the finished records, which the builder no longer has.
        unsafe { Batch::from_raw(&self.layout, raw) }
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        self.clear_draft();
        drop(self.take_batch());
    }
}
