//! What generated S-Net code and the runtime agree on.
//!
//! An object file holds one [`Net`]: an encoded [`Plan`] and a table of the functions that the plan
//! names by index. Those functions work on a [`Frame`] and call back through [`Service`]s.

pub mod fold;
mod frame;
mod hosted;
pub mod out_call;
mod plan;
pub mod segment;
pub mod strip;
mod version;
pub mod watch;

pub use frame::{AddressFn, PARAMETERS, RunFn, TILE_RECORDS};
pub use frame::{BINARY_MODE, Fault, Frame, Net, ORIGIN_MULTIPLIER, Port, Service};
pub use frame::{JoinCell, JoinFn, JoinLoop, JoinLoopFn, MatchFn, NeighboursFn, PassFn};
pub use hosted::{Hosted, HostedPlan, ReadFields};
pub use plan::{BoxPlan, Cap, CellPlan, Kind, LabelPlan, Layout, Member, Plan};
pub use plan::{Destination, DynamicBox, Home, ObserverPlan, PortPlan, StationPlan};
pub use plan::{PairPlan, ParameterPlan, StarCellPlan, StateLoopPlan, Supply};
pub use snet_label::{
    Double, FieldType, FileFormat, LabelKind, LabelType, Number, TagType, parse_size,
};
pub use version::{VERSION, VERSION_WITH_BOX_CHECKS};
