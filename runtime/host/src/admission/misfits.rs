//! Leads from a fault within the network back to the input.
//!
//! A record does not carry its line. So the entry remembers the first records that fit no input variant,
//! and a fault for a lacking label names the one that is most like its own record.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use snet_abi::Plan;

use super::{lacking_input, spelling_help};
use crate::record_fault::{Labels, Lack};
use crate::{RecordFault, Subject};

/// The most records that are remembered. Some networks take such records by design, and must not
/// pay for each.
const REMEMBERED: usize = 256;

struct Misfit {
    at: String,
    labels: Labels,
    /// The labels that it lacks of the nearest input variant.
    lacks: Vec<String>,
}

#[derive(Default)]
pub struct Misfits {
    remembered: Mutex<Vec<Misfit>>,
    count: AtomicUsize,
}

impl Misfits {
    #[inline]
    pub fn has_room(&self) -> bool {
        self.count.load(Relaxed) < REMEMBERED
    }

    /// Notes a record with the verdict [`Misfit`](super::Verdict::Misfit), before it enters the network.
    pub fn add(&self, plan: &Plan, at: String, record: Subject) {
        let labels = record.into_labels();
        let lacks = lacking_input(plan, &labels);
        self.remembered.lock().unwrap().push(Misfit { at, labels, lacks });
        self.count.fetch_add(1, Relaxed);
    }

    /// Adds a line of the input to a fault for a lacking label, if one lacked that label too.
    pub fn explain(&self, plan: &Plan, mut fault: RecordFault) -> RecordFault {
        let Some(record) = fault.record.as_object() else { return fault };
        let shared_lacks = |misfit: &Misfit| {
            let is_shared = |label: &&String| match &fault.lack {
                Lack::Nothing => false,
                Lack::Unknown => !record.contains_key(*label),
                Lack::Labels(labels) => labels.contains(label),
            };
            Vec::from_iter(misfit.lacks.iter().filter(is_shared).cloned())
        };
        let differences = |misfit: &&Misfit| {
            misfit.labels.iter().filter(|&(label, value)| record.get(label) != Some(value)).count()
        };
        let remembered = self.remembered.lock().unwrap();
        let suspects = remembered.iter().filter(|misfit| !shared_lacks(misfit).is_empty());
        let Some(misfit) = suspects.min_by_key(differences) else { return fault };
        let lacks = shared_lacks(misfit);
        let place = format!("note: {} has a record without {}", misfit.at, lacks.join(", "));
        let help_begins = fault.notes.iter().take_while(|it| it.starts_with("note")).count();
        if help_begins == fault.notes.len() {
            fault.notes.extend(spelling_help(plan, &lacks, &misfit.labels));
        }
        fault.notes.insert(help_begins, place);
        fault
    }
}
