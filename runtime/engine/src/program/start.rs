//! From `main` to a run, alone or as a rank of an MPI job.

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::slice;
use std::sync::Mutex;

use snet_abi::{Hosted, Net};
use snet_ffi::{Network, ParameterWords};
use snet_formats::FileFormat;

use super::flags::{self, Request};
use super::{FAILED, Setup, console, crash, profile, signals, streams};
use crate::cluster::{Calls, Cluster, Mpi, share_key_secret};
use crate::parameters;

const WRONG_FLAG: c_int = 2;

/// Parameters last until the process ends, since a box with static data may hold one for that long.
static KEPT: Mutex<Vec<ParameterWords>> = Mutex::new(Vec::new());

/// Why there is no run.
enum Stop {
    Print(String),
    Error(c_int, String),
}

impl From<String> for Stop {
    fn from(message: String) -> Stop {
        Stop::Error(FAILED, message)
    }
}

impl Stop {
    fn report(self) -> c_int {
        match self {
            Stop::Print(text) => {
                console::print(&text).map_or_else(|e| Stop::from(e).report(), |()| 0)
            }
            Stop::Error(status, message) => {
                console::say("error", &message);
                status
            }
        }
    }
}

/// What a generated `main` calls.
///
/// # Safety
///
/// `argc` and `argv` must be those of `main`, and `net` be emitted by `snetc`.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_main(argc: c_int, argv: *const *const c_char, net: &Net) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { snet_rt_main_hosted(argc, argv, net, None) }
}

/// Likewise for a network with [hosted](Hosted) boxes.
///
/// # Safety
///
/// As for [`snet_main`].
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_main_hosted(
    argc: c_int,
    argv: *const *const c_char,
    net: &Net,
    hosted: Option<&Hosted>,
) -> c_int {
    // SAFETY: the caller's promise.
    let setup = unsafe { set_up(argc, argv, (net, hosted), None) };
    setup.and_then(|setup| Ok(super::run(setup, None)?)).unwrap_or_else(Stop::report)
}

/// What the `main` of a program for `mpirun` calls, once MPI has started.
///
/// # Safety
///
/// As for [`snet_main`]. The calls must stay where they are.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_main_on_ranks(
    argc: c_int,
    argv: *const *const c_char,
    net: &Net,
    calls: &'static Calls,
) -> c_int {
    let mut mpi = Mpi::new(calls);
    let status = if mpi.size() == 1 {
        // SAFETY: the caller's promise.
        unsafe { snet_main(argc, argv, net) }
    } else {
        // SAFETY: the caller's promise.
        let setup = unsafe { set_up(argc, argv, (net, None), Some(&mpi)) };
        let leader_is_ready = setup.is_ok() || mpi.rank() != 0;
        let leader_is_ready = mpi.all_agree(leader_is_ready);
        let all_are_ready = mpi.all_agree(setup.is_ok());
        share_key_secret(&mut mpi);
        match setup {
            // If rank 0 has failed, the others probably have for the same reason, so only it
            // reports.
            Err(stop) if mpi.rank() == 0 || leader_is_ready => stop.report(),
            Ok(setup) if all_are_ready => match super::run(setup, Some(&mut mpi)) {
                Ok(status) => status,
                // The others may still be running. The exit of a rank that has not finished aborts the job.
                Err(message) => return Stop::from(message).report(),
            },
            _ => 0,
        }
    };
    mpi.finish();
    status
}

/// # Safety
///
/// As for [`snet_main`].
unsafe fn set_up(
    argc: c_int,
    argv: *const *const c_char,
    (net, hosted): (&Net, Option<&Hosted>),
    mpi: Option<&Mpi>,
) -> Result<Setup, Stop> {
    // SAFETY: the caller's promise.
    let (words, mut network) =
        unsafe { (slice::from_raw_parts(argv, argc as usize), Network::load(net)?) };
    network.set_hosted(hosted.copied());
    // SAFETY: each word of `argv` is a C string.
    let mut words =
        words.iter().map(|&word| OsStr::from_bytes(unsafe { CStr::from_ptr(word) }.to_bytes()));
    snet_host::process::reserve_standard_descriptors();
    let rank = mpi.map_or(0, Mpi::rank);
    console::set_name(words.next(), rank);
    let inherited = std::env::var_os("SNET_ARGS").unwrap_or_default();
    let inherited = inherited.as_bytes().split(u8::is_ascii_whitespace).filter(|it| !it.is_empty());
    let inherited = inherited.map(|word| OsStr::from_bytes(word).to_owned());
    let words = inherited.chain(words.map(OsString::from));
    let mut flags = match flags::parse(words, network.plan()) {
        Ok(Request::Run(flags)) => *flags,
        Ok(Request::Print(text)) => return Err(Stop::Print(text)),
        Err(message) => return Err(Stop::Error(WRONG_FLAG, message)),
    };
    if !flags.ignored.is_empty() && rank == 0 {
        console::say("note", &format!("this runtime has no use for {}", flags.ignored.join(" ")));
    }
    let cluster = mpi.map(|mpi| Cluster::new(mpi, network.plan())).transpose()?;
    signals::survive_early_requests();
    let streams = if rank == 0 {
        streams::open(&flags)?
    } else {
        flags.files.to = Some(FileFormat::Text);
        flags.trace.iter_mut().for_each(|path| path.as_mut_os_string().push(format!(".{rank}")));
        streams::open_for_follower(&flags)?
    };
    super::process::remember_own();
    crash::install();
    snet_ffi::check_foreign_threads();
    let (shown, given) =
        (flags.parameters.show(network.plan()), std::mem::take(&mut flags.parameters));
    // SAFETY: the network and the flags belong to `net`, and `KEPT` outlives every record.
    let times = unsafe {
        parameters::supply((net, &mut network), given, &flags.settings, crash::watch_thread)
    }?;
    KEPT.lock().unwrap().push(network.parameters().clone());
    let preparation = profile::preparation(network.plan(), shown, &times);
    Ok(Setup { flags, network, streams, cluster, preparation })
}
