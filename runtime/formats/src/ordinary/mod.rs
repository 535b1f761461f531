//! Files that know nothing of S-Net. Their lines, blocks, columns and keys bind to a network's input labels.

mod binding;
mod blocks;
mod cell;
mod content;
mod csv;
mod json;
mod lines;
mod nested;
mod number;
mod options;
mod supplied;

pub(crate) use self::blocks::Blocks;
pub(crate) use self::csv::Rows;
pub(crate) use self::json::PlainObjects;
pub(crate) use self::lines::Lines;
pub(crate) use self::number::is_number;
pub use self::options::{Inheritance, InputLabel, ReadOptions};
