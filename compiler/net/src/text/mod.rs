//! The pieces of text that both dialects share: declarations, labels, patterns and filters.

mod read;
mod tokens;
mod write;

pub use read::Reader;
pub use tokens::Tokens;
pub use write::Writer;

use crate::{BinaryOp, Site, UnaryOp};

const UNARY: [(&str, UnaryOp); 3] =
    [("neg", UnaryOp::Neg), ("abs", UnaryOp::Abs), ("not", UnaryOp::Not)];

/// The binary operations by name, with the given site in those that have one.
fn binary_ops(site: Site) -> [(&'static str, BinaryOp); 13] {
    [
        ("add", BinaryOp::Add),
        ("sub", BinaryOp::Sub),
        ("mul", BinaryOp::Mul),
        ("div", BinaryOp::Div(site)),
        ("rem", BinaryOp::Rem(site)),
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
