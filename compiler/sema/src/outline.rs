//! The structure of the source that pictures need, and that a module no longer has.

use std::collections::BTreeMap;
use std::ops::Range;

use snet_net::{LabelSet, Site, Term};

use crate::network::{Kind, Network};

#[derive(Debug, Default)]
pub struct Outline {
    /// Each use of a net, after the uses inside it.
    pub nets: Vec<NetUse>,
    /// The pattern of each filter.
    pub patterns: BTreeMap<Site, LabelSet>,
}

/// One copy of a net.
#[derive(Debug)]
pub struct NetUse {
    /// For a generic net, with the arguments of this use.
    pub name: String,
    /// The numbers of the sites inside it.
    pub sites: Range<usize>,
}

impl Outline {
    pub(crate) fn add_patterns(&mut self, network: &Network) {
        for node in network.nodes.values() {
            if let Kind::Primitive(primitive) = &node.kind
                && let (Term::Filter(filter), Some(pattern)) = (&primitive.term, &primitive.input)
            {
                self.patterns.extend(filter.sites.iter().map(|&site| (site, pattern.clone())));
            }
        }
    }
}
