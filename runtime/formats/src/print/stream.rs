//! Writes the records of one layout as XML, text or JSON Lines.

use super::fragment::Fragment;
use crate::{Format, Item, Kind, Mode, ValueRef, xml};

struct Label {
    index: usize,
    name: Box<str>,
    /// Everything that precedes its value.
    opening: Fragment,
}

pub(super) struct StreamPrinter {
    format: Format,
    /// In the order in which they are written.
    labels: Vec<Label>,
}

impl StreamPrinter {
    pub fn new<'a>(format: Format, labels: impl Iterator<Item = (&'a str, Kind)>) -> StreamPrinter {
        let mut labels = Vec::from_iter(labels.enumerate());
        match format {
            Format::Xml => labels.sort_by_key(|&(_, (_, kind))| kind),
            Format::Text | Format::Json => labels.sort_by_key(|&(_, label)| label),
        }
        let label = |(index, (name, kind)): (usize, (&str, Kind))| {
            let mut opening = Vec::new();
            format.write_opening(&mut opening, name, kind);
            Label { index, name: name.into(), opening: Fragment::new(opening) }
        };
        StreamPrinter { format, labels: labels.into_iter().map(label).collect() }
    }

    #[inline]
    pub fn print<'a>(
        &self,
        out: &mut Vec<u8>,
        mode: Mode,
        value: impl Fn(usize) -> Option<ValueRef<'a>>,
        others: &[Item<'a>],
    ) {
        let present = || self.labels.iter().filter_map(|label| Some((label, value(label.index)?)));
        if !others.is_empty() {
            let own = present().map(|(label, value)| Item { name: &label.name, value });
            return self.print_with_others(out, mode, own.collect(), others);
        }
        let mode = xml::possible_mode(mode, present().map(|(_, value)| value));
        self.format.write_labels(out, mode, present(), |out, label| label.opening.write(out));
    }

    fn print_with_others<'a>(
        &self,
        out: &mut Vec<u8>,
        mode: Mode,
        mut items: smallvec::SmallVec<[Item<'a>; 16]>,
        others: &[Item<'a>],
    ) {
        let own = items.len();
        for other in others {
            let hides =
                |item: &Item| item.name == other.name && item.value.kind() == other.value.kind();
            if !items[..own].iter().any(hides) {
                items.push(*other);
            }
        }
        self.format.write(out, mode, &mut items);
    }
}
