//! Finds the source's nets again in the term that they were expanded to.

use std::ops::Range;

use snet_net::{Id, Term};
use snet_sema::{NetUse, Outline};

use crate::sites;

/// A net, and those that it uses directly, in order.
pub struct Net<'a> {
    pub name: &'a str,
    sites: Range<usize>,
    inner: Vec<Net<'a>>,
}

impl<'a> Net<'a> {
    pub fn top(outline: &'a Outline) -> Net<'a> {
        let mut open: Vec<Net> = Vec::new();
        // A net without a site is only a wire.
        for NetUse { name, sites } in outline.nets.iter().filter(|net| !net.sites.is_empty()) {
            let inner = open.split_off(open.partition_point(|net| net.sites.start < sites.start));
            open.push(Net { name, sites: sites.clone(), inner });
        }
        open.pop().unwrap_or(Net { name: "", sites: 0..0, inner: Vec::new() })
    }

    /// The net used by this one that the whole term belongs to.
    pub fn holding(&self, term: &Term) -> Option<&Net<'a>> {
        // A combinator lies in a net only together with its operands.
        let (first, last) = (term.first_site()?.index(), sites::last(term)?.index());
        let net = self.inner.get(self.inner.partition_point(|net| net.sites.end <= first))?;
        (net.sites.contains(&first) && net.sites.contains(&last)).then_some(net)
    }
}
