//! Reports the records that pass a place.

use snet_abi::ObserverPlan;
use snet_host::write_observation;

use super::Keeper;
use crate::batch::Batch;
use crate::job::Work;
use crate::rest;

pub struct Observe {
    plan: ObserverPlan,
}

impl Observe {
    pub fn new(plan: &ObserverPlan) -> Observe {
        Observe { plan: plan.clone() }
    }
}

impl Keeper for Observe {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (run, layout) = (work.run, &work.station.layout);
        let (plan, mut messages, mut items) = (&run.network.plan, Vec::new(), Vec::new());
        for record in input.records() {
            items.clear();
            layout.items(record, &mut items);
            write_observation(plan, &self.plan, rest::mode(record[0]), &mut items, &mut messages);
        }
        let is_wanted = || !run.is_cancelled();
        run.observers.send(plan, &self.plan, &messages, is_wanted, |text| run.host.notice(text));
        input.records().for_each(|record| _ = work.forward(record));
    }

    fn quota(&self) -> usize {
        if self.plan.interactive { 1 } else { usize::MAX }
    }
}
