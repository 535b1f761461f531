//! The description of a network that travels in its object file.
//!
//! Everything refers to labels, sites, layouts, stations and functions by index. Offsets are in
//! bytes from the start of a record.

use serde::{Deserialize, Serialize};
use snet_label::{FileFormat, LabelKind, LabelType};

use crate::fold::FoldPlan;
use crate::strip::InlinedPlan;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub labels: Vec<LabelPlan>,
    /// Source positions, as `file:line:column`.
    pub sites: Vec<String>,
    pub layouts: Vec<Layout>,
    /// The layout that has room for every label.
    pub common: u32,
    /// The entry comes first.
    pub stations: Vec<StationPlan>,
    /// The top net's input variants. Labels in none of them go into a record's rest.
    pub inputs: Vec<Vec<u32>>,
    /// Whether the top net has a signature. If so, each input record must match one of its
    /// variants. Otherwise it need only have the binding tags of one.
    pub declared: bool,
    /// In order of dependency: each parameter comes after those that its maker takes.
    pub parameters: Vec<ParameterPlan>,
    /// The formats that the top net's metadata names.
    pub from: Option<FileFormat>,
    pub to: Option<FileFormat>,
    /// The labels of the top net's outputs, in the order in which a table has them.
    pub columns: Vec<u32>,
    pub dynamic_boxes: Vec<DynamicBox>,
}

/// A box whose function the runtime chooses for each call, through [`Service::BeginCall`](crate::Service::BeginCall).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DynamicBox {
    pub name: String,
    pub is_replaceable: bool,
    /// The name of its own function and of each alternative, with an [`AddressFn`](crate::AddressFn) for it.
    /// It is empty if no record can reach the box.
    pub functions: Vec<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParameterPlan {
    pub label: u32,
    pub site: u32,
    pub supply: Supply,
}

/// Where a parameter's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Supply {
    Required,
    /// The bits of a tag's default.
    Number(u64),
    /// A field's default.
    Text(Vec<u8>),
    /// The station of its *maker*, a box to which no port leads. Before the run it gets one record without
    /// labels, and must send one to an output of its own.
    Made(u32),
}

impl Kind {
    pub fn fold(&self) -> Option<&FoldPlan> {
        if let Kind::Fold(fold) = self { Some(fold) } else { None }
    }

    /// The functions of a zip, or of a star that can run as one.
    pub fn pair(&self) -> Option<&PairPlan> {
        match self {
            Kind::Zip(_, pair) | Kind::StarCell(_, StarCellPlan { pair, .. }) => pair.as_ref(),
            _ => None,
        }
    }
}

impl Plan {
    /// For each station, its group of stations that must not run at the same time, named by the
    /// group's lowest index. `None` if it has no such limit. All stations of one box with static
    /// data form a group, and a fold joins the groups of the boxes in its body.
    pub fn exclusion_groups(&self) -> Vec<Option<u32>> {
        let (mut groups, mut by_name) =
            (vec![None; self.stations.len()], std::collections::BTreeMap::new());
        for (number, station) in (0..).zip(&self.stations) {
            let within = station
                .kind
                .fold()
                .and_then(|fold| fold.stack.as_ref())
                .into_iter()
                .flat_map(|it| &it.stations);
            for member in within.chain([&number]) {
                let Kind::Box(BoxPlan { name, cap: Cap::Exclusive, .. }) =
                    &self.stations[*member as usize].kind
                else {
                    continue;
                };
                let other: u32 = *by_name.entry(name).or_insert(number);
                let [a, b] = [number, other].map(|it| *groups[it as usize].get_or_insert(it));
                groups
                    .iter_mut()
                    .flatten()
                    .filter(|it| **it == a.max(b))
                    .for_each(|it| *it = a.min(b));
            }
        }
        groups
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a plan holds only numbers, strings and lists")
    }

    pub fn decode(bytes: &[u8]) -> Option<Plan> {
        postcard::from_bytes(bytes).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LabelPlan {
    pub name: String,
    pub kind: LabelKind,
    pub ty: LabelType,
    /// The compiler made it for its own use, so no message or record shows it.
    pub is_internal: bool,
}

/// A record as a struct. The rest word is at offset 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// A multiple of 8.
    pub stride: u32,
    pub members: Vec<Member>,
    /// The values of the enclosing splits, outermost first, in words of 32 bits. A `long` has two, the low one first,
    /// and a field [four](crate::Service::KeyWords).
    pub keys: Vec<u32>,
    /// The record's sequence number in each enclosing deterministic combinator; 64 bits each.
    pub seq_nos: Vec<u32>,
    /// The `origin` of the frame that made the record, if a box in a split did.
    pub origin: Option<u32>,
}

/// A label's place: 32 bits for an `int`, and 64 for a wider tag or a field's pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub label: u32,
    pub offset: u32,
    /// The 64-bit word whose bit `label % 64` says that the label is there. If there is none, it
    /// always is.
    pub mask: Option<u32>,
}

