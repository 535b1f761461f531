//! The names of the formats that a program reads and writes. Metadata and flags both use them.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FileFormat {
    Xml,
    Text,
    Json,
    Lines,
    /// Blocks of this many bytes.
    Bytes(u32),
    Csv,
    Tsv,
    PlainJson,
}

const DEFAULT_BLOCK_BYTES: u32 = 128 << 10;
/// A block is one field, and no field of the input is larger.
const MAX_BLOCK_BYTES: u32 = 1 << 30;

const NAMES: [(&str, FileFormat); 8] = [
    ("xml", FileFormat::Xml),
    ("text", FileFormat::Text),
    ("json", FileFormat::Json),
    ("lines", FileFormat::Lines),
    ("bytes", FileFormat::Bytes(DEFAULT_BLOCK_BYTES)),
    ("csv", FileFormat::Csv),
    ("tsv", FileFormat::Tsv),
    ("plain-json", FileFormat::PlainJson),
];

impl FileFormat {
    /// The output's format, if nothing but the input's is known.
    pub fn usual_output(self) -> FileFormat {
        match self {
            FileFormat::Lines | FileFormat::Bytes(_) => FileFormat::Text,
            other => other,
        }
    }
}

impl Display for FileFormat {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (NAMES.iter().find(|(_, format)| format == self), self) {
            (Some((name, _)), _) => f.write_str(name),
            (None, FileFormat::Bytes(size)) => write!(f, "bytes:{size}"),
            (None, _) => unreachable!("every other format has a name"),
        }
    }
}

impl FromStr for FileFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<FileFormat, String> {
        if let Some(size) = name.strip_prefix("bytes:") {
            let bytes = parse_size(size).and_then(|bytes| u32::try_from(bytes).ok());
            let bytes = bytes.filter(|bytes| (1..=MAX_BLOCK_BYTES).contains(bytes));
            return bytes.map(FileFormat::Bytes).ok_or_else(|| {
                format!("`bytes:` takes a size from 1 to 1G, such as 64K, not `{size}`")
            });
        }
        let found = NAMES.iter().find(|(known, _)| *known == name);
        found.map(|&(_, format)| format).ok_or_else(|| {
            let [others @ .., last] = NAMES.map(|(name, _)| name);
            format!("unknown record format `{name}`; use {} or {last}", others.join(", "))
        })
    }
}

/// A number of bytes, with an optional `K`, `M` or `G` for a power of 1,024.
pub fn parse_size(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let is_suffix = |unit: &&str| text[digits.len()..].eq_ignore_ascii_case(unit);
    let power = ["", "K", "M", "G"].iter().position(is_suffix)?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_reads_back_from_its_name() {
        for format in NAMES.map(|(_, format)| format).into_iter().chain([FileFormat::Bytes(7)]) {
            assert_eq!(format.to_string().parse(), Ok(format));
        }
    }

    #[test]
    fn a_block_has_from_one_byte_to_a_gibibyte() {
        assert_eq!("bytes:64k".parse(), Ok(FileFormat::Bytes(65_536)));
        assert_eq!("bytes:1G".parse(), Ok(FileFormat::Bytes(1 << 30)));
        for size in ["0", "2G", "4G", "", "K", "1KB", "-1", "99999999999999999999G"] {
            assert!(format!("bytes:{size}").parse::<FileFormat>().is_err(), "{size}");
        }
    }
}
