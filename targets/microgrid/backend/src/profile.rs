//! The table that `--profile` prints. `snetc graph --profile` reads its rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use microgrid_sim::Stats;
use snet_abi::{Kind, Plan};
use snet_host::words;

use crate::cells::Holding;
use crate::jobs::Totals;

#[derive(Default)]
struct Row {
    totals: Totals,
    is_box: bool,
    /// At most, and at the end.
    occupancy: Option<(u64, u64)>,
}

impl Row {
    fn cycles(&self) -> u64 {
        self.totals.working + self.totals.asleep
    }
}

/// Hottest first. The optimiser may have made several stations of one place in the source.
fn rows<'a>(plan: &'a Plan, totals: &[Totals], cells: &[Holding]) -> Vec<((String, &'a str), Row)> {
    let mut rows = BTreeMap::<_, Row>::new();
    for ((station, &totals), holding) in plan.stations.iter().zip(totals).zip(cells) {
        let is_box = matches!(station.kind, Kind::Box(_));
        let is_cell = words::cell_of(station).is_some();
        if is_box || is_cell || totals.records > 0 && station.site.is_some() {
            let row = rows.entry(words::station(plan, station)).or_default();
            row.totals += totals;
            row.is_box = is_box;
            let (peak, held) = row.occupancy.unwrap_or_default();
            row.occupancy = is_cell.then_some((peak + holding.peak, held + holding.records));
        }
    }
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, row)| Reverse(row.cycles()));
    rows
}

pub fn table(plan: &Plan, stats: &Stats, totals: &[Totals], cells: &[Holding]) -> String {
    let rows = rows(plan, totals, cells);
    let working: u64 = stats.functions.iter().map(|function| function.cycles).sum();
    let runtime = working.saturating_sub(rows.iter().map(|(_, row)| row.totals.working).sum());
    let all = runtime + rows.iter().map(|(_, row)| row.cycles()).sum::<u64>();
    let share = |cycles: u64| 100.0 * cycles as f64 / all.max(1) as f64;

    let cores = stats.cores.len();
    let mut text =
        format!("profile of `{}`: {} cycles, --cores {cores}\n", plan.name, stats.cycles);
    let width = rows.iter().map(|((what, _), _)| what.len()).max().unwrap_or(0);
    for ((what, site), row) in &rows {
        let (Totals { records, emitted, .. }, cycles) = (row.totals, row.cycles());
        let counts = match row.occupancy {
            Some((peak, held)) => format!("{peak:>10} peak  {held:>10} left"),
            None if row.is_box => format!("{records:>10} calls {emitted:>10} out "),
            None => format!("{records:>10} records{:14}", ""),
        };
        let share = share(cycles);
        _ = writeln!(text, "{share:6.1}% {cycles:>12} cycles {counts}  {what:width$}  {site}");
    }
    _ = writeln!(text, "runtime: {runtime} cycles ({:.1}%) to move records", share(runtime));
    let used = stats.cores.iter().enumerate().filter(|(_, core)| core.instructions > 0);
    for (number, core) in used.clone() {
        let (busy, idle) = (stats.cycles - core.idle, core.idle);
        _ = writeln!(text, "core {number}: {busy} cycles busy, {idle} idle");
    }
    match cores - used.count() {
        0 => {}
        unused => _ = writeln!(text, "unused cores: {unused}"),
    }

    let busy = cores as f64 - stats.idle as f64 / stats.cycles.max(1) as f64;
    let (what, cycles, within) = match rows.first() {
        Some(((what, site), row)) if row.cycles() >= runtime => {
            (format!("{what} at {site}"), row.cycles(), None)
        }
        hottest => {
            let within =
                hottest.map(|((what, site), _)| format!("; in the network, {what} at {site}"));
            ("moving records".to_owned(), runtime, within)
        }
    };
    let (share, within) = (share(cycles), within.unwrap_or_default());
    _ = writeln!(
        text,
        "bottleneck: {what}, with {share:.0}% of the work; {busy:.1} of {cores} cores had threads{within}"
    );
    text
}
