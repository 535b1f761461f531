//! The commands that help to read and write networks.

mod client;
mod corpus;
mod fmt;
mod graph;
mod lsp;
mod manual;
mod mutation;
mod picture;
