//! The parsers that are too small for a target each. Those that their crates keep private are included by path.

#[path = "../../compiler/snetc/src/boxes/checked/assembly.rs"]
mod assembly;
#[allow(dead_code, reason = "only the reading half is fuzzed")]
#[path = "../../compiler/lsp/src/transport.rs"]
mod transport;
#[allow(dead_code, reason = "the parts of a wrapper are not looked at")]
#[path = "../../compiler/snetc/src/boxes/sac/wrappers.rs"]
mod wrappers;

use microgrid_sim::Config;
use snet_formats::{FileFormat, Value};
use snet_label::{FieldType, LabelType, TagType, Type};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    parameter_value(input);
    simulator_settings(&text);
    if let Ok(format) = text.parse::<FileFormat>() {
        assert_eq!(format.to_string().parse(), Ok(format));
    }

    let mut frames = input;
    while let Ok(Some(_)) = transport::read(&mut frames) {}

    assembly::Assembly::parse(&text).always_calls("f", |variant, _| variant == 1);
    wrappers::read(&text);
    wrappers::Output { header: text.to_string(), copier: text.to_string() }.user_type("m::t");
}

/// The value in `-p NAME=VALUE`. One that starts with `@` names a file, and is left out.
fn parameter_value(word: &[u8]) {
    if word.starts_with(b"@") {
        return;
    }
    let element = Type::ALL[word.len() % Type::ALL.len()];
    let fields = [true, false].map(|is_array| Some(FieldType { element, is_array }));
    let fields = fields.into_iter().chain([None]).map(LabelType::Field);
    let tags = [TagType::Int, TagType::Long, TagType::Double].map(LabelType::Tag);
    for ty in fields.chain(tags) {
        _ = Value::from_argument(ty, word).map(|value| value.converted(ty));
    }
}

/// Whatever is accepted must print as a configuration file with the same values.
fn simulator_settings(text: &str) {
    let mut config = Config::default();
    if config.set(text).is_ok() || config.apply_toml(text).is_ok() {
        _ = config.check();
        let mut copy = Config::default();
        copy.apply_toml(&config.to_string()).expect("a printed configuration is valid");
        assert!(copy.values().eq(config.values()));
    }
}
