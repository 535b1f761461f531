//! The language of the two S-Net papers, and the programs of `docs/examples`.

/// Runs a function of the target as one test for each target.
macro_rules! on_both_targets {
    ($($test:ident),+) => {$(
        mod $test {
            use snet_tests::harness::Target;

            #[test]
            fn native() {
                super::$test(Target::Native);
            }

            #[test]
            fn microgrid() {
                super::$test(Target::MicroGrid);
            }
        }
    )+};
}

mod boxes;
mod jobs;
mod manual;
mod pages;
pub mod plasma;
