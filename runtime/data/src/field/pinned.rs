//! Fields whose references are not counted, so that threads share them without writing to them.

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;

use super::{Data, Field};

/// The count of a pinned field. It looks shared, and no real count comes near it.
const PINNED: usize = 1 << 63;

/// The owner of a field whose references are not counted. Dropping it frees the field.
pub struct Pinned(Field);

impl Pinned {
    /// Pins the field itself if this is its only reference, and otherwise a copy.
    ///
    /// # Safety
    ///
    /// No reference to the pinned field may be used or dropped once the result has been dropped.
    pub unsafe fn new(mut field: Field) -> Pinned {
        // The copies of a foreign field count references to it.
        let field =
            if field.is_unique() && field.foreign().is_none() { field } else { field.deep_copy() };
        field.references.store(PINNED, Relaxed);
        Pinned(field)
    }
}

impl Deref for Pinned {
    type Target = Data;

    fn deref(&self) -> &Data {
        &self.0
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.0.references.store(1, Relaxed);
    }
}

impl Data {
    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.references.load(Relaxed) & PINNED != 0
    }
}

#[cfg(test)]
mod tests {
    use super::{Field, Pinned};

    #[test]
    fn sharing_leaves_the_count_alone() {
        // SAFETY: the references end before the owner does.
        let pinned = unsafe { Pinned::new(Field::string("abc")) };
        let (before, mut first) = (pinned.references(), pinned.share());
        let second = first.clone();
        assert_eq!(pinned.references(), before);
        drop(second);
        assert_eq!(pinned.references(), before);
        assert!(!first.is_unique() && first.bytes() == b"abc");
    }

    #[test]
    fn a_shared_field_is_copied() {
        let field = Field::string("abc");
        // SAFETY: no reference to the pinned field is made.
        let pinned = unsafe { Pinned::new(field.clone()) };
        assert!(pinned.is_pinned() && !field.is_pinned());
        assert_eq!((&*pinned, field.references()), (&*field, 1));
    }
}
