//! Arithmetic on eight records at once.
//!
//! Where a region begins with much arithmetic, or with a star that only does arithmetic, it gets a
//! second function. That copies the tags of a *tile* of records into *columns*, runs a *kernel*
//! over the columns, and then walks each record through the region with the kernel's results. A
//! kernel cannot fault and emits nothing, so faults and order stay the walk's business.
//!
//! Kernels are AVX2 code of our own: `select` chooses the instructions, `allocate` their registers,
//! and `encode` their bytes.

mod allocate;
mod encode;
mod kernel;
mod routine;
mod select;
mod tile;

pub(crate) use encode::VECTOR_BYTES;
pub(crate) use kernel::{Kernel, scalar_values};
pub(crate) use routine::{Routine, fill_column};
pub(crate) use select::Selector;
pub(crate) use tile::function;
