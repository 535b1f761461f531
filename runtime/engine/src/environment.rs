//! The settings that come from environment variables.

use snet_scheduler::Settings;

/// The default settings, with the test configuration if `SNET_STRESS` asks for it.
pub fn settings() -> Result<Settings, String> {
    let seed = std::env::var_os("SNET_STRESS").filter(|seed| !seed.is_empty());
    let parse = |seed: std::ffi::OsString| {
        let number = seed.to_str().and_then(|seed| seed.parse().ok());
        number.ok_or_else(|| {
            format!("SNET_STRESS takes a number as its seed, not `{}`", seed.display())
        })
    };
    Ok(Settings { stress: seed.map(parse).transpose()?, ..Settings::default() })
}
