//! libFuzzer on the target that `SNET_FUZZ_TARGET` names. The script `run` builds and starts it.

#![no_main]

use std::sync::LazyLock;

static CHECK: LazyLock<snet_fuzz::Check> = LazyLock::new(|| {
    let name = std::env::var("SNET_FUZZ_TARGET").unwrap_or_default();
    snet_fuzz::target(&name).unwrap_or_else(|| panic!("there is no fuzz target `{name}`"))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
