//! Reports the records that pass an observer.

use snet_abi::ObserverPlan;
use snet_host::{Observers, write_observation};
use snet_record::Record;
use snet_scheduler::Run;

/// Sends an observer's messages about these records. `notice` is called with any problem in
/// reaching its destination.
pub fn report(
    observers: &Observers,
    (run, observer): (&Run, &ObserverPlan),
    records: &mut dyn Iterator<Item = Record>,
    notice: impl Fn(&str),
) {
    let (mut messages, mut items) = (Vec::new(), Vec::new());
    for record in records {
        items.clear();
        record.items(&mut items);
        write_observation(run.plan(), observer, record.mode(), &mut items, &mut messages);
    }
    observers.send(run.plan(), observer, &messages, || !run.is_cancelled(), notice);
}
