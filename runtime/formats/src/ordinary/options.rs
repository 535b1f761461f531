//! What a reader must know of the network and of the flags.

use snet_label::LabelType;

use crate::names::are_alike;
use crate::{FileFormat, Kind};

/// A label that some input of the top net names.
#[derive(Clone, Debug)]
pub struct InputLabel {
    /// The number by which the sink knows it.
    pub position: usize,
    pub name: Box<str>,
    pub kind: Kind,
    pub ty: LabelType,
}

/// Which of the columns that no label takes could be seen again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Inheritance {
    #[default]
    All,
    /// Those with these names. The others are skipped.
    Only(Vec<String>),
}

impl Inheritance {
    pub(super) fn includes(&self, name: &[u8]) -> bool {
        match self {
            Inheritance::All => true,
            Inheritance::Only(names) => names.iter().any(|it| are_alike(it.as_bytes(), name)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Without one, the first characters or the file's name tell.
    pub format: Option<FileFormat>,
    pub labels: Vec<InputLabel>,
    /// The top net's input variants, as indices of `labels`.
    pub variants: Vec<Vec<usize>>,
    pub inheritance: Inheritance,
    /// Whether a synchrocell of the classic dialect merges records label by label, so that each column needs a label of its own.
    pub merges: bool,
    /// From `--map`: the name or number of a column, and the name of a label.
    pub renames: Vec<(String, String)>,
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<u8>,
}

impl ReadOptions {
    /// A flag that was given, and that a record stream would ignore.
    pub(crate) fn flag_for_tables(&self) -> Option<&'static str> {
        let flags = [
            (!self.renames.is_empty(), "--map"),
            (self.separator.is_some(), "--separator"),
            (self.decimal.is_some(), "--decimal"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    pub(super) fn label(&self, name: &str, kind: Kind) -> Option<&InputLabel> {
        self.labels.iter().find(|label| &*label.name == name && label.kind == kind)
    }
}
