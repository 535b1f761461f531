//! The record of what the optimiser did.

use std::fmt;

use snet_net::SiteData;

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
