//! The table that `--profile` prints. `snetc graph --profile` reads its rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use snet_abi::{BoxPlan, DynamicBox, Kind, Plan};
use snet_host::parameters;
use snet_host::words::{self, cell_of};
use snet_scheduler::{Run, Snapshot, Totals};

/// Workers that are busy for less of the time than this are not what limits the run.
const SATURATED: f64 = 0.5;

#[derive(Default)]
struct Row {
    totals: Totals,
    /// For a synchrocell: the most records that it has held, and those left at the end.
    occupancy: Option<(usize, usize)>,
}

/// The lines about the given parameters, and about the time that each maker took.
pub fn preparation(plan: &Plan, given: Option<String>, times: &[(u32, Duration)]) -> String {
    let line = |&(station, time): &(u32, Duration)| {
        let (name, site) = parameters::maker(plan, station);
        format!("before the run: {:.3} s in box {name} at {site}\n", time.as_secs_f64())
    };
    given
        .map(|given| format!("parameters: {given}\n"))
        .into_iter()
        .chain(times.iter().map(line))
        .collect()
}

/// The text of the profile. `ends` has a name, a number of records and the workers' nanoseconds,
/// for the input and for the output.
pub fn table(
    run: &Run,
    snapshots: &[Snapshot],
    elapsed: Duration,
    preparation: &str,
    ends: [(&str, u64, u64); 2],
) -> String {
    let makers = parameters::makers(run.plan());
    let snapshots = Vec::from_iter(snapshots.iter().filter(|it| !makers.contains(&it.station)));
    // The optimiser may have made several stations of one place in the source.
    let mut rows = BTreeMap::<_, Row>::new();
    for snapshot in &snapshots {
        let station = &run.plan().stations[snapshot.station as usize];
        let is_named = matches!(station.kind, Kind::Box(_)) || cell_of(station).is_some();
        if is_named || snapshot.totals.records > 0 && station.site.is_some() {
            let row = rows.entry(words::station(run.plan(), station)).or_default();
            row.totals += snapshot.totals;
            if cell_of(station).is_some() {
                let (peak, held) = row.occupancy.unwrap_or_default();
                row.occupancy = Some((peak + snapshot.peak, held + snapshot.held));
            }
        }
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, row)| Reverse(row.totals.nanos));

    let (wall, workers) = (elapsed.as_secs_f64(), run.settings().workers);
    let busy = run.busy_times().sum::<Duration>().as_secs_f64().max(f64::MIN_POSITIVE);
    let seconds = |row: &Row| row.totals.nanos as f64 / 1e9;
    let mut text = format!("profile of `{}`: {wall:.3} s, -w {workers}\n", run.plan().name);
    let width = rows.iter().map(|((what, _), _)| what.len()).max().unwrap_or(0);
    for ((what, site), row) in &rows {
        let Totals { records, emitted, .. } = row.totals;
        let counts = match row.occupancy {
            Some((peak, held)) => format!("{peak:>10} peak  {held:>10} left"),
            None if what.starts_with("box ") => format!("{records:>10} calls {emitted:>10} out "),
            None => format!("{records:>10} records{:14}", ""),
        };
        _ = writeln!(
            text,
            "{:6.1}% {:8.3} s {counts}  {what:width$}  {site}",
            100.0 * seconds(row) / busy,
            seconds(row)
        );
    }
    text += &paths(run, &snapshots);
    text += &shares(run);
    text += preparation;
    for (name, records, nanos) in ends {
        let seconds = nanos as f64 / 1e9;
        _ = writeln!(text, "{name}: {records} records, {seconds:.3} s on the workers");
    }
    for (worker, busy) in run.busy_times().enumerate() {
        let idle = elapsed.saturating_sub(busy).as_secs_f64();
        _ = writeln!(text, "worker {worker}: {:.3} s busy, {idle:.3} s idle", busy.as_secs_f64());
    }
    let hottest =
        rows.first().map(|((what, site), row)| (format!("{what} at {site}"), row.totals.nanos));
    let ends = ends.map(|(name, _, nanos)| (format!("the {name}"), nanos));
    _ = match ends.iter().chain(&hottest).max_by_key(|(_, nanos)| nanos) {
        Some((what, nanos)) if busy >= SATURATED * wall => {
            let (share, used) = (100.0 * *nanos as f64 / 1e9 / busy, busy / wall);
            writeln!(
                text,
                "bottleneck: {what}, with {share:.0}% of the work; {used:.1} of {workers} workers were busy"
            )
        }
        _ => {
            let within = hottest.as_ref().map(|(what, _)| format!("; in the network, {what}"));
            writeln!(
                text,
                "bottleneck: input and output, since the workers mostly waited{}",
                within.unwrap_or_default()
            )
        }
    };
    text
}

/// A line for each box that says how it was called, and why.
fn paths(run: &Run, snapshots: &[&Snapshot]) -> String {
    let mut boxes = BTreeMap::<_, [u64; 3]>::new();
    for snapshot in snapshots {
        let Kind::Box(call) = &run.plan().stations[snapshot.station as usize].kind else {
            continue;
        };
        let ([usual, tight], all) = (snapshot.loop_calls, snapshot.totals.records);
        let sums = boxes.entry((&call.name, path(call))).or_default();
        let counts = [tight, usual, all.saturating_sub(usual + tight)];
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }
    let line = |((name, path), [tight, usual, direct]): ((_, Result<_, _>), [u64; 3])| {
        let no_tight = match path {
            Err(reason) => return format!("path of `{name}`: direct calls, because {reason}\n"),
            Ok(no_tight) => no_tight,
        };
        let mut parts = vec![match no_tight {
            Some(reason) => format!("no tight loop, because {reason}"),
            None if tight > 0 => format!("{tight} calls in the tight loop"),
            None => {
                "no tight loop, because no batch of its calls measured under 100 ns each".into()
            }
        }];
        parts.push(format!("{usual} calls in the usual loop"));
        if direct > 0 {
            parts.push(format!("{direct} direct calls, for records that came a few at a time"));
        }
        format!("path of `{name}`: inlined; {}\n", parts.join("; "))
    };
    boxes.into_iter().map(line).collect()
}

/// A line for each box with alternatives, with each function's share of the calls.
fn shares(run: &Run) -> String {
    let boxes =
        run.plan().dynamic_boxes.iter().enumerate().filter(|(_, it)| it.functions.len() > 1);
    let line = |(index, it): (usize, &DynamicBox)| {
        let calls = run.dynamic_boxes().calls(index);
        let all = calls.iter().sum::<u64>().max(1) as f64;
        let share = |((name, _), &calls): (&(String, u32), &u64)| {
            format!("`{name}` {:.1}% ({calls} calls)", 100.0 * calls as f64 / all)
        };
        let shares = Vec::from_iter(it.functions.iter().zip(&calls).map(share));
        format!("alternatives of `{}`: {}\n", it.name, shares.join(", "))
    };
    boxes.map(line).collect()
}

/// Why a box is not inlined, or else why it cannot take a tight loop.
fn path(call: &BoxPlan) -> Result<Option<&str>, &str> {
    let lacks_avx2 = (!is_x86_feature_detected!("avx2")).then_some("this processor has no AVX2");
    let inlined = call.inlined.as_ref().map_err(String::as_str)?;
    Ok(inlined.tight.as_ref().err().map(String::as_str).or(lacks_avx2))
}
