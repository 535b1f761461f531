//! The MicroGrid target.
//!
//! [`compile`] makes an RV64 object of a network. Linked with the boxes and with the runtime in
//! `chip/`, that is a program for `microgrid-sim`. An [`Executable`] runs it, with the host reading
//! and writing the record streams.

#![forbid(unsafe_code)]

mod block;
mod cells;
mod codegen;
mod entrance;
mod executable;
mod host;
mod image;
mod input;
mod jobs;
mod long_double;
mod messages;
mod profile;
mod rest;
mod tables;
mod watch;
mod wire;

pub use codegen::{clif, compile};
pub use executable::{Executable, Options, Outcome, Streams, check_config, default_config};
pub use watch::Requests;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// The runtime's one source, and then all that it includes, as (file name, text).
pub const RUNTIME: &[(&str, &str)] = &[
    ("runtime.c", include_str!("../chip/runtime.c")),
    ("runtime.h", include_str!("../chip/runtime.h")),
    ("net.h", include_str!("../chip/net.h")),
    ("cells.c", include_str!("../chip/cells.c")),
    ("fields.c", include_str!("../chip/fields.c")),
    ("gates.c", include_str!("../chip/gates.c")),
    ("main.c", include_str!("../chip/main.c")),
    ("merge.c", include_str!("../chip/merge.c")),
    ("pool.c", include_str!("../chip/pool.c")),
    ("ports.c", include_str!("../chip/ports.c")),
    ("stations.c", include_str!("../chip/stations.c")),
    ("table.c", include_str!("../chip/table.c")),
    ("turns.c", include_str!("../chip/turns.c")),
    ("wire.c", include_str!("../chip/wire.c")),
];

const BOX_PREFIX: &str = "box.";

/// The symbol by which a network calls a box. The C library is linked statically, so under its own
/// name a box called `free` or `write` would take the library's place.
pub fn box_symbol(name: &str) -> String {
    format!("{BOX_PREFIX}{name}")
}
