//! From a compiled network and a record of parameters to a run.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::ptr;

use snet_abi::{Hosted, Net, Plan};
use snet_ffi::Network;
use snet_host::Parameters;
use snet_scheduler::MAX_WORKERS;

use super::Embedded;
use super::record::Record;
use crate::{environment, parameters};

thread_local! {
    static LAST_FAILURE: RefCell<Option<CString>> = const { RefCell::new(None) };
}

pub fn note_failure(message: String) {
    LAST_FAILURE.set(CString::new(message.replace('\0', "\\0")).ok());
}

/// Why the calling thread last failed to start a run, make columns or replace a box. It is null if none has failed.
pub fn last_failure() -> *const c_char {
    LAST_FAILURE.with_borrow(|message| message.as_ref().map_or(ptr::null(), |it| it.as_ptr()))
}

/// # Safety
///
/// `net` must have been emitted by `snetc`, and stay loaded for as long as the run lasts.
pub unsafe fn start(
    net: Option<&Net>,
    workers: c_int,
    record: Record,
    hosted: Option<Hosted>,
) -> Option<Box<Embedded>> {
    let attempt = || {
        let net = net.ok_or("the network is NULL")?;
        // SAFETY: the caller's promise.
        let (mut network, mut settings) =
            (unsafe { Network::load(net) }?, environment::settings()?);
        network.set_hosted(hosted);
        if workers != 0 {
            let count = usize::try_from(workers).ok().filter(|&count| count <= MAX_WORKERS);
            settings.workers = count
                .ok_or_else(|| format!("a run takes up to {MAX_WORKERS} workers, not {workers}"))?;
        }
        let given = given(network.plan(), record)?;
        // SAFETY: an `Embedded` keeps the parameters beyond its records, and a pulled record has copies.
        unsafe { parameters::supply((net, &mut network), given, &settings, |_, _, work| work()) }?;
        Embedded::start(network, settings)
    };
    attempt().map(Box::new).map_err(note_failure).ok()
}

fn given(plan: &Plan, record: Record) -> Result<Parameters, String> {
    let mut given = Parameters::new(plan);
    for label in record.labels {
        let name = String::from_utf8_lossy(&label.spelling[..label.spelling.len() - 1]);
        given.set(plan, &name, &label.value)?;
    }
    given.check(plan, |name, _| format!("set \"{name}\" in the record for `snet_start_with`"))?;
    Ok(given)
}
