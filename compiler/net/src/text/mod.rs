//! The pieces of text that both dialects share: declarations, labels, patterns and filters.

mod read;
mod tokens;
mod write;

pub use read::{Reader, operation};
pub use tokens::Tokens;
pub use write::Writer;

use crate::{BinaryOp, Site, TagType, UnaryOp};

const UNARY: [(&str, UnaryOp); 7] = [
    ("neg", UnaryOp::Neg),
    ("abs", UnaryOp::Abs),
    ("not", UnaryOp::Not),
    ("complement", UnaryOp::Complement),
    ("int", UnaryOp::Cast(TagType::Int)),
    ("long", UnaryOp::Cast(TagType::Long)),
    ("double", UnaryOp::Cast(TagType::Double)),
];

/// The binary operations by name, with the given site in those that have one.
fn binary_ops(site: Site) -> [(&'static str, BinaryOp); 19] {
    [
        ("add", BinaryOp::Add),
        ("sub", BinaryOp::Sub),
        ("mul", BinaryOp::Mul),
        ("div", BinaryOp::Div(site)),
        ("rem", BinaryOp::Rem(site)),
        ("fdiv", BinaryOp::FloatDiv),
        ("shl", BinaryOp::Shl),
        ("shr", BinaryOp::Shr),
        ("and", BinaryOp::And),
        ("xor", BinaryOp::Xor),
        ("or", BinaryOp::Or),
        ("min", BinaryOp::Min),
        ("max", BinaryOp::Max),
        ("lt", BinaryOp::Lt),
        ("le", BinaryOp::Le),
        ("gt", BinaryOp::Gt),
        ("ge", BinaryOp::Ge),
        ("eq", BinaryOp::Eq),
        ("ne", BinaryOp::Ne),
    ]
}
