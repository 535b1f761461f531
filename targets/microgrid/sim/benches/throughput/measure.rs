//! One run of a simulator as a process.

use std::collections::BTreeSet;
use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Fallible;

pub struct Sample {
    /// User and system time of the whole process.
    pub seconds: f64,
    pub peak_mib: f64,
    /// The JSON that `examples/simulate.rs` prints.
    pub report: String,
}

pub fn run(command: &mut Command) -> Fallible<Sample> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut report = String::new();
    child.stdout.take().ok_or("no pipe")?.read_to_string(&mut report)?;
    let (mut status, pid) = (0, child.id() as libc::pid_t);
    // SAFETY: zeros are a valid `rusage`, and `wait4` writes only to the two places it is given.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(pid, &mut status, 0, &mut usage), usage)
    };
    if waited != pid || status != 0 {
        return Err(format!("{command:?} failed").into());
    }
    let (peak_kib, report) = report.split_once('\n').ok_or("the report is incomplete")?;
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    Ok(Sample {
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_mib: peak_kib.parse::<f64>()? / 1024.0,
        report: report.to_owned(),
    })
}

/// The paths, without indices, of the values of `old` that `new` lacks or has changed.
pub fn differences(path: &str, old: &Value, new: &Value) -> BTreeSet<String> {
    match (old, new) {
        (Value::Object(old), _) => (old.iter())
            .flat_map(|(key, old)| differences(&format!("{path}.{key}"), old, &new[key]))
            .collect(),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).flat_map(|(old, new)| differences(path, old, new)).collect()
        }
        _ => BTreeSet::from_iter((old != new).then(|| path.to_owned())),
    }
}
