//! Runs `snetc` as users do, on projects in temporary folders.

mod advice;
mod bench;
mod boxes;
mod cache;
mod caps;
mod checked_out;
mod commands;
mod compilers;
mod crashes;
mod embedding;
mod hosts;
mod inspect;
mod legacy;
mod limits;
mod make;
mod observers;
mod outputs;
mod programs;
mod project;
mod released_ir;
mod rust_boxes;
mod sanitizers;
mod saved;
mod stacks;
mod state;
mod tools;
