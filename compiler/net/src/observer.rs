//! Observers, which report the records on a stream.

use crate::Site;

/// Passes every record on unchanged and in order, binding tags or not, and sends a message about
/// each. It sees all labels that no enclosing signature hides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Observer {
    /// The name of the box or net that is observed.
    pub position: String,
    pub side: Side,
    pub detail: Detail,
    /// Free text that each message repeats.
    pub code: Option<String>,
    pub destination: Destination,
    /// Each record waits until the peer has answered its message.
    pub interactive: bool,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Before,
    After,
}

/// How much of a record a message shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Detail {
    Labels,
    TagValues,
    AllValues,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Destination {
    /// A file, to which messages are appended.
    File(String),
    Tcp {
        address: String,
        port: u16,
    },
    /// Standard error, with a line of text for each record.
    Log,
}

impl Side {
    pub const ALL: [Side; 2] = [Side::Before, Side::After];

    /// As metadata and messages spell it.
    pub fn name(self) -> &'static str {
        match self {
            Side::Before => "before",
            Side::After => "after",
        }
    }
}

impl Detail {
    pub const ALL: [Detail; 3] = [Detail::Labels, Detail::TagValues, Detail::AllValues];

    /// As metadata spells it.
    pub fn name(self) -> &'static str {
        match self {
            Detail::Labels => "labels",
            Detail::TagValues => "tagvalues",
            Detail::AllValues => "allvalues",
        }
    }
}
