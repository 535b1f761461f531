//! Records with more labels than a message shows, or than one word has bits.

use super::filters::{output, plain_filter};
use super::labels::*;
use super::{Generator, Net};

impl Generator {
    /// A random net whose records have `width` more labels. It may add them to the input's variants.
    pub(super) fn wide(&mut self, inputs: &mut Flow, width: usize, size: u32) -> Option<Net> {
        let label = |n| if n % 6 == 5 { format!("w{n}") } else { format!("<w{n}>") };
        let labels: Variant = (0..width).map(label).collect();
        let widened: Flow = inputs.iter().map(|variant| variant | &labels).collect();
        self.records = Some(self.rng.usize(4..40));
        if self.chance(30) {
            // Patterns name many of the labels.
            *inputs = widened;
            return Some(self.net(inputs, size / 3).0);
        }
        if inputs.iter().flatten().any(|label| is_binding(label)) {
            return None;
        }
        // One filter names them all. The rest of the net names a few, and inherits the others.
        let tags = Vec::from_iter(only(&labels, |label| !is_field(label)));
        let values: Vec<_> = tags.iter().map(|_| name(self.pick(&tags))).collect();
        let assignments: Vec<_> = tags.iter().map(String::as_str).zip(values).collect();
        let (first, _) = plain_filter(&widened, &labels, output(&labels, &assignments));
        let named = self.subset(&labels, 8);
        let flow = inputs.iter().map(|variant| variant | &named).collect();
        *inputs = widened;
        Some(first.then(self.net(&flow, size).0))
    }
}
