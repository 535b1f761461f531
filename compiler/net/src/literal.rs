//! Strings in filters and guards.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// An interned string, so that operations can be copied. It compares by its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(&'static [u8]);

impl Text {
    /// The longest string. Generated code builds each string from immediates.
    pub const MAX_BYTES: usize = 1024;

    pub fn new(bytes: &[u8]) -> Text {
        static ALL: Mutex<BTreeSet<&'static [u8]>> = Mutex::new(BTreeSet::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        let interned = all.get(bytes).copied().unwrap_or_else(|| Vec::leak(bytes.to_vec()));
        all.insert(interned);
        Text(interned)
    }

    pub fn bytes(self) -> &'static [u8] {
        self.0
    }
}

/// As the source spells it, in ASCII.
impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}
