//! The record of what the optimiser did.

use std::collections::BTreeSet;
use std::fmt;

use snet_net::{Module, Site, SiteData};

/// A rewrite that shaped the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub rule: &'static str,
    /// The source construct that it changed or removed.
    pub at: SiteData,
}

impl fmt::Display for Applied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.at, self.rule)
    }
}

/// The rules that have fired. One without a site is reported at the top net.
#[derive(Default)]
pub(crate) struct Log(Vec<(&'static str, Option<Site>)>);

impl Log {
    pub fn note(&mut self, rule: &'static str, site: impl Into<Option<Site>>) {
        self.0.push((rule, site.into()));
    }

    pub fn append(&mut self, other: Log) {
        self.0.extend(other.0);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn finish(self, module: &Module) -> Vec<Applied> {
        let place = |(rule, site): (_, Option<Site>)| {
            let at = &module.sites[site.unwrap_or(module.site)];
            (&at.file, at.line, at.column, rule)
        };
        let sorted: BTreeSet<_> = self.0.into_iter().map(place).collect();
        let applied = sorted.into_iter().map(|(file, line, column, rule)| Applied {
            rule,
            at: SiteData { file: file.clone(), line, column },
        });
        applied.collect()
    }
}
