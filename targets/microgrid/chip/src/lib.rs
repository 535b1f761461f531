//! The runtime that runs on the MicroGrid, as C source, and what the compiler and the host share
//! with it.
//!
//! Each shared struct and constant is defined once, in Rust, and the runtime's `net.h` is
//! generated.

#![forbid(unsafe_code)]

mod header;
mod shared;
pub mod state;
pub mod tables;
pub mod talk;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::offset_of;
use std::sync::LazyLock;

use snet_abi::Plan;
use snet_abi::segment::{SegmentFrame, SegmentPlan};

/// The one source to compile, which includes the others.
pub const MAIN_SOURCE: &str = "runtime.c";
/// The host finds the [sealed](seal) plan and the [`tables::Station`]s under these names.
pub const PLAN_SYMBOL: &str = "snet_plan";
pub const STATIONS_SYMBOL: &str = "snet.stations";
pub const BOX_PREFIX: &str = "box.";
/// Where the inlined `C4SNetOut` finds the call and the outbox's bounds in a handle.
pub const OUTBOX_OFFSET: usize = offset_of!(SegmentFrame, call);

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../c/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "cells.c" "chunks.c" "circuits.c" "claims.c" "clusters.c" "completion.c" "deterministic.c"
    "dispatch.c" "failure.c" "fields.c" "folds.c" "keys.c" "lanes.c" "main.c" "merge.c" "monitor.c"
    "order.c" "outbox.c" "pairs.c" "parameters.c" "partitions.c" "ports.c" "pressure.c"
    "producers.c" "release.c" "runs.c" "runtime.c" "runtime.h" "shedding.c" "stations.c" "table.c"
    "wire.c"
};

/// The name and text of each of the runtime's files.
pub fn sources() -> impl Iterator<Item = (&'static str, &'static str)> {
    static HEADER: LazyLock<String> = LazyLock::new(header::text);
    FILES.iter().copied().chain([("net.h", HEADER.as_str())])
}

/// The symbol by which a network calls a box. The C library is linked statically, so under its own
/// name a box called `free` or `write` would take the library's place.
pub fn box_symbol(name: &str) -> String {
    format!("{BOX_PREFIX}{name}")
}

/// The host trusts the plan's indices and reads the runtime's structs, so it must check that both
/// are the ones it expects.
fn checksum(encoded: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    (encoded, Vec::from_iter(sources())).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

/// Encodes the plan of a network for the host, behind a checksum of it and of the runtime.
pub fn seal(plan: &Plan, segments: &[SegmentPlan]) -> Vec<u8> {
    let encoded = postcard::to_allocvec(&(plan, segments)).expect("a plan holds only plain data");
    [&checksum(&encoded)[..], &encoded].concat()
}

pub fn unseal(sealed: &[u8]) -> Option<(Plan, Vec<SegmentPlan>)> {
    let (sum, encoded) = sealed.split_first_chunk()?;
    postcard::from_bytes(Some(encoded).filter(|encoded| checksum(encoded) == *sum)?).ok()
}
