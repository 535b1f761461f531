//! The MicroGrid's code generator.
//!
//! [`compile`] makes an RV64 object of a network. Linked with the boxes and with the runtime of
//! `snet-chip`, that is a program for `microgrid-sim`.

#![forbid(unsafe_code)]

mod codegen;
mod image;
mod routes;
mod tables;

pub use codegen::{clif, compile};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;
