//! Reports the records that pass a place.

use std::io::Write;
use std::sync::Arc;

use snet_abi::{Destination, ObserverPlan};
use snet_formats::Observation;

use super::Keeper;
use crate::batch::Batch;
use crate::fault::show;
use crate::job::Work;
use crate::peer::Peer;
use crate::rest;

pub struct Observe {
    plan: ObserverPlan,
    peer: Option<Arc<Peer>>,
}

impl Observe {
    pub fn new(plan: &ObserverPlan) -> Observe {
        Observe { plan: plan.clone(), peer: None }
    }
}

impl Keeper for Observe {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (run, layout, plan) = (work.run, &work.station.layout, &self.plan);
        let side = if plan.after { "after" } else { "before" };
        let observation = Observation {
            oid: plan.oid,
            position: &plan.position,
            side,
            code: plan.code.as_deref(),
            shows_tags: plan.shows_tags,
            shows_fields: plan.shows_fields,
        };
        let (mut messages, mut items) = (Vec::new(), Vec::new());
        for record in input.records() {
            if plan.destination == Destination::Log {
                let (site, position) = (run.network.site(plan.site), &plan.position);
                _ = writeln!(messages, "{site}: {side} {position}: {}", show(layout, record));
            } else {
                items.clear();
                layout.items(record, &mut items);
                observation.write(&mut messages, rest::mode(record[0]), &mut items);
            }
        }
        let peer = self.peer.get_or_insert_with(|| run.peers.get(&plan.destination));
        peer.send(run, plan.site, &messages, plan.interactive);
        input.records().for_each(|record| _ = work.forward(record));
    }

    fn quota(&self) -> usize {
        if self.plan.interactive { 1 } else { usize::MAX }
    }
}
