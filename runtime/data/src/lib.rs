//! S-Net field values and the C4SNet box interface.
//!
//! A field is a reference-counted scalar or array of one C type. Boxes see it as `c4snet_data_t`
//! and Rust as [`Data`]; a [`Field`] owns one reference.
//!
//! ```
//! use snet_data::{Field, Type};
//!
//! let field = Field::array(&[1, 2, 3]);
//! assert_eq!(field.element_type(), Type::Int);
//! assert_eq!(field.clone().elements::<i32>(), Some(&[1, 2, 3][..]));
//! ```

mod blocks;
mod budget;
pub mod c4snet;
mod checkers;
mod field;
mod forks;
mod out_of_memory;
mod prefetch;
pub mod supervisor;
mod types;

pub use budget::{OVER_BUDGET, allocation_budget, charge, watch_allocations};
pub use field::{Data, Field, MAX_RANK, Meaning, Pinned, Release, element_count};
pub use forks::{count_forks, forks};
pub use out_of_memory::{on_out_of_memory, report_out_of_memory};
pub use prefetch::{prefetch, prefetch_far};
pub use types::{Element, LONG_DOUBLE_BYTES, Shape, Type};

/// The C headers that boxes include, as (file name, text).
pub const HEADERS: &[(&str, &str)] = &[
    ("C4SNet.h", include_str!("../include/C4SNet.h")),
    ("C4SNetc.h", include_str!("../include/C4SNetc.h")),
    ("bool.h", include_str!("../include/bool.h")),
    ("memfun.h", include_str!("../include/memfun.h")),
    ("type.h", include_str!("../include/type.h")),
];
