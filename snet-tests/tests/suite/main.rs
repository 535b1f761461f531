//! The end-to-end tests, as one binary so that they share a link and a build of `snetc`.

mod bad_records;
mod cluster;
mod compiler;
mod conformance;
mod files;
mod folds;
mod guests;
mod hosts;
mod inlined;
mod leaks;
mod limits;
mod logging;
mod microgrid;
mod oracle;
mod papers;
mod parameters;
mod profile;
mod promises;
mod random;
mod shapes;
mod soak;
mod spellings;
mod support;
mod types;
mod vectors;
mod workloads;
