//! The three formats of record streams, and writing in them.

use std::fmt;

use crate::inherited::{Inherited, with_inherited_labels};
use crate::{FileFormat, Item, Kind, Mode, ValueRef, json, text, xml};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Xml,
    Text,
    Json,
}

impl Format {
    pub const ALL: [Format; 3] = [Format::Xml, Format::Text, Format::Json];

    /// What precedes the first record.
    pub fn header(self) -> &'static [u8] {
        if self == Format::Xml { xml::HEADER } else { b"" }
    }

    /// What follows the last record of a run that ended well.
    pub fn terminator(self) -> &'static [u8] {
        if self == Format::Xml { xml::TERMINATOR } else { b"" }
    }

    /// Appends one record and its line end to `out`. May reorder `items`.
    pub fn write(self, out: &mut Vec<u8>, mode: Mode, items: &mut [Item]) {
        if items.iter().any(|item| Inherited::of(item).is_some()) {
            return with_inherited_labels(items, |items| self.write(out, mode, items));
        }
        match self {
            Format::Xml => items.sort_by_key(|item| item.value.kind()),
            Format::Text | Format::Json => {
                items.sort_unstable_by_key(|item| (item.name, item.value.kind()))
            }
        }
        let mode = xml::possible_mode(mode, items.iter().map(|item| item.value));
        let labels = items.iter().map(|item| (item, item.value));
        self.write_labels(out, mode, labels, |out, item| {
            self.write_opening(out, item.name, item.value.kind())
        });
    }

    /// Appends everything that precedes a label's value.
    #[inline]
    pub(crate) fn write_opening(self, out: &mut Vec<u8>, name: &str, kind: Kind) {
        match self {
            Format::Xml => xml::write_opening(out, name, kind),
            Format::Text => text::write_opening(out, name, kind),
            Format::Json => json::write_opening(out, name, kind),
        }
    }

    /// Appends a record whose labels are in this format's order.
    #[inline]
    pub(crate) fn write_labels<'a, L>(
        self,
        out: &mut Vec<u8>,
        mode: Mode,
        labels: impl Iterator<Item = (L, ValueRef<'a>)>,
        write_opening: impl Fn(&mut Vec<u8>, L),
    ) {
        if self == Format::Xml {
            return xml::write(out, mode, labels, write_opening);
        }
        out.push(b'{');
        for (index, (label, value)) in labels.enumerate() {
            if index > 0 {
                out.push(b',');
                out.extend((self == Format::Text).then_some(b' '));
            }
            write_opening(out, label);
            if self == Format::Text {
                text::write_value(out, value)
            } else {
                json::write_value(out, value)
            }
        }
        out.extend_from_slice(b"}\n");
    }

    /// `None` for the format of an ordinary file.
    pub fn of(format: FileFormat) -> Option<Format> {
        Format::ALL.into_iter().find(|&own| format == own.into())
    }
}

impl From<Format> for FileFormat {
    fn from(format: Format) -> FileFormat {
        match format {
            Format::Xml => FileFormat::Xml,
            Format::Text => FileFormat::Text,
            Format::Json => FileFormat::Json,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        FileFormat::from(*self).fmt(f)
    }
}
