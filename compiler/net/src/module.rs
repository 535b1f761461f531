//! A whole program.

use crate::{FileFormat, Label, LabelSet, Labels, Parameter, Table, Term, id};

id! {
    /// A box declaration.
    BoxId
}

id! {
    /// One instance of a source construct. A net that is used twice has two sites at each
    /// position, so that equal-looking stateful terms are never confused.
    Site
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteData {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl std::fmt::Display for SiteData {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// How many calls of a box may be under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concurrency {
    /// No limit has been set.
    Unlimited,
    /// At most this many concurrent calls for each use of the box, in each replica.
    Capped(u32),
    /// One call at a time in the whole program.
    Exclusive,
}

/// How a box's function takes and emits its fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interface {
    /// As counted references, through `C4SNet.h`.
    #[default]
    C4SNet,
    /// As plain pointers, through `snetout.h`.
    Raw,
    /// As arrays of a function in SaC.
    Sac,
}

impl Interface {
    /// The interface that metadata and the command line call by this name.
    pub fn named(name: &str) -> Option<Interface> {
        match name {
            "C4SNet" => Some(Interface::C4SNet),
            "raw" => Some(Interface::Raw),
            "SAC4SNet" => Some(Interface::Sac),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoxDecl {
    /// The box's name, which is also its C symbol.
    pub name: String,
    /// What it takes off a record, in argument order. `None` for an initialiser, or the maker of a
    /// parameter.
    pub input: Option<Vec<Label>>,
    /// The parameters that it takes, each with its position among all [arguments](Self::arguments),
    /// ascending.
    pub parameters: Vec<(usize, Label)>,
    /// The labels of each output variant, in argument order. Variant 1 comes first.
    pub outputs: Vec<Vec<Label>>,
    pub concurrency: Concurrency,
    pub interface: Interface,
    /// Its function may be exchanged while the network runs.
    pub is_replaceable: bool,
    /// Earlier declarations of the same signature, whose functions compute the same. No term calls
    /// them.
    pub alternatives: Vec<BoxId>,
    pub site: Site,
}

impl BoxDecl {
    /// The labels of all its output variants.
    pub fn output_labels(&self) -> LabelSet {
        self.outputs.iter().flatten().copied().collect()
    }

    /// The C4SNet function that generated code calls: the box itself, or an adapter.
    pub fn entry(&self) -> String {
        match self.interface {
            Interface::C4SNet => self.name.clone(),
            // No box has `__` in its name.
            Interface::Raw => format!("snet_raw__{}", self.name),
            Interface::Sac => format!("snet_sac__{}", self.name),
        }
    }

    /// The symbol through which all of the box's code is reached.
    pub fn root_symbol(&self) -> String {
        if self.interface == Interface::Sac { self.entry() } else { self.name.clone() }
    }

    /// Whether the runtime chooses the function for each call.
    pub fn is_dynamic(&self) -> bool {
        self.is_replaceable || !self.alternatives.is_empty()
    }

    /// Whether a function of one can take the calls of the other.
    pub fn is_called_like(&self, other: &BoxDecl) -> bool {
        (&self.input, &self.parameters, &self.outputs)
            == (&other.input, &other.parameters, &other.outputs)
    }
}

/// How the program reads and writes files, unless its flags say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Streams {
    pub from: Option<FileFormat>,
    pub to: Option<FileFormat>,
    /// The labels of the top net's outputs, in the order in which a table has them.
    pub columns: Vec<Label>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// The top net's name.
    pub name: String,
    pub labels: Labels,
    pub sites: Table<Site, SiteData>,
    pub boxes: Table<BoxId, BoxDecl>,
    /// The parameters. Each comes after those that its maker takes.
    pub parameters: Vec<Parameter>,
    pub streams: Streams,
    /// The top net's input variants. Labels in none of them are hidden from `body`.
    pub inputs: Vec<LabelSet>,
    /// Whether the top net declares its signature. If so, an input record must match one of
    /// `inputs`. Otherwise it only needs the binding tags of one of them.
    pub declared: bool,
    /// The top net's definition.
    pub site: Site,
    pub body: Term,
}
