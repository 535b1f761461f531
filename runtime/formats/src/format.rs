//! The choice of format, and writing in it.

use std::fmt;
use std::str::FromStr;

use crate::{Item, Mode, json, text, xml};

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
        let write_item = match self {
            Format::Xml => return xml::write(out, mode, items),
            Format::Text => text::write_item,
            Format::Json => json::write_item,
        };
        items.sort_unstable_by_key(|item| (item.name, item.value.kind()));
        out.push(b'{');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                out.extend_from_slice(if self == Format::Text { b", " } else { b"," });
            }
            write_item(out, item);
        }
        out.extend_from_slice(b"}\n");
    }

    fn name(self) -> &'static str {
        match self {
            Format::Xml => "xml",
            Format::Text => "text",
            Format::Json => "json",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        Format::ALL
            .into_iter()
            .find(|format| format.name() == name)
            .ok_or_else(|| format!("unknown record format `{name}`; use xml, text or json"))
    }
}
