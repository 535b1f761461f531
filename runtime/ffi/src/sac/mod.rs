//! What boxes in SaC need of the runtime, so that arrays pass between them without a copy.
//!
//! A field's elements lie behind its header, and SaC expects those of an array to be a block from `malloc`. So SaC's
//! code is made to call the [`heap`] in place of `malloc` and `free`. During a box call, that allocates arrays inside
//! fields, and knows the addresses of those and of the call's arguments. `snetc`'s `sac.c` is the other side.

mod heap;
mod redirect;
