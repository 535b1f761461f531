//! Each operator against a naive model, on one thread and without generated code.

mod cells;
mod context;
mod initialiser;
mod ordering;
mod pair_table;
mod records;
mod rig;
mod star_cell;
