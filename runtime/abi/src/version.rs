//! The version of the interface, derived from its definition.

/// Changes with every declaration that an object file and the runtime share, so that a stale object
/// is refused with a message.
pub const VERSION: u64 = digest(
    digest(digest(digest(digest(0xcbf2_9ce4_8422_2325, FOLD), FRAME), PLAN), STRIP),
    OUT_CALL,
);

/// Takes the place of [`VERSION`] in an object whose boxes the runtime is to check for mistakes of
/// ownership. A runtime that cannot do so refuses the object.
pub const VERSION_WITH_BOX_CHECKS: u64 = !VERSION;

const FOLD: &str = include_str!("fold.rs");
const FRAME: &str = include_str!("frame.rs");
const OUT_CALL: &str = include_str!("out_call.rs");
const PLAN: &str = include_str!("plan.rs");
const STRIP: &str = include_str!("strip.rs");

/// Continues an FNV-1a hash over Rust source, without its comments and white space.
const fn digest(mut hash: u64, source: &str) -> u64 {
    let (mut left, mut in_comment) = (source.as_bytes(), false);
    while let [byte, later @ ..] = left {
        in_comment = *byte != b'\n' && (in_comment || matches!(left, [b'/', b'/', ..]));
        if !in_comment && !byte.is_ascii_whitespace() {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        }
        left = later;
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::digest;

    #[test]
    fn declarations_count_and_comments_do_not() {
        let version = digest(0, "struct A { a: u32, b: u64 }");
        assert_eq!(digest(0, "/// Two.\nstruct A {\n    a: u32, // one\n    b: u64\n}"), version);
        assert_ne!(digest(0, "struct A { b: u64, a: u32 }"), version);
        assert_ne!(digest(0, "struct A { a: u64, b: u64 }"), version);
    }
}
