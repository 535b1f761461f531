//! Runs `snetc` as users do, on projects in temporary folders.

mod bench;
mod boxes;
mod caps;
mod commands;
mod embedding;
mod legacy;
mod make;
mod outputs;
mod project;
mod tools;
