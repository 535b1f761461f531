//! Arithmetic on four records at once.
//!
//! Where a region begins with much arithmetic, or with a star that only does arithmetic, it gets a
//! second function. That copies the tags of a *tile* of records into *columns*, runs a *kernel* over
//! the columns, and then walks each record through the region with the kernel's results. A kernel
//! cannot fault and emits nothing, so faults and order stay the walk's business.

mod kernel;
mod lanes;
mod tile;

pub(crate) use kernel::Kernel;
pub(crate) use lanes::Lanes;
pub(crate) use tile::run;