/// A place where records wait in memory, with the fused region that follows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StationPlan {
    pub kind: Kind,
    pub layout: u32,
    /// How many stars enclose the station, and how many [key words](Layout::keys) its splits have.
    pub stars: u32,
    pub splits: u32,
    /// For each key word, the label that its split reads.
    pub split_tags: Vec<u32>,
    /// Its box or cell, or else the first step of its region that has a place in the source.
    pub site: Option<u32>,
    pub home: Home,
    /// The reorder buffers of the deterministic combinators that enclose its region, outermost first.
    /// A combinator that lets no record out has none.
    pub reorder_buffers: Vec<Option<u32>>,
    /// A [`RunFn`](crate::RunFn). The output and a fold have none.
    pub run: Option<u32>,
    /// A vectorised variant of `run`. It needs AVX2, and a multiple of
    /// [`TILE_RECORDS`](crate::TILE_RECORDS) records.
    pub run_tiles: Option<u32>,
    /// Records must be handed on in this order, which puts the exits of a star before its next
    /// stage.
    pub ports: Vec<PortPlan>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Takes the program's input, and before that one record for each trigger label.
    Entry {
        triggers: Vec<u32>,
    },
    /// Only runs its region.
    Queue,
    Box(BoxPlan),
    Cell(CellPlan),
    /// A starred synchrocell as a queue for each pattern, with compiled joins if it has two.
    Zip(CellPlan, Option<PairPlan>),
    /// The cell that begins every stage of a star.
    StarCell(CellPlan, StarCellPlan),
    /// Precedes the first record of each replica or stage by one record for each trigger label. Those share
    /// that record's internal fields.
    Once {
        triggers: Vec<u32>,
    },
    /// Numbers the records that enter a deterministic combinator.
    Sequencer,
    /// Releases records in the order of those numbers.
    ReorderBuffer,
    Observe(ObserverPlan),
    Fold(FoldPlan),
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoxPlan {
    pub name: String,
    pub site: u32,
    /// The labels that the box takes off a record.
    pub input: Vec<u32>,
    /// The arguments of its function: the input labels, with any parameters among them.
    pub arguments: Vec<u32>,
    /// Each variant's labels. Like those of the input, they are in their written order.
    pub outputs: Vec<Vec<u32>>,
    /// The first of `variants` consecutive emit functions.
    pub emitters: u32,
    pub variants: u32,
    pub cap: Cap,
    /// The loops into which the box is inlined, or the reason why it is not inlined.
    pub inlined: Result<InlinedPlan, String>,
}

/// The limit on a box's concurrent calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cap {
    None,
    PerReplica(u32),
    /// One call at a time among all stations with this box's name.
    Exclusive,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellPlan {
    pub site: u32,
    pub patterns: Vec<Vec<u32>>,
    /// A [`MatchFn`](crate::MatchFn).
    pub matcher: u32,
    /// A [`JoinFn`](crate::JoinFn).
    pub join: u32,
    /// Whether the runtime merges the records in place of `join`, as the classic dialect does. The
    /// result has the labels of all of them, and the latest record's value wins.
    pub merges: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StarCellPlan {
    /// A [`PassFn`](crate::PassFn).
    pub pass: u32,
    /// The star has nothing else, so a replica whose cells are all spent is as new.
    pub is_whole_stage: bool,
    /// If the rest of a stage is deterministic: the label of a record that goes straight through it,
    /// and so reaches the next stage behind all results of the records before it.
    pub marker: Option<u32>,
    /// Functions that run the star as a state loop around a zip, if the rest of a stage has no
    /// state. That is a valid execution of the star as long as each record fits exactly one pattern
    /// and would bypass a spent cell, and no join would. Joins go through stage 0, and their
    /// results return at stage 1 as records that bypass spent cells.
    pub pair: Option<PairPlan>,
}

/// The functions of a zip of two patterns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PairPlan {
    /// A [`JoinLoopFn`](crate::JoinLoopFn).
    pub join_loop: u32,
    /// A [`NeighboursFn`](crate::NeighboursFn).
    pub neighbours: u32,
    pub state_loop: Option<StateLoopPlan>,
}

/// A feedback around a zip and a stateless body, which is how S-Net keeps state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateLoopPlan {
    /// The [cursor](PortPlan::cursor) of the port by which records return to the zip.
    pub feedback: u32,
    /// The boxes and queues on the way from the zip to that port.
    pub body: Vec<u32>,
    /// If the body begins with a box: a [`JoinLoopFn`](crate::JoinLoopFn) that also calls it.
    pub fused_loop: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObserverPlan {
    /// The observer's number in its messages. The first is 1.
    pub oid: u32,
    pub site: u32,
    /// The name of what is observed, and on which side.
    pub position: String,
    pub after: bool,
    pub shows_tags: bool,
    pub shows_fields: bool,
    pub code: Option<String>,
    pub destination: Destination,
    pub interactive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Destination {
    File(String),
    Tcp {
        address: String,
        port: u16,
    },
    /// Standard error, with a line of text for each record.
    Log,
}

/// A record's stages in the enclosing stars become: the first `keep` of them, the last of those
/// one higher if `next`, then zeros up to the target's depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PortPlan {
    /// The index of its [`Port`](crate::Port) in the frame. On x86-64 these are numbered across the
    /// network in the order of their targets, and stations whose ports agree in everything but
    /// `feedback` share one. Otherwise it is the port's position in its station.
    pub cursor: u32,
    pub target: u32,
    pub keep: u32,
    pub next: bool,
    /// The way leads over a feedback edge, so a full target must not hold it back.
    pub feedback: bool,
    /// It is the feedback edge of the zip that it leads to, and no one can tell if its records
    /// overtake those that came there by other ports.
    pub overtakes: bool,
}

/// The rank of an MPI job that takes a station's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    Rank(u32),
    /// The record's value in the split at this depth.
    Key(u32),
}
