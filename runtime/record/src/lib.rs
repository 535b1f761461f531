//! Records in the layouts of generated code, and the containers that own them.
//!
//! A record is a run of 64-bit words, some of which are counted references. Its words are reached
//! only through a handle that says who owns those references:
//!
//! | Handle | Memory | References |
//! |---|---|---|
//! | [`Record`] | borrowed | borrowed |
//! | [`Owned`], [`Records`] | borrowed | owned |
//! | [`Draft`] | borrowed for writing | owned |
//! | [`Batch`], [`Builder`], [`Store`] | owned | owned |
//!
//! Making a handle from bare words is `unsafe`. Dropping one releases what it owns.

mod batch;
mod builder;
mod handles;
mod keys;
mod layout;
mod stages;
mod store;
mod unnamed;

pub use batch::{BATCH_WORDS, Batch, RawBatch};
pub use builder::Builder;
pub use handles::{Draft, Owned, Record, Records, SeqNos, u32_at};
pub use keys::{draw_hash_secret, replica_hash};
pub use layout::{Layout, Member};
pub use stages::{Stages, depth};
pub use store::{Queue, Store};
pub use unnamed::{Labels, Unnamed, release_unnamed};
