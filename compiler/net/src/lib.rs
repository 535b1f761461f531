//! The `net` dialect: a whole S-Net program as one algebraic term.
//!
//! Names are resolved, nets are expanded and routing is explicit, so a term means the same wherever
//! it stands and no rewrite can change a best match. The dialect says what to compute; layouts and
//! scheduling belong to the `flow` dialect.

mod error;
mod evaluate;
mod expr;
mod filter;
mod fold;
mod label;
mod literal;
mod module;
mod observer;
mod parameter;
mod parse;
mod print;
mod shape;
mod table;
mod term;
pub mod text;
mod verify;

pub use error::{Error, Position};
pub use expr::{BinaryOp, Exprs, Op, UnaryOp, Value};
pub use filter::{Case, Filter, Output, Read, Source};
pub use fold::{Fold, Reduction, Seed, is_idempotent};
pub use label::{Label, LabelData, LabelSet, Labels};
pub use literal::Text;
pub use module::{BoxDecl, BoxId, Concurrency, Interface, Module, Site, SiteData, Streams};
pub use observer::{Destination, Detail, Observer, Side};
pub use parameter::{Parameter, Supply};
pub use parse::parse;
pub use shape::{Cube, Shape};
pub use snet_label::{Double, FieldType, FileFormat, LabelKind, LabelType, Number, TagType, Type};
pub use table::{Id, Table, entity_impl};
pub use term::{Call, Cell, Choice, Guard, Loop, Pattern, Route, Split, Term};
pub use verify::{Verifier, require, verify};
