//! Gives a network its parameters before it runs.
//!
//! Each maker has a run of its own with one worker, which ends before the next begins. So a maker is called
//! like any other box, with its stack, its faults and its checks, and in every process of a job.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use snet_abi::{Net, ObserverPlan};
use snet_executor::Parker;
use snet_ffi::{Network, WorkerShared};
use snet_formats::Value;
use snet_host::{Parameters, RecordFault, fault, parameters};
use snet_record::{Batch, Record};
use snet_scheduler::{Host, Outbox, Run, Settings};

/// A function that serves as [`Host::around_worker`] in the run of a maker.
pub type Watch = fn(&Run, &WorkerShared, &mut dyn FnMut());

/// Sets the given parameters, and calls the makers of the others. Returns each maker's station and time.
///
/// # Safety
///
/// `network` must have been loaded from `net`, and `given` be for its plan. Its
/// [parameters](Network::parameters), or a clone of them, must outlive the records of its run.
pub unsafe fn supply(
    (net, network): (&Net, &mut Network),
    given: Parameters,
    settings: &Settings,
    watch: Watch,
) -> Result<Vec<(u32, Duration)>, String> {
    let (mut words, mut times) = (network.parameters().clone(), Vec::new());
    // SAFETY: the caller's promises. `Parameters` and generated code check the types of the values, and
    // the records of a maker's run end before `words` does.
    unsafe {
        given.into_values().for_each(|(position, value)| words.set(position, value));
        for station in parameters::makers(network.plan()) {
            let (began, mut own) = (Instant::now(), Network::load(net)?);
            own.set_hosted(network.hosted());
            own.set_parameters(words.clone());
            for (position, value) in make(own, station, settings, watch)? {
                words.set(position, value);
            }
            times.push((station, began.elapsed()));
        }
        network.set_parameters(words);
    }
    Ok(times)
}

fn make(
    network: Network,
    station: u32,
    settings: &Settings,
    watch: Watch,
) -> Result<Vec<(usize, Value)>, String> {
    let making = Arc::new(Making { outputs: Mutex::default(), ended: Parker::default(), watch });
    let settings = Settings { workers: 1, profiles: false, traces: false, ..settings.clone() };
    let run = Run::start(network, settings, making.clone(), None)?;
    let (mut batch, mut outbox) = (Batch::new(run.layout(station)), Outbox::new(&run));
    batch.push_with(|_| {});
    outbox.submit(station, batch, 0);
    outbox.finish();
    run.close_input();
    making.ended.park();
    run.stop();
    let (first, count) = std::mem::take(&mut *making.outputs.lock().unwrap());
    match run.fault().map(str::to_owned).or_else(|| run.leaks()) {
        Some(message) => Err(message),
        None => parameters::made(run.plan(), station, &first, count),
    }
}

/// The scheduler's [`Host`] for the run of a maker.
struct Making {
    /// The first record that the maker has emitted, and how many it has.
    outputs: Mutex<(snet_formats::Record, usize)>,
    ended: Parker<()>,
    watch: Watch,
}

impl Host for Making {
    fn output(&self, outbox: &mut Outbox, _: u32, batch: Batch) {
        let run = outbox.run();
        let count = batch.len();
        let false_field = batch.iter().find_map(Record::false_field);
        if let Some(label) = false_field {
            run.fail(|| fault::not_a_field(run.plan(), label));
            // Releasing a false field would write to memory that is not the runtime's.
            std::mem::forget(batch);
        } else {
            let (first, earlier) = &mut *self.outputs.lock().unwrap();
            if let Some(record) = batch.first().filter(|_| *earlier == 0) {
                record.each_item(|item| first.set(item.name, item.value.to_owned()));
            }
            *earlier += count;
            drop(batch);
        }
        run.count_records(-(count as i64));
    }

    /// No observer stands around a maker.
    fn observe(&self, _: &Run, _: &ObserverPlan, _: &mut dyn Iterator<Item = Record>) {}

    fn record_failed(&self, run: &Run, fault: &dyn Fn() -> RecordFault) {
        run.fail(|| fault().message());
    }

    fn keeps_going(&self) -> bool {
        false
    }

    /// The input is closed from the start.
    fn failed(&self, _: &Run) {}

    fn ended(&self) {
        self.ended.close();
    }

    fn around_worker(&self, run: &Run, worker: &WorkerShared, work: &mut dyn FnMut()) {
        (self.watch)(run, worker, work);
    }
}
