//! Which fused regions hold the code of each term, as the `flow` dialect decides it.

use std::collections::{BTreeMap, BTreeSet};

use snet_flow::{Flow, NodeId, Op, Region, Way};
use snet_net::{Module, Site, Term};

use crate::sites;

/// The stations whose regions have a copy of a term.
pub type Owners = BTreeSet<NodeId>;

pub struct Regions {
    flow: Flow,
    owners: BTreeMap<Site, Owners>,
}

impl Regions {
    /// The module's sites must have been told apart by [`sites::distinguish`].
    pub fn of(module: &Module) -> Regions {
        let flow = snet_flow::lower(module);
        let mut owners = BTreeMap::<_, Owners>::new();
        for station in flow.stations() {
            for node in Region::of(&flow, station).steps.into_iter().chain([station]) {
                if let Some(site) = site(&flow.graph[node].op) {
                    owners.entry(site).or_default().insert(station);
                }
            }
        }
        Regions { flow, owners }
    }

    /// `None` unless the whole term lies in the same regions.
    pub fn owners(&self, term: &Term) -> Option<&Owners> {
        if term.any(&|term| matches!(term, Term::Star(_) | Term::Feedback(_) | Term::Fold(_))) {
            return None;
        }
        let mut inside = Vec::new();
        sites::all(term, &mut inside);
        let mut owners = inside.iter().filter_map(|site| self.owners.get(site));
        owners.next().filter(|&first| owners.all(|other| other == first))
    }

    pub fn title(&self, owners: &Owners) -> String {
        let names: Vec<_> = owners.iter().map(|&station| self.name(station)).collect();
        format!("fused with {}", names.join(", "))
    }

    fn name(&self, station: NodeId) -> String {
        let (graph, module) = (&self.flow.graph, &self.flow.module);
        let spins = |source| {
            self.flow
                .edges(source)
                .iter()
                .any(|(edge, target)| edge.way == Way::Spin && *target == station)
        };
        match &graph[station].op {
            Op::Entry(_) => "the input".to_owned(),
            Op::Call(call) => module.boxes[call.callee].name.clone(),
            Op::Cell(cell) | Op::Zip(cell) | Op::StarCell(cell, _) => {
                let site = &module.sites[cell.site];
                format!("cell {}:{}", site.line, site.column)
            }
            _ if graph.neighbors_undirected(station).any(spins) => {
                format!("loop {}", station.index())
            }
            Op::Fold(fold) => {
                let site = &module.sites[fold.site];
                format!("fold {}:{}", site.line, site.column)
            }
            Op::ReorderBuffer(_) => format!("reorder {}", station.index()),
            _ => format!("queue {}", station.index()),
        }
    }
}

fn site(op: &Op) -> Option<Site> {
    match op {
        // The route without branches stands in front of an initialiser, and shares its site.
        Op::Route(routes, _) if routes.is_empty() => None,
        Op::Observe(_) | Op::Fold(_) => None,
        _ => op.site(),
    }
}
