//! The fuzz targets. Each gives arbitrary bytes to a parser, and checks what the parser makes of them.
//!
//! A target needs a stack of [`snet_sema::STACK_BYTES`].

mod dialects;
mod executable;
mod records;
mod small;
mod source;

use snet_formats::Format;

/// Panics if the input reveals a bug.
pub type Check = fn(&[u8]);

/// The check of the target with this name.
pub fn target(name: &str) -> Option<Check> {
    Some(match name {
        "source" => source::check,
        "dialects" => dialects::check,
        "xml" => |input| records::check_stream(Format::Xml, input),
        "text" => |input| records::check_stream(Format::Text, input),
        "json" => |input| records::check_stream(Format::Json, input),
        "csv" => records::check_table,
        "plain-json" => records::check_plain_json,
        "executable" => executable::check,
        "small" => small::check,
        _ => return None,
    })
}
