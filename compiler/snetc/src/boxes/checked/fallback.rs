//! The warning for a source that compiles only with the plain `C4SNetOut`.

use std::path::Path;

use crate::boxes::Source;

/// Parts of gcc's and clang's errors, and the advice for a call that causes them.
const ADVICE: [(&[&str], &str); 4] = [
    (&["}"], "put parentheses around a value that has a comma between braces"),
    (
        &["expected identifier", "expected unqualified-id", "expected id-expression"],
        "leave the declaration of C4SNetOut to C4SNet.h, and call it without `::`",
    ),
    (
        &[
            "snet_scalar",
            "operator+",
            "unary expression",
            "conditional expression",
            "incompatible operand",
            "aggregate",
        ],
        "pass an integer or a field, since a struct or an object is passed as its bytes",
    ),
    (&["constraint"], "remove the `optimize` pragma or attribute that applies to this function"),
];
const OTHER_ADVICE: &str = "a checked call has at most 31 values, each an integer or a pointer";

/// `messages` are those of the checked compile, and `headers` is the folder of our headers.
pub fn warning(source: &Source, messages: &str, headers: &Path) -> String {
    let name = source.name.display().to_string();
    let place = messages.lines().filter_map(place).find(|it| !Path::new(it).starts_with(headers));
    let error = messages.lines().find_map(|line| line.split_once("error: "));
    let error = error.map_or("the compiler failed", |(_, text)| text);
    let advice = ADVICE.iter().find(|(parts, _)| parts.iter().any(|part| error.contains(part)));
    format!(
        "warning: the calls of C4SNetOut in {name} are not checked, and its boxes are not inlined\n \
         --> {}\nnote: the checking macro does not compile there: {error}\nhelp: {}\n",
        place.unwrap_or(&name),
        advice.map_or(OTHER_ADVICE, |(_, advice)| advice),
    )
}

/// The `file:line` of a message that begins with `file:line:column`, or of gcc's "inlined from".
fn place(message: &str) -> Option<&str> {
    let message = match message.trim_start().strip_prefix("inlined from ") {
        Some(rest) => rest.split_once(" at ")?.1.trim_end_matches([':', ',']),
        None => message.split_once(": ")?.0,
    };
    let (place, column) = message.rsplit_once(':')?;
    let (_, line) = place.rsplit_once(':')?;
    [line, column].iter().all(|it| it.parse::<u32>().is_ok()).then_some(place)
}
