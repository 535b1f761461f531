//! The length of the tests that try many random inputs.
//!
//! The tests of crates that do not depend on this one include the file by its path.

/// How many inputs to try: `SNET_MUTATIONS` if it is set, and otherwise the test's usual number.
pub fn count(usual: u64) -> u64 {
    std::env::var("SNET_MUTATIONS")
        .map_or(usual, |count| count.parse().expect("SNET_MUTATIONS is a number"))
}
