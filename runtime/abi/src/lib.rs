//! What generated S-Net code and the runtime agree on.
//!
//! An object file holds one [`Net`]: an encoded [`Plan`] and a table of the functions that the plan
//! names by index. Those functions work on a [`Frame`] and call back through [`Service`]s.

mod frame;
mod plan;

pub use frame::{BINARY_MODE, Fault, Frame, Net, ORIGIN_MULTIPLIER, Port, Service};
pub use frame::{JoinFn, MatchFn, NeighboursFn, PassFn, RunFn, TILE_RECORDS};
pub use plan::{BoxPlan, Cap, CellPlan, Kind, LabelKind, LabelPlan, Layout, Member, Plan};
pub use plan::{Destination, Home, ObserverPlan, PortPlan, StationPlan};

/// Changes whenever an object file and a runtime of different versions would not work together.
pub const VERSION: u64 = 1;
