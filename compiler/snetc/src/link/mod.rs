//! What the links of all targets share.

pub mod libraries;
pub mod outcome;
